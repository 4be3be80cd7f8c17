/**
 * Runs turns that do not belong to their reader. A turn goes on when its caller leaves, outlives its process, and can be
 * read, decided, steered and cancelled from any process. `EmbeddedTurns` and `caretwire/cluster` have its two Layers.
 *
 * ```ts
 * import { Turns } from "caretwire"
 * import { Effect } from "effect"
 *
 * const review = Effect.gen(function* () {
 *   const turn = yield* Turns.start({ conversation: "pull-17", id: "job-1", prompt: "Review this change." })
 *   return (yield* Turns.result(turn)).answer
 * })
 * ```
 */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { AgentError } from "./AgentError.ts"
import type { Finish } from "./AgentEvent.ts"
import type { ImagePart } from "./Message.ts"
import type * as Policy from "./Policy.ts"
import type * as Steering from "./Steering.ts"
import type * as Turn from "./Turn.ts"
import type * as TurnEvent from "./TurnEvent.ts"
import type * as TurnEventStore from "./TurnEventStore.ts"
import type * as TurnRecord from "./TurnRecord.ts"

/** Names a turn. It is plain data, so any process can make one. */
export type Handle = TurnEventStore.Handle

/** A turn to start. All of it is stored. */
export interface Request {
  readonly conversation: string
  /** Unique within the conversation, such as the id of a job. Default: a random one. */
  readonly id?: string | undefined
  readonly prompt: string
  readonly images?: ReadonlyArray<ImagePart> | undefined
  /** Which of the Layer's `agents` runs it. Default: `"default"`. */
  readonly agent?: string | undefined
  /** Your own data for an agent that is a function. The model does not see it. */
  readonly input?: Schema.Json | undefined
}

/** How far a turn has come. */
export interface State {
  /** A turn is `queued` until a runner begins it, as while an earlier turn of its conversation has not ended. */
  readonly status: "queued" | TurnRecord.Status
  /** The number of its latest event. */
  readonly sequence: number
  /** The calls that wait for a decision. It is empty unless the turn is suspended. */
  readonly calls: TurnEvent.Suspended["calls"]
}

/** Where to begin reading. */
export interface ReadOptions {
  /** The number of the last event that the reader has. Default: 0, so that it gets them all. */
  readonly after?: number | undefined
}

/** What {@link Turns} does. The functions of this module do the same, and say more. */
export interface Service {
  readonly start: (request: Request) => Effect.Effect<Handle, AgentError>
  readonly status: (turn: Handle) => Effect.Effect<State | undefined, AgentError>
  readonly events: (turn: Handle, options?: ReadOptions) => Stream.Stream<TurnEvent.Stored, AgentError>
  readonly result: (turn: Handle) => Effect.Effect<Finish, AgentError>
  readonly decide: (
    turn: Handle,
    decisions: Readonly<Record<string, Policy.Decision>>,
  ) => Effect.Effect<void, AgentError>
  readonly steer: (turn: Handle, text: string) => Effect.Effect<Steering.Status, AgentError>
  readonly cancel: (turn: Handle) => Effect.Effect<void, AgentError>
}

/** The runner of turns. */
export class Turns extends Context.Service<Turns, Service>()("caretwire/agent/Turns") {}

/** The tools, policy and settings of a turn. They are code and cannot be stored, so a Layer registers them by name. */
export interface Setup<R = never>
  extends Omit<Turn.Settings<R>, "whenBusy">, Turn.Powers<R>, Pick<Turn.Options<R>, "tools"> {}

/** Makes a {@link Setup} each time that a turn begins or resumes. Its scope closes when the turn ends or is suspended. */
export type MakeSetup<R = never> = (
  turn: Handle & Pick<Request, "input">,
) => Effect.Effect<Setup<R>, unknown, R | Scope.Scope>

/** The settings that both Layers take. `R` is the services that the agents' tools and callbacks need. */
export interface Options<R = never> {
  /**
   * The agents that a turn can name. Give every process the same ones. Without an entry for it, `"default"` has only the
   * defaults of the `Agent` Layer.
   */
  readonly agents?: Readonly<Record<string, Setup<R> | MakeSetup<R>>> | undefined
  /** How long a turn's events are kept after it has ended. Its last event stays. Default: 7 days. */
  readonly retention?: Duration.Input | undefined
  /** How long new events are collected before they are stored. Readers get only stored ones. Default: 100 ms. */
  readonly batchInterval?: Duration.Input | undefined
  /** How often a reader or a running turn looks for what other processes have stored. Default: 250 ms. */
  readonly pollInterval?: Duration.Input | undefined
  /** Where events are kept. Default: the `events` of the conversation store. */
  readonly events?: TurnEventStore.Service | undefined
}

/**
 * Stores the turn and returns, without waiting for it to run. Turns of one conversation run one at a time, in order.
 *
 * With an id that is known it starts nothing new, but resumes a turn that failed with a temporary error. With a known id
 * and another prompt it fails.
 */
export const start = (request: Request): Effect.Effect<Handle, AgentError, Turns> =>
  Turns.use((turns) => turns.start(request))

/** How far the turn has come, or undefined if there is no such turn. */
export const status = (turn: Handle): Effect.Effect<State | undefined, AgentError, Turns> =>
  Turns.use((turns) => turns.status(turn))

/**
 * The turn's stored events, and then its new ones. The stream stays open while the turn is suspended, and ends after
 * `finish`, `failed` or `cancelled`. Leaving it does nothing to the turn.
 *
 * ```ts
 * import { Turns } from "caretwire"
 * import { Console, Stream } from "effect"
 *
 * const follow = (turn: Turns.Handle, lastSeen: number) =>
 *   Stream.runForEach(Turns.events(turn, { after: lastSeen }), ({ sequence, event }) => Console.log(sequence, event.type))
 * ```
 */
export const events = (turn: Handle, options?: ReadOptions): Stream.Stream<TurnEvent.Stored, AgentError, Turns> =>
  Stream.unwrap(Turns.useSync((turns) => turns.events(turn, options)))

/** Waits for the turn, and ends as `Agent.run` would: with its `Finish`, or with its error, which may be `Suspended`. */
export const result = (turn: Handle): Effect.Effect<Finish, AgentError, Turns> =>
  Turns.use((turns) => turns.result(turn))

/**
 * Stores decisions for calls that wait, by call id, and resumes the turn. The same decision again does nothing. It fails,
 * and stores nothing, if one of the calls does not wait or was decided the other way.
 *
 * ```ts
 * import { Policy, Turns } from "caretwire"
 *
 * const approve = (turn: Turns.Handle, callId: string) => Turns.decide(turn, { [callId]: Policy.allow })
 * ```
 */
export const decide = (
  turn: Handle,
  decisions: Readonly<Record<string, Policy.Decision>>,
): Effect.Effect<void, AgentError, Turns> => Turns.use((turns) => turns.decide(turn, decisions))

/** Sends text into the turn, and waits until its fate is known. It is undelivered unless the turn is running. */
export const steer = (turn: Handle, text: string): Effect.Effect<Steering.Status, AgentError, Turns> =>
  Turns.use((turns) => turns.steer(turn, text))

/** Ends the turn for good, and waits until its tools have stopped. A turn that has ended stays as it is. */
export const cancel = (turn: Handle): Effect.Effect<void, AgentError, Turns> => Turns.use((turns) => turns.cancel(turn))
