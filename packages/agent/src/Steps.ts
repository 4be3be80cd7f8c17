/**
 * Turns for hosts that run tools themselves: they send the whole history on each call, and return tool results in the
 * next. Between two calls the Run stream stays parked. That is only a cache: without it, the turn resumes from the history.
 */
import { Credentials } from "@caretwire/auth/Credentials"
import { Transport } from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Stream from "effect/Stream"
import type { AgentError } from "./AgentError.ts"
import type { Notice, Retry, Text, Thinking, ToolCall, Usage } from "./AgentEvent.ts"
import * as ConversationStore from "./ConversationStore.ts"
import { makeSteps } from "./internal/steps/makeSteps.ts"
import type { Message } from "./Message.ts"
import { Models } from "./Models.ts"
import type { Definition } from "./Tool.ts"
import type * as Turn from "./Turn.ts"

/** One call from a host. Its `turn` deadline bounds this step alone. */
export interface Request extends Turn.Settings {
  /** The whole history, ending in the user's message or in tool results. */
  readonly messages: ReadonlyArray<Message>
  readonly tools?: ReadonlyArray<Definition> | undefined
  /** The host's id for the chat. It only tells apart chats that are otherwise alike. */
  readonly chatId?: string | undefined
}

/** The end of a step. */
export interface Finish {
  readonly type: "finish"
  /** After `"tool-calls"`, send the history again with this step's output and a result for each of its calls. */
  readonly reason: "stop" | "tool-calls"
  /** This step's share, so that steps add up. The service bills only at the end of a turn, so the last has most of it. */
  readonly usage: Usage
}

/** Any event of a step. Its calls come together, just before its {@link Finish}. */
export type Event = Text | Thinking | ToolCall | Notice | Retry | Finish

/** What {@link Steps} does. */
export interface Service {
  /** Ends in one `Finish` or one error. Leaving before that cancels the turn, and sending the step again is safe. */
  readonly stream: (request: Request) => Stream.Stream<Event, AgentError>
}

/** Step-wise turns. */
export class Steps extends Context.Service<Steps, Service>()("caretwire/agent/Steps") {}

/** Settings of {@link layer}. */
export interface Options {
  /** For every step. Its `system` goes in front of a step's own. */
  readonly defaults?: Turn.Settings | undefined
  /** How long a stream stays parked, and a step's outcome remembered. Default: 5 minutes. */
  readonly parkTimeout?: Duration.Input | undefined
  /** Past this many parked streams, the oldest is cancelled. Default: 256. */
  readonly maxParked?: number | undefined
  /** Nothing marks the end of a batch of calls, so it ends after this much quiet. Default: 50 ms. */
  readonly batchWindow?: Duration.Input | undefined
}

/** Parked streams never keep the process alive, and closing the Layer cancels them. Nothing is written to disk. */
export const layer = (options: Options = {}): Layer.Layer<Steps, never, Transport | Credentials | Models> =>
  Layer.effect(
    Steps,
    Effect.gen(function* () {
      const services = {
        transport: yield* Transport,
        credentials: yield* Credentials,
        models: yield* Models,
        store: yield* ConversationStore.ConversationStore,
        isBackground: true,
      }
      return yield* makeSteps(services, options)
    }),
  ).pipe(Layer.provide(Layer.fresh(ConversationStore.layerMemory())))
