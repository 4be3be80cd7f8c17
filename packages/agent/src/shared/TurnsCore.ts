/**
 * All of `Turns` but for who runs a conversation's turns, which each Layer decides.
 *
 * A turn's log of events is its one truth. A start, a decision, a steering message and a cancel are events that any
 * process adds, by compare-and-append. A runner adds `started`, which shuts out any runner before it.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { Agent } from "../Agent.ts"
import type { AgentError } from "../AgentError.ts"
import { ConversationStore } from "../ConversationStore.ts"
import { invalidInput } from "../internal/errors/own.ts"
import * as commands from "../internal/runner/commands.ts"
import { drain } from "../internal/runner/drain.ts"
import { EventLog } from "../internal/runner/EventLog.ts"
import * as reading from "../internal/runner/reading.ts"
import { DEFAULT_AGENT, type MakeSetup, OPTIONS, type Runtime } from "../internal/runner/Runtime.ts"
import type * as TurnEventStore from "../TurnEventStore.ts"
import type * as Turns from "../Turns.ts"
import { translating } from "./HostErrors.ts"
import type { Names } from "./Nearest.ts"
import * as Table from "./OptionTable.ts"
import { checkName } from "./StoreKit.ts"
import { builtIn, defaults, turn as turnTable } from "./TurnOptions.ts"

export type { Dispatch } from "../internal/runner/reading.ts"
export { OPTIONS }

export interface Core {
  readonly events: TurnEventStore.Service
  /**
   * Runs the conversation's open turns in order, until none can run. Run one at a time for each conversation. It is
   * safe to repeat, and interrupting it cancels nothing. It waits out a store's outage, and fails only for good.
   */
  readonly drain: (conversation: string) => Effect.Effect<void, AgentError>
  readonly service: (dispatch: reading.Dispatch) => Turns.Service
}

const PRUNE_EVERY_MS = 3_600_000
const SETUP = { ...defaults, tools: turnTable.tools }
const READ = { after: Table.row(Table.whole(0), 0) } satisfies Names<Turns.ReadOptions>

/** Gives the handle without whatever else its object holds. */
const check = (turn: Turns.Handle): Effect.Effect<Turns.Handle, AgentError> => {
  if (!Predicate.isObject(turn) || typeof turn.conversation !== "string" || typeof turn.id !== "string")
    return Effect.fail(invalidInput("A turn is named by { conversation, id }, which Turns.start gives."))
  const { conversation, id } = turn
  return Effect.as(Effect.andThen(checkName(conversation), checkName(id, "A turn's id")), { conversation, id })
}

/** A mistake in fixed settings fails the Layer, and not a turn days later. */
const register = (name: string, given: Turns.Setup | Turns.MakeSetup): [string, MakeSetup] => {
  if (Predicate.isFunction(given)) return [name, given as Turns.MakeSetup]
  Table.resolve(SETUP, builtIn, given, `agents.${name}.`)
  return [name, () => Effect.succeed(given)]
}

/** Also prunes old events, until the scope closes. */
export const make = Effect.fnUntraced(function* <R>(
  given: Turns.Options<R>,
): Effect.fn.Return<Core, AgentError, Agent | ConversationStore | Scope.Scope | R> {
  const options = yield* translating(() => Table.resolve(OPTIONS, Table.fallbacksOf(OPTIONS), given))
  const store = yield* ConversationStore
  const events = options.events ?? store.events
  if (events === undefined)
    return yield* invalidInput(
      "This ConversationStore keeps no events. Give it `events`, or give them to the Turns Layer.",
    )
  const agents = Object.entries({ [DEFAULT_AGENT]: {}, ...options.agents })
  const runtime: Runtime = {
    agent: yield* Agent,
    store,
    log: new EventLog(events, options.pollInterval),
    batchMs: options.batchInterval,
    agents: new Map(yield* translating(() => agents.map(([name, setup]) => register(name, setup)))),
  }
  // The agents' tools and callbacks find their services here, whoever has started the turn.
  const context = yield* Effect.context<R>()

  if (Number.isFinite(options.retention))
    yield* Effect.flatMap(Clock.currentTimeMillis, (now) => events.prune(now - options.retention)).pipe(
      Effect.catch(({ message }) => Effect.logWarning(`Old events were not pruned. ${message}`)),
      Effect.repeat(Schedule.spaced(Math.min(options.retention, PRUNE_EVERY_MS))),
      Effect.forkScoped,
    )

  return {
    events,
    drain: (conversation) => Effect.provideContext(drain(runtime, conversation), context),
    service: (dispatch) => {
      const client = { ...runtime, ...dispatch }
      return {
        start: (request) => commands.start(client, request, check),
        decide: (turn, decisions) => Effect.flatMap(check(turn), (own) => commands.decide(client, own, decisions)),
        steer: (turn, text) => Effect.flatMap(check(turn), (own) => commands.steer(client, own, text)),
        cancel: (turn) => Effect.flatMap(check(turn), (own) => commands.cancel(client, own)),
        status: (turn) => Effect.flatMap(check(turn), (own) => reading.status(client, own)),
        result: (turn) => Effect.flatMap(check(turn), (own) => reading.result(client, own)),
        events: (turn, read = {}) =>
          Stream.unwrap(
            Effect.zipWith(
              check(turn),
              translating(() => Table.resolve(READ, Table.fallbacksOf(READ), read)),
              (own, { after }) => reading.events(client, own, after),
            ),
          ),
      }
    },
  }
})
