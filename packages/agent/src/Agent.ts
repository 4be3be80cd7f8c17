/** Runs turns. Each ends in one `Finish` event or one `AgentError`, and leaving its stream early cancels it. */
import { Credentials } from "@caretwire/auth/Credentials"
import { Transport } from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import type { AgentError } from "./AgentError.ts"
import type { AgentEvent, Finish } from "./AgentEvent.ts"
import * as ConversationStore from "./ConversationStore.ts"
import { withDefaults } from "./internal/driver/plan.ts"
import { runTurn } from "./internal/driver/runTurn.ts"
import * as Models from "./Models.ts"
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

const make = Effect.fnUntraced(function* (defaults: Turn.Settings) {
  const services = {
    transport: yield* Transport,
    credentials: yield* Credentials,
    models: yield* Models.Models,
    store: yield* ConversationStore.ConversationStore,
    isBackground: false,
  }
  const stream: Service["stream"] = (options) => runTurn(services, withDefaults(defaults, options))
  const run: Service["run"] = (options) =>
    Effect.flatMap(Stream.runLast(stream(options)), (last) =>
      Option.isSome(last) && last.value.type === "finish"
        ? Effect.succeed(last.value)
        : Effect.die("A turn ended without its Finish."),
    )
  return Agent.of({ stream, run })
})

/** An agent on the given services, with `defaults` for every turn. */
export const layer = (
  defaults: Turn.Settings = {},
): Layer.Layer<Agent, never, Transport | Credentials | Models.Models | ConversationStore.ConversationStore> =>
  Layer.effect(Agent, make(defaults))
