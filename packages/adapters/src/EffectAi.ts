/**
 * A `LanguageModel` for `effect/ai`, on `Steps`. Toolkits and `Chat` run their own tools, as with any provider. There is
 * no embedding model.
 */
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import { Steps } from "@caretwire/agent/Steps"
import type * as Turn from "@caretwire/agent/Turn"
import * as LanguageModel from "effect/ai/LanguageModel"
import * as Model from "effect/ai/Model"
import type * as Response from "effect/ai/Response"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { toAiError } from "./internal/effectAi/errors.ts"
import { toHostCall } from "./internal/effectAi/request.ts"
import { translating } from "@caretwire/agent/shared/HostErrors"
import * as HostStep from "@caretwire/agent/shared/HostStep"
import { inputTokens, outputTokens, usageFacts } from "@caretwire/agent/shared/HostUsage"

const toCall = ({ id, name, args }: ToolCall): Response.ToolCallPartEncoded => ({
  type: "tool-call",
  id,
  name,
  params: args,
})

const toFinish = (end: HostStep.End): Response.FinishPartEncoded => ({
  type: "finish",
  reason: end.reason,
  usage: {
    inputTokens: inputTokens(end),
    outputTokens: outputTokens(end.usage),
  },
  metadata: { cursor: { ...usageFacts(end.usage), notices: end.notices, routedModel: end.routedModel ?? null } },
})

const toStreamPart = (part: HostStep.Part): Response.StreamPartEncoded => {
  if (part.type === "tool-call") return toCall(part)
  if (part.type === "finish") return toFinish(part)
  // `effect/ai` cannot take a block back, so a program is told which one to hide.
  return "isDropped" in part ? { type: part.type, id: part.id, metadata: { cursor: { isDropped: true } } } : part
}

const make = Effect.fnUntraced(function* (settings: Turn.Settings) {
  const steps = yield* Steps
  const read = (options: LanguageModel.ProviderOptions) => translating(() => toHostCall(settings, options))
  return yield* LanguageModel.make({
    // The answer is checked in its JSON form, which is the one that the model was shown.
    codecTransformer: (schema) => LanguageModel.defaultCodecTransformer(Schema.toCodecJson(schema)),
    generateText: (options) =>
      read(options).pipe(
        Effect.flatMap(HostStep.run),
        Effect.map(({ content, end }) => [
          ...content.map((part) => (part.type === "tool-call" ? toCall(part) : part)),
          toFinish(end),
        ]),
        Effect.mapError(toAiError("generateText")),
        Effect.provideService(Steps, steps),
      ),
    streamText: (options) =>
      Stream.unwrap(Effect.map(read(options), HostStep.stream)).pipe(
        Stream.map(toStreamPart),
        Stream.mapError(toAiError("streamText")),
        Stream.provideService(Steps, steps),
      ),
  })
})

/** The language model, with `settings` for each of its calls. `NodeAgent.layer()` provides `Steps`. */
export const layer = (settings: Turn.Settings = {}): Layer.Layer<LanguageModel.LanguageModel, never, Steps> =>
  Layer.effect(LanguageModel.LanguageModel, make(settings))

/**
 * The same as an `effect/ai` Model, which also names its provider and its id.
 *
 * ```ts
 * import { NodeAgent } from "caretwire"
 * import * as Cursor from "caretwire/effect-ai"
 * import { Effect, Layer } from "effect"
 * import { LanguageModel } from "effect/ai"
 *
 * const Model = Cursor.model("composer-2.5").pipe(Layer.provide(NodeAgent.layer()))
 * const greeting = Effect.provide(LanguageModel.generateText({ prompt: "Hello" }), Model)
 * ```
 */
export const model = (
  id: string,
  settings: Omit<Turn.Settings, "model"> = {},
): Model.Model<"cursor", LanguageModel.LanguageModel, Steps> =>
  Model.make("cursor", id, layer({ ...settings, model: id }))
