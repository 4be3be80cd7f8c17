/** A lease as a turn uses it. A store is the caller's: it may fail for a while, hang for good, or lose the lease. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schedule from "effect/Schedule"
import type { AgentError } from "../../AgentError.ts"
import type { Entry } from "../../Conversation.ts"
import type { Lease } from "../../ConversationStore.ts"
import { leaseLost } from "../../shared/StoreKit.ts"
import { invalidInput, ownError } from "../errors/own.ts"

const BACKOFF = Schedule.min([Schedule.exponential("50 millis"), Schedule.spaced("500 millis")])

const late = (millis: number, last: AgentError | undefined): AgentError =>
  ownError(
    { _tag: "StoreUnavailable" },
    `The conversation's store did not finish a save within ${millis} ms. ${last?.message ?? "Check the store, or raise deadlines.store."}`,
    last && { code: last.code, isRetryable: true, cause: last },
  )

/** A lease whose loss comes with the error that ends its turn. */
export interface GuardedLease extends Lease {
  readonly lost: Effect.Effect<AgentError>
}

/** An untyped store may lack what a turn relies on. The turn then ends at once, and says so. */
const refusing = ({ conversation }: Lease): GuardedLease => {
  const error = invalidInput(
    'This ConversationStore gives leases without `lost` and `isHeld`. See "Write your own store" in docs/conversations.md.',
  )
  return { conversation, append: () => Effect.fail(error), lost: Effect.succeed(error), isHeld: Effect.succeed(false) }
}

/** The same lease, but a save is tried until it succeeds, fails for good, has taken `millis`, or the lease is lost. */
export const guardLease = (name: string, lease: Lease, millis: number): GuardedLease => {
  if (!Effect.isEffect(lease.lost) || !Effect.isEffect(lease.isHeld)) return refusing(lease)
  const lost = Effect.map(lease.lost, () => leaseLost(name))
  /** Set once a save was given up. Its entry may yet be stored, and another could come before it or repeat it. */
  let givenUp: AgentError | undefined

  const append = Effect.fnUntraced(function* (entry: Entry) {
    if (givenUp !== undefined) return yield* givenUp
    let last: AgentError | undefined
    const attempt = Effect.tapError(
      Effect.suspend(() => lease.append(entry)),
      (error) => {
        const isNews = last === undefined && error.isRetryable
        last = error
        return isNews ? Effect.logWarning(`A save failed, and is being tried again. ${error.message}`) : Effect.void
      },
    )
    const saving = Effect.retry(attempt, { schedule: BACKOFF, while: ({ isRetryable }) => isRetryable })
    // Detached, because a store may hang in a way that cannot be interrupted.
    const fiber = yield* Effect.forkDetach(saving, { startImmediately: true })
    if (fiber.pollUnsafe() !== undefined) return yield* Fiber.join(fiber)
    const tooLate = Effect.map(Effect.sleep(millis), () => late(millis, last))
    givenUp = yield* Effect.raceAllFirst([Effect.as(Fiber.await(fiber), undefined), tooLate, lost])
    if (givenUp === undefined) return yield* Fiber.join(fiber)
    fiber.interruptUnsafe()
    return yield* givenUp
  })
  return { conversation: lease.conversation, append, lost, isHeld: lease.isHeld }
}

/** Ends only if the leases of the turn and of the turns above it hold. Otherwise it waits to be interrupted by the loss. */
const LeasesHold = Context.Reference<Effect.Effect<void>>("caretwire/agent/LeasesHold", {
  defaultValue: () => Effect.void,
})

/** A process that wakes from a freeze may get to a tool before it has heard that its lease is lost. */
export const onceLeasesHold = <A, E>(start: () => Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.flatMap(Effect.flatten(LeasesHold), start)

/** A turn's context. Only a subagent answers to the leases of the turn that it was started in. */
export const underLease = (
  context: Context.Context<never>,
  lease: Lease | undefined,
  isSubagent: boolean,
): Context.Context<never> => {
  const found = Context.get(context, LeasesHold)
  const above = isSubagent ? found : Effect.void
  const all = lease ? Effect.flatMap(lease.isHeld, (isHeld) => (isHeld ? above : Effect.never)) : above
  return all === found ? context : Context.add(context, LeasesHold, all)
}
