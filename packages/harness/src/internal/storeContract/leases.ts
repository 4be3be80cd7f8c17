/** One holder at a time changes a conversation. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { type Clauses, entry, reasonOf, same, save, texts } from "./kit.ts"

export const leases: Clauses = {
  *"a held conversation can be read, but neither leased nor removed"(store, other) {
    yield* (yield* store.lease("a", "fail")).append(entry("1"))
    for (const client of [store, other]) {
      same(yield* reasonOf(client.lease("a", "fail")), "ConversationBusy")
      same(yield* reasonOf(client.remove("a")), "ConversationBusy")
      same(yield* texts(client, "a"), ["1"])
    }
    yield* other.lease("b", "fail")
  },

  *"a caller that was refused or gave up leaves nothing held, while its scope is still open"(store, other) {
    const scope = yield* Scope.make()
    yield* Scope.provide(store.lease("a", "fail"), scope)
    yield* Effect.ignore(other.lease("a", "fail"))
    yield* Effect.ignore(Effect.timeout(other.lease("a", "wait"), 60))
    yield* Scope.close(scope, Exit.void)
    yield* other.lease("a", "fail")
  },

  *"a lease is held, and not lost, while another waits for it"(store, other) {
    const lease = yield* store.lease("a", "fail")
    const first = yield* Effect.raceAll([
      Effect.as(lease.lost, "it was lost"),
      Effect.as(Effect.scoped(other.lease("a", "wait")), "another began"),
      Effect.as(Effect.sleep(60), "nothing happened"),
    ])
    same([first, yield* lease.isHeld], ["nothing happened", true])
  },

  *"a lease that has ended is not held, and cannot write"(store) {
    yield* save(store, "a", entry("1"))
    const ended = yield* Effect.scoped(store.lease("a", "fail"))
    same([yield* ended.isHeld, yield* reasonOf(ended.append(entry("late")))], [false, "StoreUnavailable"])
    same(yield* texts(store, "a"), ["1"])
  },

  *"forty writers at once each see all who came before"(store, other) {
    const numbers = Array.from({ length: 40 }, (_, index) => index)
    yield* Effect.forEach(
      numbers,
      Effect.fnUntraced(function* (index) {
        const lease = yield* (index % 2 ? store : other).lease("a", "wait")
        yield* Effect.delay(lease.append(entry(String(lease.conversation.messages.length))), 1)
      }, Effect.scoped),
      { concurrency: "unbounded" },
    )
    same(yield* texts(store, "a"), numbers.map(String))
  },
}
