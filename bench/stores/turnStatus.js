/** The CPU of asking for the status of a conversation's newest turn, in a store that has not read the conversation. */
import { ConversationStore, FileConversationStore, Message } from "caretwire/agent"
import * as Effect from "effect/Effect"
import { cpuOf } from "../tasks.js"
import { prose } from "../text.js"

/** One question is too short to measure. */
const QUESTIONS_PER_SAMPLE = 200

const entryOf = (at) => ({
  at,
  messages: [Message.user(`${at}: ${prose(100)}`), Message.assistant(`${at}: ${prose(500)}`)],
  blobs: [],
  turns: [
    {
      id: `job ${at}`,
      status: "finished",
      startedAt: at,
      updatedAt: at,
      usage: { outputTokens: 100 },
      span: { from: 2 * at, to: 2 * at + 2 },
    },
  ],
})

export default async ({ size, target: { directory } }) => {
  const open = Effect.suspend(() =>
    Effect.provide(ConversationStore.ConversationStore, FileConversationStore.layer({ directory })),
  )
  const name = `${size} turns`
  await Effect.gen(function* () {
    const lease = yield* (yield* open).lease(name, "fail")
    for (let at = 0; at < size; at++) yield* lease.append(entryOf(at))
  }).pipe(Effect.scoped, Effect.runPromise)

  const ask = (store) =>
    Effect.map(store.turn(name, `job ${size - 1}`), (turn) => {
      if (turn?.status !== "finished") throw new Error("The turn was not found.")
    })
  return async () => {
    const stores = await Effect.runPromise(Effect.replicateEffect(open, QUESTIONS_PER_SAMPLE))
    return (await cpuOf(() => Effect.runPromise(Effect.forEach(stores, ask)))) / QUESTIONS_PER_SAMPLE
  }
}
