import { once } from "node:events"
import { mkdirSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { expect, it, onTestFinished } from "vitest"
import { answer } from "./fixtures/mcp.mjs"
import { call, fixture, say, user } from "./support.ts"

const stdio = { command: ` ${process.execPath} `, args: [fixture("mcp.mjs")], env: { NAME: "local" } }

const httpServer = async () => {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end()
    const reply = answer(JSON.parse(await text(request)), request.headers["x-name"])
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, headers: { "x-name": "remote" } }
}

it("offers the tools of stdio and HTTP servers, and gives neither the token", async () => {
  const { run, write } = await user({
    replies: [{ steps: [call("1", "a_whoami"), call("2", "b_whoami"), say("{{1}} {{2}}")] }],
  })
  const file = write(
    "mcp.json",
    JSON.stringify({ mcpServers: { a: stdio, b: await httpServer(), c: { disabled: true } } }),
  )
  expect(await run(["run", "--mcp-config", file, "hi"])).toMatchObject({ code: 0, stdout: "local/undefined remote\n" })
})

it("reads a config with a BOM, CRLF, comments and trailing commas", async () => {
  const { run, write } = await user()
  const file = write(
    "mcp.json",
    `\uFEFF{\r\n // mine\r\n "mcpServers": { /* one */ "a": ${JSON.stringify(stdio)}, },\r\n}\r\n`,
  )
  expect((await run(["run", "--mcp-config", file, "whoami"])).stdout).toBe("whoami gave local/undefined.\n")
})

it.each([
  ['{\n "mcpServers": {\n  "a": { "command" "node" }\n }\n}', /mcp\.json:3:20: .*colon expected/],
  ['{\n "mcpServers": {\n  "a": { "args": [] }\n }\n}', /mcp\.json:3:8: .*"command" or "url"/],
  [Buffer.from("\uFEFF{}", "utf16le"), /mcp\.json is not UTF-8/],
  ['{ "mcpServers": { "a": { "command": "no-such-program" } } }', /mcp\.json: The MCP server "a" did not start/],
])("names the file and the place of mistake %#", async (content, message) => {
  const { run, write, runs } = await user()
  const outcome = await run(["run", "--mcp-config", write("mcp.json", content), "hi"])
  expect([outcome, runs()]).toEqual([{ code: 2, stdout: "", stderr: expect.stringMatching(message) }, []])
})

it("starts a project's servers only once they are trusted, and goes on without a broken one", async () => {
  const { run, write, home } = await user()
  mkdirSync(join(home, "app/.cursor"), { recursive: true })
  write("app/.cursor/mcp.json", JSON.stringify({ mcpServers: { a: stdio, b: { command: "${env:UNSET}" } } }))
  const inApp = (...args) => run([...args, "--workspace", "app"])
  const before = await inApp("run", "whoami")
  expect([before.code, before.stdout]).toEqual([0, expect.not.stringContaining("local/")])
  expect(before.stderr).toMatch(/caretwire trust/)
  expect((await inApp("trust")).stdout).toMatch(/the MCP server "a", outside the sandbox/)
  expect(await inApp("run", "whoami")).toMatchObject({
    stdout: "whoami gave local/undefined.\n",
    stderr: expect.stringContaining("UNSET is not set"),
  })
  expect((await inApp("mcp", "list")).stdout).toMatch(/^a +ready +1 tool .*\nb +invalid/)
})
