/** What callers learn of a turn. All of it comes from the stores, so any process can answer. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Finish } from "../../AgentEvent.ts"
import type { Stored, TurnEvent } from "../../TurnEvent.ts"
import { undecided } from "../../TurnRecord.ts"
import type * as Turns from "../../Turns.ts"
import { cancelled, suspended } from "../errors/turns.ts"
import { inOrder, movedOn } from "./drain.ts"
import { unknownTurn } from "./EventLog.ts"
import { isAtRest, isEnding, phaseAfter } from "./History.ts"
import type { Runtime } from "./Runtime.ts"

type Handle = Turns.Handle

/** How a Layer gets turns run. */
export interface Dispatch {
  /** Makes sure that a drain of the conversation begins after this call. */
  readonly wake: (conversation: string) => Effect.Effect<void, AgentError>
  /** Hears that somebody waits for this turn, whose process may have died. `isQuiet` if it has long had no event. */
  readonly onAwaited?: ((turn: Handle, isQuiet: boolean) => Effect.Effect<void, AgentError>) | undefined
}

export interface Client extends Runtime, Dispatch {}

/**
 * Fails if the turn's events are damaged. A runner cannot take such a turn up, and leaves its events as they are, so no
 * ending will come. One that is already running it does not read them again.
 */
const checkReadable = Effect.fnUntraced(function* ({ store, log }: Client, turn: Handle) {
  if ((yield* store.turn(turn.conversation, turn.id))?.status !== "running") yield* Stream.runDrain(log.read(turn, 0))
})

/** Looks after a turn that is to run next. No runner hears of a decision that is made without `Turns`, so its reader looks. */
const attend = Effect.fnUntraced(function* (
  client: Client,
  turn: Handle,
  last: TurnEvent | undefined,
  isQuiet: boolean,
) {
  if (last === undefined || isEnding(last)) return
  if (last.type === "suspended" && (yield* movedOn(client, turn, last)) === undefined) return
  if (isQuiet)
    yield* Effect.catchIf(
      checkReadable(client, turn),
      ({ isRetryable }) => isRetryable,
      () => Effect.void,
    )
  if (last.type === "suspended") yield* client.wake(turn.conversation)
})

export const events = (client: Client, turn: Handle, after: number): Stream.Stream<Stored, AgentError> =>
  client.log.follow(
    turn,
    after,
    Effect.fnUntraced(function* (last, isQuiet) {
      if (isAtRest(last)) return yield* attend(client, turn, last, isQuiet)
      const [first = turn] = isQuiet && last.type === "queued" ? yield* inOrder(client, turn.conversation) : []
      if (isQuiet) yield* attend(client, first, (yield* client.log.last(first))?.event, isQuiet)
      if (client.onAwaited) yield* client.onAwaited(turn, isQuiet)
    }),
  )

/** Waits for an event. `isWanted` must hold for every ending. */
export const firstAfter = (
  client: Client,
  turn: Handle,
  after: number,
  isWanted: (event: TurnEvent) => boolean,
): Effect.Effect<TurnEvent, AgentError> =>
  Effect.flatMap(Stream.runHead(Stream.filter(events(client, turn, after), ({ event }) => isWanted(event))), (found) =>
    Option.isSome(found) ? Effect.succeed(found.value.event) : Effect.fail(unknownTurn(turn)),
  )

/** Only the conversation's lease shows whether the process that ran the turn lives. */
export const isAbandoned = ({ store }: Runtime, turn: Handle): Effect.Effect<boolean, AgentError> =>
  Effect.map(store.turn(turn.conversation, turn.id), (record) => record?.status === "interrupted")

export const status = Effect.fnUntraced(function* (
  client: Client,
  turn: Handle,
): Effect.fn.Return<Turns.State | undefined, AgentError> {
  const last = yield* client.log.last(turn)
  if (last === undefined) return undefined
  const { sequence, event } = last
  const phase = phaseAfter(event)
  if (event.type === "suspended") {
    const record = yield* movedOn(client, turn, event)
    if (record === undefined) return { status: phase, sequence, calls: event.calls }
    return { status: record.status, sequence, calls: record.status === "suspended" ? undecided(record) : [] }
  }
  const isInterrupted = phase === "running" && (yield* isAbandoned(client, turn))
  return { status: isInterrupted ? "interrupted" : phase, sequence, calls: [] }
})

export const result = Effect.fnUntraced(function* (client: Client, turn: Handle): Effect.fn.Return<Finish, AgentError> {
  const last = yield* client.log.last(turn)
  if (last === undefined) return yield* unknownTurn(turn)
  const isOver =
    last.event.type === "suspended" ? (yield* movedOn(client, turn, last.event)) === undefined : isEnding(last.event)
  const rest = isOver ? last.event : yield* firstAfter(client, turn, last.sequence, isAtRest)
  if (rest.type === "finish") return rest
  if (rest.type === "failed") return yield* rest.error
  return yield* rest.type === "suspended" ? suspended(turn.id, rest.calls) : cancelled(turn.id)
})
