/** The CPU of asking for the status and the last events of a long conversation's latest turn. */
import { Turns } from "caretwire/agent"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { ask, cpuOf } from "../tasks.js"
import { open } from "./open.js"
import { copierOf } from "./stored.js"

const TIMES = 200

const run = (conversation) => Effect.tap(Turns.start({ conversation, prompt: ask("burst", 1) }), Turns.result)

const fill = Effect.fnUntraced(function* (conversation, size) {
  const copy = yield* copierOf(yield* run("original"))
  const earlier = Array.from({ length: size - 1 }, (_, index) => `job ${index}`)
  yield* copy(conversation, earlier)
  return yield* run(conversation)
})

export default async ({ size, target }) => {
  const writer = open(target)
  const turn = await writer.runPromise(fill("long", size))
  await writer.dispose()

  const reattach = Effect.gen(function* () {
    const { status, sequence } = yield* Turns.status(turn)
    const events = yield* Stream.runCollect(Turns.events(turn, { after: sequence - 2 }))
    if (status !== "finished" || events.at(1)?.event.type !== "finish") throw new Error("The ending is missing.")
  })
  // Another Layer, so that nothing of the conversation is in memory.
  const reader = open(target)
  return () => cpuOf(() => reader.runPromise(Effect.replicateEffect(reattach, TIMES, { discard: true })))
}
