import { once } from "node:events"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { expect, it, onTestFinished } from "vitest"
import { call, fixture, say, TOKEN, user } from "./support.ts"

it("exports a tool turn's spans, nested, and its metrics, with no secret or content", async () => {
  const bodies = []
  const receiver = createServer(async (request, response) => {
    bodies.push(await text(request))
    response.end("{}")
  })
  await once(receiver.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void receiver.close())

  const steps = [call("1", "whoami", { word: "private" }), { type: "await" }]
  const failure = { type: "error", code: "unavailable", message: `private ${TOKEN}` }
  const { run, write } = await user({
    replies: [{ steps: [...steps, failure] }, { steps: [...steps, say("private")] }],
  })
  const server = { command: process.execPath, args: [fixture("mcp.mjs")], env: { NAME: "private" } }
  const config = write("mcp.json", JSON.stringify({ mcpServers: { server } }))
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${receiver.address().port}` }
  expect((await run(["run", "--system", "private", "--mcp-config", config, "private"], { env })).code).toBe(0)

  const exports = bodies.map((body) => JSON.parse(body))
  const spans = exports.flatMap((sent) => sent.resourceSpans ?? []).flatMap((resource) => resource.scopeSpans[0].spans)
  const parentOf = (span) => spans.find(({ spanId }) => spanId === span.parentSpanId)?.name
  expect(spans.map((span) => `${parentOf(span) ?? span.parentSpanId ?? "root"} > ${span.name}`).sort()).toEqual([
    "chat composer-2.5 > connect",
    "invoke_agent > approve_tool whoami",
    "invoke_agent > chat composer-2.5",
    "invoke_agent > chat composer-2.5",
    "invoke_agent > execute_tool whoami",
    "root > invoke_agent",
  ])
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1)
  const metrics = exports
    .flatMap((sent) => sent.resourceMetrics ?? [])
    .flatMap((resource) => resource.scopeMetrics[0].metrics)
  expect(metrics.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      "gen_ai.client.operation.time_to_first_chunk",
      "gen_ai.client.token.usage",
      "caretwire.retries",
      "caretwire.streams.open",
    ]),
  )
  expect(metrics.find(({ name }) => name === "gen_ai.client.token.usage").unit).toBe("{token}")
  expect(bodies.join()).not.toContain('"key":"unit"')
  expect(bodies.join()).not.toMatch(new RegExp(`private|${TOKEN}`))
})

it.each([
  { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1", OTEL_EXPORTER_OTLP_TIMEOUT: "5s" },
  { OTEL_EXPORTER_OTLP_ENDPOINT: "not a URL" },
])("warns of %j, and runs the command", async (env) => {
  const { run } = await user()
  expect(await run(["run", "hi"], { env })).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(new RegExp(`^warning: Telemetry is off[^]*${Object.keys(env).at(-1)}`)),
  })
})
