/** Runs turns. Each ends in one `Finish` event or one `AgentError`, and leaving its stream early cancels it. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { AgentError } from "./AgentError.ts"
import type { AgentEvent, Finish } from "./AgentEvent.ts"
import type * as Turn from "./Turn.ts"

/** What an {@link Agent} does. */
export interface Service {
  /** The turn's events as they happen. Each run of the stream is a new turn. */
  readonly stream: (options: Turn.Options) => Stream.Stream<AgentEvent, AgentError>
  /** Runs the turn to its end. */
  readonly run: (options: Turn.Options) => Effect.Effect<Finish, AgentError>
}

/** The agent. */
export class Agent extends Context.Service<Agent, Service>()("caretwire/agent/Agent") {}
