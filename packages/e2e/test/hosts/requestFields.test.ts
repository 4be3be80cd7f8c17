/** The gateway warns of what the list of the SDKs' fields says it does, and of nothing that the list calls inert. */
import { expect, it } from "vitest"
import { always, say, start } from "../../../gateway/test/support.ts"
import { chat, messages, responses } from "../../checks/hosts/requestFields.ts"

const go = { role: "user", content: "go" }
const set = (names) => Object.fromEntries(names.map((name) => [name, "some"]))
const typed = (types) => types.map((type) => ({ type }))
/** An inert field is set too, so that a warning for it would show. */
const unread = ({ warned, inert = [] }) => set([...warned, ...inert.filter((name) => !HEADERS.includes(name))])
const HEADERS = ["betas", "user_profile_id", "workspace_id"]
const within = (path, names) => names.map((name) => `${path}.${name}`)
const items = responses.items.warned.filter((type) => type !== "compaction")

it.each([
  ["/chat/completions", { messages: [go], ...unread(chat.body) }, chat.body.warned],
  [
    "/chat/completions",
    { messages: [go], tools: [{ type: "function", function: { name: "a", ...unread(chat.tool) } }] },
    within("tools.function", chat.tool.warned),
  ],
  ["/responses", { input: "go", ...unread(responses.body) }, responses.body.warned],
  ["/responses", { input: [...typed(items), go] }, items],
  ["/responses", { input: "go", tools: typed(responses.tools.warned) }, responses.tools.warned],
  [
    "/responses",
    { input: "go", tools: [{ type: "function", name: "a", ...unread(responses.tool) }] },
    within("tools", responses.tool.warned),
  ],
  [
    "/responses",
    { input: "go", text: { verbosity: "low" }, reasoning: set(["mode", "summary"]), truncation: "disabled", next: 1 },
    ["text.verbosity", "reasoning.mode", "next"],
  ],
  ["/messages", { messages: [go], ...unread(messages.body) }, messages.body.warned],
  ["/messages", { messages: [{ role: "user", content: typed(messages.blocks.warned) }] }, messages.blocks.warned],
  [
    "/messages",
    { messages: [go], tools: [{ name: "a", ...unread(messages.tool) }] },
    within("tools", messages.tool.warned),
  ],
])("names what %s cannot carry (%#)", async (path, body, names) => {
  const { status, headers } = await (await start(always(say("ok")))).send(path, body)
  expect([status, new Set(headers["x-caretwire-ignored"].split(", "))]).toEqual([200, new Set(names)])
})
