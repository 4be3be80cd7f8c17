/** The gateway's client. It checks every reply, and a wrong one ends the benchmark. */
import assert from "node:assert/strict"
import { randomUUID } from "node:crypto"
import { prose, Tally, tallyOf, word } from "../text.js"

const [url, key] = process.argv.slice(2)

/** Each prompt is new, so that none is taken for a step that is sent again. */
const prompt = (reply, size) => ({ role: "user", content: JSON.stringify({ reply, size, id: randomUUID() }) })

const echo = { name: "echo" }

/** `next` gives the history after a step's call, or nothing if the step made none. */
const PROTOCOLS = {
  chat: {
    path: "chat/completions",
    body: (messages) => ({ messages, tools: [{ type: "function", function: echo }] }),
    textOf: (event) => event.choices[0].delta.content,
    next: (events) => {
      const call = events.find((event) => event.choices[0].delta.tool_calls)?.choices[0].delta.tool_calls[0]
      const content = call && JSON.parse(call.function.arguments).text
      return (
        call && [
          { role: "assistant", tool_calls: [call] },
          { role: "tool", tool_call_id: call.id, content },
        ]
      )
    },
  },
  responses: {
    path: "responses",
    body: (input) => ({ input, tools: [{ type: "function", ...echo }] }),
    textOf: (event) => (event.type === "response.output_text.delta" ? event.delta : undefined),
    next: (events) => {
      const call = events.at(-1).response.output.find((item) => item.call_id)
      const output = call && JSON.parse(call.arguments).text
      return call && [call, { type: "function_call_output", call_id: call.call_id, output }]
    },
  },
  messages: {
    path: "messages",
    body: (messages) => ({ messages, tools: [echo] }),
    textOf: (event) => event.delta?.text,
    next: (events) => {
      const call = events.find((event) => event.content_block?.id)?.content_block
      const input = call && JSON.parse(events.find((event) => event.delta?.partial_json).delta.partial_json)
      return (
        call && [
          { role: "assistant", content: [{ ...call, input }] },
          { role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: input.text }] },
        ]
      )
    },
  },
}

const post = ({ path, body }, history) =>
  fetch(`${url}/${path}`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify({ model: "composer-2.5", stream: true, ...body(history) }),
  })

const step = async (protocol, history) => {
  const response = await post(protocol, history)
  const text = await response.text()
  assert.ok(response.ok, text)
  return [...text.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data))
}

const checkText = ({ textOf }, events, deltas) => {
  const tally = new Tally()
  for (const text of events.map(textOf)) if (text) tally.add(text)
  tally.check(tallyOf(deltas, word))
}

const loop = async (protocol, calls) => {
  const history = [prompt("tools", calls)]
  for (let call = 0; call < calls; call++) history.push(...protocol.next(await step(protocol, history)))
  checkText(protocol, await step(protocol, history), 1)
}

/** Runs a job this many times at once, over the three protocols in turn. */
const atOnce = (count, job) =>
  Promise.all(Array.from({ length: count }, (_, index) => job(Object.values(PROTOCOLS)[index % 3])))

const LONG_HISTORY = Array.from({ length: 100 }, (_, index) => ({
  role: index % 2 === 0 ? "user" : "assistant",
  content: `${index} ${prose(30_000)}`,
}))

/** Responses that are never read. They are kept, because the collector would cancel them. */
const unread = []

const jobs = {
  deltas: async ({ protocol, reply, size }) =>
    checkText(PROTOCOLS[protocol], await step(PROTOCOLS[protocol], [prompt(reply, size)]), size),

  loops: ({ size, calls }) => atOnce(size, (protocol) => loop(protocol, calls)),

  histories: ({ size }) =>
    atOnce(size, async (protocol) =>
      checkText(protocol, await step(protocol, [...LONG_HISTORY, prompt("paced", 200)]), 200),
    ),

  stalls: ({ size }) =>
    atOnce(size, async (protocol) => {
      const response = await post(protocol, [prompt("burst", 200_000)])
      assert.ok(response.ok)
      unread.push(response)
    }),
}

process.on("disconnect", () => process.exit())
process.on("message", ({ job, options }) => jobs[job](options).then(() => process.send("done")))
