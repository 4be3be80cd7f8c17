/** Runs a conversation's open turns, one at a time, until none can run. */
import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { AgentError } from "../../AgentError.ts"
import type { Suspended, TurnEvent } from "../../TurnEvent.ts"
import type { Handle } from "../../TurnEventStore.ts"
import { type TurnRecord, undecided } from "../../TurnRecord.ts"
import { advance, failedWith } from "./advance.ts"
import { named, throughOutage } from "./EventLog.ts"
import { isEnding } from "./History.ts"
import type { Runtime } from "./Runtime.ts"

/** Gives the process that took a turn over the time to take its lease too, so that two never take it back and forth. */
const DISPLACED_WAIT = "1 second"

/** The record of a suspended turn that has moved on without `Turns`, as by `caretwire run --approve`. */
export const movedOn = (
  { store }: Runtime,
  turn: Handle,
  { calls }: Suspended,
): Effect.Effect<TurnRecord | undefined, AgentError> =>
  Effect.map(store.turn(turn.conversation, turn.id), (record) =>
    record?.status === "suspended" && isDeepStrictEqual(idsOf(undecided(record)), idsOf(calls)) ? undefined : record,
  )

const idsOf = (calls: Suspended["calls"]): Set<string> => new Set(calls.map(({ id }) => id))

/** Says whether the turn has ended, so that the next may run. */
const runToRest = Effect.fnUntraced(function* (runtime: Runtime, turn: Handle): Effect.fn.Return<boolean, AgentError> {
  for (;;) {
    const history = yield* runtime.log.history(turn)
    const { last, request } = history
    if (last === undefined || request === undefined || isEnding(last)) return true
    if (last.type === "suspended" && (yield* movedOn(runtime, turn, last)) === undefined) return false
    const rest: TurnEvent | undefined = yield* advance(runtime, turn, history, request).pipe(
      Effect.catchTag("Displaced", () => Effect.as(Effect.sleep(DISPLACED_WAIT), undefined)),
      Effect.catchIf(isLastingStoreError, (error) => giveUp(runtime, turn, error)),
    )
    if (rest !== undefined) return isEnding(rest)
  }
})

/** What cannot be read or stored would otherwise keep the turn, its readers and the turns after it waiting for good. */
const giveUp = Effect.fnUntraced(function* ({ log }: Runtime, turn: Handle, error: AgentError) {
  const last = yield* log.last(turn)
  if (last !== undefined && !isEnding(last.event)) yield* log.append(turn, last.sequence, [failedWith(error)])
  return undefined
})

const isLastingStoreError = ({ reason, isRetryable }: AgentError): boolean =>
  reason._tag === "StoreDamaged" || (reason._tag === "StoreUnavailable" && !isRetryable)

/** A turn that has begun goes first, even if a slow or a repeated `start` has put another before it. */
export const inOrder = Effect.fnUntraced(function* ({ log }: Runtime, conversation: string) {
  const turns = (yield* Effect.retry(log.store.open(conversation), throughOutage)).map((id) => ({ conversation, id }))
  if (turns.length < 2) return turns
  const begun = yield* Effect.findFirst(turns, (turn) =>
    Effect.map(log.last(turn), (last) => last !== undefined && last.event.type !== "queued" && !isEnding(last.event)),
  )
  return Option.isSome(begun) ? [begun.value, ...turns.filter((turn) => turn !== begun.value)] : turns
})

const MAX_PAUSE_MS = 10_000

/** Tries for as long as the error is temporary. */
export const untilUp = <A, R>(
  what: string,
  work: Effect.Effect<A, AgentError, R>,
  pauseMs = 100,
): Effect.Effect<A, AgentError, R> =>
  Effect.catchIf(
    work,
    (error) => error.isRetryable,
    ({ message }) =>
      Effect.logWarning(`${what} will be tried again. ${message}`).pipe(
        Effect.andThen(Effect.sleep(pauseMs)),
        Effect.andThen(() => untilUp(what, work, Math.min(MAX_PAUSE_MS, 2 * pauseMs))),
      ),
  )

export const drain = Effect.fnUntraced(function* (
  runtime: Runtime,
  conversation: string,
): Effect.fn.Return<void, AgentError> {
  const what = `The conversation ${JSON.stringify(conversation)}`
  for (const turn of yield* untilUp(what, inOrder(runtime, conversation)))
    if (!(yield* untilUp(`The ${named(turn)}`, runToRest(runtime, turn)))) return
})
