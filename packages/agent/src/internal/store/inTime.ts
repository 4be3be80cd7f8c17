/** A store is the caller's, and may hang in a way that cannot be interrupted. A turn must end all the same. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { AgentError } from "../../AgentError.ts"
import type { Entry } from "../../Conversation.ts"
import type { Lease } from "../../ConversationStore.ts"
import { ownError } from "../errors/own.ts"

/** Unlike `Effect.timeout`, it does not wait for the late effect to stop. */
export const inTime = <A, E>(
  effect: Effect.Effect<A, E>,
  millis: number,
  late: () => Effect.Effect<A, E>,
): Effect.Effect<A, E> =>
  Effect.flatMap(
    Effect.forkDetach(effect, { startImmediately: true }),
    (fiber) =>
      fiber.pollUnsafe() ??
      Effect.timeoutOrElse(Fiber.join(fiber), {
        duration: millis,
        orElse: () =>
          Effect.andThen(
            Effect.sync(() => fiber.interruptUnsafe()),
            late,
          ),
      }),
  )

/** Leases with an entry that may yet be stored. Another entry could come before it, or repeat it. */
const stuck = new WeakSet<Lease>()

export const appendInTime = (lease: Lease, millis: number, entry: Entry): Effect.Effect<void, AgentError> => {
  const late = (): Effect.Effect<never, AgentError> => {
    stuck.add(lease)
    return Effect.fail(
      ownError(
        { _tag: "StoreUnavailable" },
        `The conversation's store did not finish a save within ${millis} ms. Check the store, or raise deadlines.store.`,
      ),
    )
  }
  return Effect.suspend(() => (stuck.has(lease) ? late() : inTime(lease.append(entry), millis, late)))
}
