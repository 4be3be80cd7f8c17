/** Copies of a turn that has run, since running thousands takes minutes. */
import { ConversationStore } from "caretwire/agent"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"

/** Gives a function that stores the turn again under other ids. It must be its conversation's only turn. */
export const copierOf = Effect.fnUntraced(function* (turn) {
  const store = yield* ConversationStore.ConversationStore
  const { messages, turns } = yield* store.read(turn.conversation)
  const record = turns.get(turn.id)
  const at = record.updatedAt
  const events = (yield* Stream.runCollect(store.events.read(turn, 0))).map(({ json }) => json)
  const batch = { after: 0, events, state: record.status === "suspended" ? "waiting" : "ended", at }

  return Effect.fnUntraced(function* (conversation, ids) {
    const lease = yield* store.lease(conversation, "wait")
    for (const [index, id] of ids.entries()) {
      const from = index * messages.length
      const span = { from: from + record.span.from, to: from + record.span.to }
      yield* lease.append({ at, messages, blobs: [], turns: [{ ...record, id, span }] })
    }
    yield* Effect.forEach(ids, (id) => store.events.append({ conversation, id }, batch), { concurrency: 32 })
  }, Effect.scoped)
})
