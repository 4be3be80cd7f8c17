/** What `serve` reads and answers, compiled against the types of the official SDKs. */
import assert from "node:assert/strict"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { test } from "node:test"
import { fileURLToPath } from "node:url"
import { call, page, say, user } from "./kit.ts"

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

const messages = [{ role: "user", content: "go" }]
const parameters = { type: "object" }

const ROUTES = [
  {
    path: "/chat/completions",
    whole: "OpenAI.ChatCompletion",
    event: "OpenAI.ChatCompletionChunk",
    body: {
      messages,
      stream_options: { include_usage: true },
      tools: ["lookup", "patch"].map((name) => ({ type: "function", function: { name } })),
    },
  },
  {
    path: "/responses",
    whole: "OpenAI.Responses.Response",
    event: "OpenAI.Responses.ResponseStreamEvent",
    body: {
      input: "go",
      tools: [
        { type: "function", name: "lookup", parameters, strict: false },
        { type: "custom", name: "patch" },
      ],
    },
  },
  {
    path: "/messages",
    whole: "Anthropic.Message",
    event: "Anthropic.RawMessageStreamEvent",
    body: {
      messages,
      thinking: { type: "adaptive" },
      tools: ["lookup", "patch"].map((name) => ({ name, input_schema: parameters })),
    },
  },
]

/** OpenAI's SDK adds `output_text` itself. Its type lacks the null `usage` that Open Responses requires at the start. */
const parse = (json: string): unknown =>
  JSON.parse(json, (_, value) =>
    value?.object === "response" ? { ...value, output_text: "", usage: value.usage ?? undefined } : value,
  )

const compile = (me: Awaited<ReturnType<typeof user>>, file: string): Promise<void> =>
  me
    .run(
      `'${pathOf("../../../../node_modules/.bin/tsc")}' --noEmit --strict --skipLibCheck --module nodenext '${file}'`,
    )
    .then(
      () => undefined,
      ({ stdout, stderr }) => assert.fail(stdout + stderr),
    )

await test("every answer and event has the fields that its SDK's type demands", async (t) => {
  const steps = [
    { type: "thinking", text: "Hm." },
    say("Looking."),
    call("a", "lookup", {}),
    call("b", "patch", { input: "+x" }),
  ] as const
  const me = await user(t, page("openai"), [{ times: "always", steps }])
  await me.serve()

  const lines = [
    'import type Anthropic from "@anthropic-ai/sdk"',
    'import type OpenAI from "openai"',
    // Unlike `satisfies`, this allows our own fields.
    "declare const fits: <Type>() => <Value extends Type>(value: Value) => void",
  ]
  const fits = (type: string, json: string): void => void lines.push(`fits<${type}>()(${JSON.stringify(parse(json))})`)
  const ask = async (path: string, body?: object, headers?: object): Promise<string> => {
    const response = await fetch(me.env["OPENAI_BASE_URL"] + path, {
      headers: { authorization: `Bearer ${me.env["OPENAI_API_KEY"]}`, ...headers },
      ...(body && { method: "POST", body: JSON.stringify({ model: "composer-2.5", ...body }) }),
    })
    return response.text()
  }

  for (const { path, whole, event, body } of ROUTES) {
    fits(whole, await ask(path, body))
    const events = [...(await ask(path, { ...body, stream: true })).matchAll(/^data: (\{.*)$/gm)]
    assert.ok(events.length > 5, `${path} gave ${events.length} events.`)
    for (const [, json = ""] of events) fits(event, json)
  }
  fits("OpenAI.Model", await ask("/models/composer-2.5"))
  fits("Anthropic.ModelInfo", await ask("/models/composer-2.5", undefined, { "anthropic-version": "2023-06-01" }))
  fits("Anthropic.MessageTokensCount", await ask("/messages/count_tokens", { messages }))
  fits("Anthropic.ErrorResponse", await ask("/messages", {}))
  fits("{ error: OpenAI.ErrorObject }", await ask("/responses", {}))

  me.write("work/answers.mts", lines.join("\n"))
  symlinkSync(pathOf("../../node_modules"), join(me.work, "node_modules"))
  await compile(me, "answers.mts")
})

await test("the SDKs' request types have no field or block that the gateway does not know", async (t) =>
  compile(await user(t, page("openai")), pathOf("requestFields.ts")))
