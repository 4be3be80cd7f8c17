/**
 * Turns for hosts that run tools themselves: they send the whole history on each call, and return tool results in the
 * next. Between two calls the Run stream stays parked. That is only a cache: without it, the turn resumes from the history.
 *
 * `Steps` runs no tool and stores nothing on disk. Workspaces, policies, steering and automatic compaction belong to
 * `Agent`, because a host has its own.
 */
import { Credentials } from "@caretwire/auth/Credentials"
import { Transport } from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { makeSteps } from "./internal/steps/makeSteps.ts"
import type { Options, Service } from "./internal/steps/types.ts"
import { Models } from "./Models.ts"

export type { Event, Finish, JsonFormat, Options, Request, Service, ToolChoice } from "./internal/steps/types.ts"

/**
 * Step-wise turns.
 *
 * ```ts
 * import { Message, NodeAgent, Steps } from "caretwire"
 * import { Effect, Stream } from "effect"
 *
 * const firstCalls = Effect.gen(function* () {
 *   const steps = yield* Steps.Steps
 *   const request = { messages: [Message.user("What time is it?")], tools: [{ name: "clock" }] }
 *   const events = yield* Stream.runCollect(steps.stream(request))
 *   return events.filter((event) => event.type === "tool-call")
 * }).pipe(Effect.provide(NodeAgent.layer()))
 * ```
 */
export class Steps extends Context.Service<Steps, Service>()("caretwire/agent/Steps") {}

/** Parked streams never keep the process alive, and closing the Layer cancels them. Nothing is written to disk. */
export const layer = (options: Options = {}): Layer.Layer<Steps, never, Transport | Credentials | Models> =>
  Layer.effect(
    Steps,
    Effect.gen(function* () {
      const services = {
        transport: yield* Transport,
        credentials: yield* Credentials,
        models: yield* Models,
      }
      return yield* makeSteps(services, options)
    }),
  )
