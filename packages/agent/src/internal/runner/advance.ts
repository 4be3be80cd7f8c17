/** Takes one turn from its last stored event to its next rest: begins it, takes it over, or only stores its ending. */
import { randomUUID } from "node:crypto"
import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { AgentError } from "../../AgentError.ts"
import type { AgentEvent, Finish } from "../../AgentEvent.ts"
import type { Message } from "../../Message.ts"
import * as Steering from "../../Steering.ts"
import type * as Turn from "../../Turn.ts"
import type { Queued, TurnEvent } from "../../TurnEvent.ts"
import type { Handle } from "../../TurnEventStore.ts"
import { type TurnRecord, undecided } from "../../TurnRecord.ts"
import { amend, invalidInput, ownError } from "../errors/own.ts"
import { catchUp, catchUpOnText } from "./catchUp.ts"
import { named } from "./EventLog.ts"
import type { History } from "./History.ts"
import { type Command, type Displaced, Recorder } from "./Recorder.ts"
import { type MakeSetup, type Runtime, unknownAgent } from "./Runtime.ts"

/** What the conversation holds of the turn. */
interface Saved {
  readonly record: TurnRecord | undefined
  /** Undefined if the transcript has been replaced since. */
  readonly messages: ReadonlyArray<Message> | undefined
}

/** Waits for the lease, so that a process that still runs the turn can end it, and so that nothing changes meanwhile. */
const savedOf = ({ store }: Runtime, { conversation, id }: Handle): Effect.Effect<Saved, AgentError> =>
  Effect.scoped(
    Effect.map(store.lease(conversation, "wait"), ({ conversation: { turns, messages } }) => {
      const record = turns.get(id)
      return {
        record,
        messages: record?.hasOutput ? record.span && messages.slice(record.span.from, record.span.to) : [],
      }
    }),
  )

export const failedWith = (error: AgentError): TurnEvent => ({
  type: "failed",
  error: amend(error, { cause: undefined }),
})

const endingOf = ({ id }: Handle, error: AgentError): TurnEvent => {
  const { reason } = error
  if (reason._tag === "Suspended" && reason.turn === id) return { type: "suspended", calls: reason.calls }
  if (reason._tag === "Cancelled") return { type: "cancelled" }
  // A mistake in the agent's setup, or another turn that waits, says nothing about this one. It may be started again.
  const canPass = reason._tag === "Suspended" || reason._tag === "InvalidInput"
  return failedWith(canPass ? amend(error, { isRetryable: true }) : error)
}

/**
 * Gives the event with which the turn came to rest, or undefined if its log must be read again. It fails if a store
 * does, and leaves the turn interrupted.
 */
export const advance = Effect.fnUntraced(function* (
  runtime: Runtime,
  turn: Handle,
  history: History,
  request: Queued,
): Effect.fn.Return<TurnEvent | undefined, AgentError | Displaced> {
  const { agent, log } = runtime
  const identity = { conversation: turn.conversation, turn: turn.id }
  const end = (before: ReadonlyArray<TurnEvent>, ending: TurnEvent): Effect.Effect<TurnEvent | undefined, AgentError> =>
    Effect.map(log.append(turn, history.sequence, Arr.append(before, ending)), (isAdded) =>
      isAdded ? ending : undefined,
    )
  const saved: Saved = history.hasStarted ? yield* savedOf(runtime, turn) : { record: undefined, messages: [] }
  const missed = saved.messages === undefined ? [] : catchUp(history, saved.messages)

  const record = history.isCancelling && saved.record ? yield* agent.cancel(identity) : saved.record
  if (record?.status === "finished") {
    const finish = yield* agent.run(identity)
    const { messages, text } = finish
    return yield* end(messages.length > 0 ? catchUp(history, messages) : catchUpOnText(history, text), finish)
  }
  if (history.isCancelling) return yield* end(missed, { type: "cancelled" })
  if (record === undefined && history.calls.size > 0) {
    const message = `The ${named(turn)} cannot go on, because its conversation was deleted. Start a turn with a new id.`
    return yield* end([], failedWith(invalidInput(message)))
  }

  const makeSetup = runtime.agents.get(request.agent)
  if (makeSetup === undefined) return yield* unknownAgent(runtime, request.agent)
  const opening = [{ type: "started", runner: randomUUID() }, ...missed] as const
  if (!(yield* log.append(turn, history.sequence, opening))) return undefined
  const decisions = record && history.decisionsFor(undecided(record))
  const options = { ...identity, prompt: request.prompt, images: request.images, decisions }
  return yield* run(runtime, turn, history.sequence + opening.length, setUp(makeSetup, turn, request, options))
})

/** The words of an error that is not ours may hold secrets, and events go to any reader. */
const SEE_LOG = "The cause is in the log of the process that ran it."

const setUp = (
  makeSetup: MakeSetup,
  turn: Handle,
  { agent, input }: Queued,
  options: Turn.Options,
): Effect.Effect<Turn.Options, AgentError, Scope.Scope> =>
  Effect.suspend(() => makeSetup({ ...turn, input })).pipe(
    Effect.map((setup): Turn.Options => ({ ...setup, ...options, whenBusy: "wait" })),
    Effect.catchCause((cause) => {
      const [what, error] = [`The agent ${JSON.stringify(agent)} could not be set up.`, Cause.squash(cause)]
      return error instanceof AgentError
        ? Effect.fail(invalidInput(`${what} ${error.message}`))
        : Effect.andThen(Effect.logError(what, cause), Effect.fail(invalidInput(`${what} ${SEE_LOG}`)))
    }),
  )

const run = Effect.fnUntraced(function* (
  { agent, log, batchMs }: Runtime,
  turn: Handle,
  sequence: number,
  options: ReturnType<typeof setUp>,
) {
  const steering = Steering.make()
  const sending = yield* FiberSet.make()
  const cancelled = yield* Deferred.make<undefined>()
  const send = (text: string): Effect.Effect<unknown, AgentError | Displaced> =>
    Effect.flatMap(steering.send(text), (status) => recorder.add([{ type: "steering", text, status }]))
  const obey = (command: Command): Effect.Effect<unknown> => {
    if (command.type === "steer") return FiberSet.run(sending, Effect.ignore(send(command.text)))
    return command.type === "cancelling" ? Deferred.succeed(cancelled, undefined) : Effect.void
  }
  const recorder: Recorder = new Recorder(log, turn, sequence, obey)

  let finish: Finish | undefined
  // `send` reports every message, also one that comes when no Run can take it.
  const isKept = (event: AgentEvent): boolean =>
    event.type === "finish" ? ((finish = event), false) : event.type !== "steering"
  const events = Stream.unwrap(Effect.map(options, (own) => agent.stream({ ...own, steering })))
  const play = Stream.runForEachArray(events, (some) => recorder.add(some.filter(isKept))).pipe(
    Effect.map((): TurnEvent | undefined => finish),
    Effect.catchTag("AgentError", (error) =>
      error.reason._tag === "StoreUnavailable" && error.isRetryable
        ? Effect.fail(error)
        : Effect.succeed(endingOf(turn, error)),
    ),
    // A defect, or a callback that has interrupted itself.
    Effect.catchCauseIf(
      (cause) => !Cause.hasFails(cause),
      (cause) => Effect.as(Effect.logError(`The ${named(turn)} crashed.`, cause), crashed()),
    ),
  )
  // A cancel interrupts the turn here. The next call of `advance` stores it, as it would after a kill.
  const ending = yield* Effect.raceAllFirst([play, Deferred.await(cancelled), recorder.keep(batchMs)])
  yield* FiberSet.awaitEmpty(sending)
  return yield* recorder.close(ending)
}, Effect.scoped)

const crashed = (): TurnEvent => failedWith(ownError({ _tag: "Incomplete" }, `The turn crashed. ${SEE_LOG}`))
