/** What the model reads of each kind of part that the service has no form for. */
import { expect, it } from "vitest"
import { always, say, start } from "./support.ts"

const go = { role: "user", content: "go" }
const chat = (...messages) => ["/chat/completions", { messages }] as const
const responses = (...input) => ["/responses", { input }] as const
const anthropic = (...messages) => ["/messages", { messages }] as const
const user = (...content) => ({ role: "user", content })
const assistant = (...content) => ({ role: "assistant", content })
const text = (words) => ({ type: "text", text: words })
const image = (url) => ({ type: "image_url", image_url: { url } })
const file = (filename, type, content) => ({
  type: "file",
  file: { filename, file_data: `data:${type};base64,${btoa(content)}` },
})
const called = (args = "{}") => ({
  role: "assistant",
  tool_calls: [{ id: "a", function: { name: "f", arguments: args } }],
})
const gave = (content) => ({ role: "tool", tool_call_id: "a", content })
const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`
const forOneTurn = { role: "system", content: "Hurry.", clear_at: "next_user_message" }

it.each([
  ["two texts", chat(user(text("one"), text("two"))), /one\\ntwo/, undefined],
  ["two texts of the model", anthropic(go, assistant(text("one"), text("two")), go), /one\\ntwo/, undefined],
  ["two answers in a row", chat(go, assistant(text("one")), assistant(text("two")), go), /one\\ntwo/, undefined],
  [
    "two answers around reasoning",
    responses(go, assistant(text("one")), { type: "reasoning" }, assistant(text("two")), go),
    /one\\ntwo/,
    undefined,
  ],
  ["two answers with a space", chat(go, assistant(text("one ")), assistant(text("two")), go), /one two/, undefined],
  ["a text part without text", responses(user({ type: "input_text", txt: "plum" })), /plum/, "malformed input_text"],
  ["a part without a type", chat(user("plum", null)), /plum/, "malformed part"],
  ["an image without a source", anthropic(user({ type: "image", url: "plum" })), /plum/, "malformed image"],
  ["an image's URL as a string", chat(user({ type: "image_url", image_url: "data:,plum" })), /"plum"/, undefined],
  ["a message without content", chat({ role: "user", content: null }, go), /go/, undefined],
  [
    "a new kind of system block",
    ["/messages", { system: [{ type: "rule", of: "plums" }], messages: [go] }],
    /plums/,
    "rule",
  ],
  [
    "a call item without an id",
    responses(go, { type: "function_call", name: "weigh" }, go),
    /weigh/,
    "malformed function_call",
  ],
  [
    "a call and a result without ids",
    chat(
      go,
      { role: "assistant", tool_calls: [{ type: "function", function: { name: "weigh" } }] },
      { role: "tool", content: "1 g" },
    ),
    /weigh.*1 g/,
    "malformed function",
  ],
  [
    "a result in the model's message",
    anthropic(go, assistant({ type: "tool_result", tool_use_id: "a", content: "1 g" }), go),
    /1 g/,
    "misplaced tool_result",
  ],
  ["an object as a result", chat(go, called(), gave({ grams: 1 })), /"result":"{\\"grams\\":1}"/, undefined],
  ["a number as a result", responses({ type: "function_call_output", output: 0 }), /gave:\\n0/, undefined],
  ["arguments as deep as the wire takes", chat(go, called(nested(101)), gave("1")), /"args":{"a"/, undefined],
  ["deeper arguments", chat(go, called(nested(102)), gave("1")), /"args":{"input"/, undefined],
  ["arguments deeper than the stack", chat(go, called(nested(20_000)), gave("1")), /"args":{"input"/, undefined],
  [
    "two files",
    chat(user(file("a.json", "application/json", "[1]"), file("b.ts", "", "2"))),
    /a\.json.*\[1].*b\.ts.*2/,
    undefined,
  ],
  ["an SVG", chat(user(image("data:image/svg+xml,%3Csvg%2F%3E"))), /<svg\/>/, undefined],
  [
    "a TIFF",
    chat(user(image(`data:image/png;base64,${btoa("II*\0")}`))),
    /Left out.*tiff/,
    "a file of type image/tiff",
  ],
  [
    "a PDF with no name or type",
    responses(user({ type: "input_file", file_data: btoa("%PDF-1.4") })),
    /Left out.*pdf/,
    "a file of type application/pdf",
  ],
  ["a link", chat(user(image("http://127.0.0.1/a.png"))), /Left out.*a\.png/, "a file given by URL"],
  ["audio", chat(user({ type: "input_audio" })), /Left out.*audio/, "audio"],
  ["a new kind of part", chat(user({ type: "smell", of: "plums" })), /smell.*plums/, "smell"],
  ["a name", chat({ ...go, name: "cook" }), /From cook.*go/, undefined],
  ["a refusal", chat(go, { role: "assistant", refusal: "Not that." }, go), /Not that/, undefined],
  [
    "a stored image",
    responses(user({ type: "input_image", file_id: "file_1" })),
    /Left out.*file_1/,
    "an image that OpenAI stores",
  ],
  [
    "an encrypted summary",
    responses({ type: "compaction" }, go),
    /Left out.*summary/,
    expect.stringContaining("compaction"),
  ],
  [
    "a result with no call",
    responses({ type: "function_call_output", name: "weigh", output: "1 g" }),
    /weigh.*1 g/,
    undefined,
  ],
  [
    "a vendor's call",
    responses(go, { type: "mcp_call", output: "1 g", result: "A".repeat(300) }, go),
    /^(?!.*AAA).*1 g/,
    "mcp_call",
  ],
  [
    "a vendor's result",
    anthropic(
      go,
      assistant({ type: "web_search_tool_result", content: [{ title: "Jam", encrypted_content: "secret" }] }),
      go,
    ),
    /^(?!.*secret).*Jam/,
    "web_search_tool_result",
  ],
  [
    "a summary",
    anthropic(user(text("Old")), assistant({ type: "compaction", content: "Vegan" }), go),
    /^(?!.*Old).*Vegan/,
    undefined,
  ],
  ["a message for this turn", anthropic(go, forOneTurn), /Hurry/, undefined],
  [
    "a message for an earlier turn",
    anthropic(go, forOneTurn, assistant(text("ok")), go),
    /^(?!.*Hurry).*ok/,
    undefined,
  ],
  [
    "a message for this turn, and a reminder after a result",
    anthropic(
      go,
      forOneTurn,
      assistant({ type: "tool_use", id: "a", name: "weigh" }),
      user({ type: "tool_result", tool_use_id: "a" }, text("<system-reminder>Lint.</system-reminder>")),
    ),
    /Hurry.*Lint/,
    undefined,
  ],
  ["only instructions", ["/responses", { instructions: "Write a poem." }], /Write a poem/, undefined],
  [
    "a billing line",
    ["/messages", { messages: [go], system: "x-anthropic-billing-header: cch=1;\nBe brief." }],
    /^(?!.*cch).*Be brief/,
    undefined,
  ],
  [
    "a billing line that a proxy has passed on",
    chat({ role: "system", content: [text("x-anthropic-billing-header: cch=1;"), text("Be brief.")] }, go),
    /^(?!.*cch).*Be brief/,
    undefined,
  ],
])("answers a history with %s", async (_, [path, body], read, warning) => {
  const { send, service } = await start(always(say("ok")))
  const { status, headers } = await send(path, body)
  expect([status, headers["x-caretwire-ignored"]]).toEqual([200, warning])
  const [{ history, prompt, rules, images }] = service.runs()
  expect(JSON.stringify([history, prompt, rules])).toMatch(read)
  expect(images).toEqual([])
})

it.each([
  ["n", "/chat/completions", { messages: [go], n: 2 }],
  [undefined, "/chat/completions", { messages: [go], n: 1 }],
  ["response_format.type", "/chat/completions", { messages: [go], response_format: { type: "grammar" } }],
  ["text.format.type", "/responses", { input: "go", text: { format: { type: "grammar" } } }],
])("answers with the warning %s for a setting of %s", async (warning, path, body) => {
  const { send, service } = await start(always(say("ok")))
  const { status, headers } = await send(path, body)
  expect([status, headers["x-caretwire-ignored"]]).toEqual([200, warning])
  expect(service.runs()[0].rules.join()).not.toContain("JSON")
})
