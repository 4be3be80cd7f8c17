/** The CPU of one more turn, in a process that has run the turns before it. */
import { ConversationStore, FileConversationStore } from "caretwire/agent"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { connect } from "../clients/caretwire.js"
import { ask, cpuOf, seed, verified } from "../tasks.js"
import { tallyOf, word } from "../text.js"

/** One turn is too short to get its share of garbage collection. */
const TURNS_PER_SAMPLE = 5

export default async ({ size, store: kind, reply, target }) => {
  const { directory } = target
  const layer = kind === "file" ? FileConversationStore.layer({ directory }) : ConversationStore.layerMemory()
  const store = await Effect.runPromise(Effect.provide(ConversationStore.ConversationStore, layer))
  await seed({ store }, "long", size)
  const turn = await connect(target, Layer.succeed(ConversationStore.ConversationStore, store))
  let turns = size
  const work = async () => {
    for (let count = 0; count < TURNS_PER_SAMPLE; count++)
      await verified(turn, ask(reply, turns++), tallyOf(1, word), { conversation: "long" })()
  }
  return async () => (await cpuOf(work)) / TURNS_PER_SAMPLE
}
