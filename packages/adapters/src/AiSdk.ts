/** A provider for the AI SDK (`ai` 7), on `Steps`. It uses only the SDK's types, and fails with `AgentError`. */
import type { LanguageModelV4, ProviderV4 } from "@ai-sdk/provider"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import type * as Turn from "@caretwire/agent/Turn"
import { toHostCall } from "./internal/aiSdk/request.ts"
import { toResult, toStreamResult } from "./internal/aiSdk/response.ts"
import { Bridge } from "./internal/Bridge.ts"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as HostStep from "@caretwire/agent/shared/HostStep"

export { AgentError } from "@caretwire/agent/AgentError"

/** Call it with a model's id, and any settings for that model's calls. */
export interface CursorProvider extends ProviderV4, AsyncDisposable {
  (modelId: string, settings?: Omit<Turn.Settings, "model">): LanguageModelV4
  languageModel(modelId: string, settings?: Omit<Turn.Settings, "model">): LanguageModelV4
  /** Cancels running and parked turns and closes the connections. A program also exits without it. */
  close(): Promise<void>
}

const noSuchModel = (modelId: string): never => {
  throw invalidInput(`${modelId} cannot be used like this: the service has only language models.`)
}

/** What `options` leave open is read from the environment, at the first call. */
export const createCursor = (options: NodeAgent.Options = {}): CursorProvider => {
  const bridge = new Bridge(NodeAgent.layer(options))
  const close = (): Promise<void> => bridge.close()

  const languageModel: CursorProvider["languageModel"] = (modelId, settings) => {
    const own = { ...settings, model: modelId }
    return {
      specificationVersion: "v4",
      provider: "cursor",
      modelId,
      // The service takes only bytes, so the SDK downloads every file itself.
      supportedUrls: {},
      doGenerate: async (given) => {
        const call = toHostCall(own, given)
        return toResult(call, await bridge.run(HostStep.run(call), given.abortSignal))
      },
      doStream: async (given) => {
        const call = toHostCall(own, given)
        return toStreamResult(call, bridge.iterate(HostStep.stream(call), given.abortSignal), given.abortSignal)
      },
    }
  }

  return Object.assign(languageModel, {
    specificationVersion: "v4" as const,
    languageModel,
    embeddingModel: noSuchModel,
    imageModel: noSuchModel,
    close,
    [Symbol.asyncDispose]: close,
  })
}
