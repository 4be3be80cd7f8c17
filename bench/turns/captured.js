/** The CPU of captured Runs, each in a conversation of its own and read to its end, through `Turns` or `Agent`. */
import { Agent, Turns } from "caretwire/agent"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { readCapture } from "../capture.js"
import { ask, cpuOf } from "../tasks.js"
import { open, SETUP } from "./open.js"

const eventsThrough = {
  Agent: (request) => Agent.stream({ ...request, ...SETUP }),
  Turns: (request) => Stream.map(Stream.unwrap(Effect.map(Turns.start(request), Turns.events)), ({ event }) => event),
}

/** `layers` are those of `open`. */
export default ({ size, through, target }, layers) => {
  const runtime = open(target, layers)
  const { texts, tokens } = readCapture()
  // `Turns` joins pieces of text, so only the whole can be compared.
  const expected = `${texts.join("")} ${tokens}`
  const add = (heard, event) => {
    if (event.type === "finish") return `${heard} ${event.usage.outputTokens}`
    return event.type === "text" || event.type === "thinking" ? heard + event.text : heard
  }
  let count = 0
  return () =>
    cpuOf(async () => {
      for (let run = 0; run < size; run++) {
        const events = eventsThrough[through]({ conversation: `${through} ${count++}`, prompt: ask("captured") })
        if ((await runtime.runPromise(Stream.runFold(events, () => "", add))) !== expected)
          throw new Error("A reply was wrong.")
      }
    })
}
