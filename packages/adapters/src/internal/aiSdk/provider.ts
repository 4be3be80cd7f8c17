/** One provider for versions 3 and 4 of the SDK's model specification. What we return is valid in both. */
import type { Catalog } from "@caretwire/agent/Catalog"
import { Models } from "@caretwire/agent/Models"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as HostStep from "@caretwire/agent/shared/HostStep"
import type * as Turn from "@caretwire/agent/Turn"
import { Bridge } from "../Bridge.ts"
import { asApiCallError, isRetryable } from "./errors.ts"
import { type CallOptions, toHostCall } from "./request.ts"
import { type Result, type StreamResult, toResult, toStreamResult } from "./response.ts"

type Version = "v3" | "v4"

interface LanguageModel<V extends Version> {
  readonly specificationVersion: V
  readonly provider: string
  readonly modelId: string
  readonly supportedUrls: Record<string, Array<RegExp>>
  doGenerate(options: CallOptions): Promise<Result>
  doStream(options: CallOptions): Promise<StreamResult>
}

type ModelFactory<V extends Version> = (modelId: string, settings?: Omit<Turn.Settings, "model">) => LanguageModel<V>

type Provider<V extends Version> = ModelFactory<V> &
  AsyncDisposable & {
    readonly specificationVersion: V
    readonly languageModel: ModelFactory<V>
    embeddingModel(modelId: string): never
    imageModel(modelId: string): never
    models(): Promise<Catalog>
    close(): Promise<void>
  }

const noSuchModel = (modelId: string): never => {
  throw invalidInput(`${modelId} cannot be used like this: the service has only language models.`)
}

export const makeProvider = <V extends Version>(specificationVersion: V, options: NodeAgent.Options): Provider<V> => {
  const bridge = new Bridge(NodeAgent.layer(options))
  const close = (): Promise<void> => bridge.close()

  const languageModel: ModelFactory<V> = (modelId, settings) => {
    const own = { ...settings, model: modelId }
    // The SDK wraps what it has retried in a RetryError, which programs written for version 4 do not expect.
    const keepsRetries = specificationVersion === "v4" && (settings?.retries ?? options.defaults?.retries) !== 0
    const reject = (error: unknown): never => {
      throw keepsRetries && isRetryable(error) ? error : asApiCallError(error)
    }
    return {
      specificationVersion,
      provider: "cursor",
      modelId,
      // The service takes only bytes, so the SDK downloads every file itself.
      supportedUrls: {},
      doGenerate: async (given) => {
        const call = toHostCall(own, given)
        return toResult(call, await bridge.run(HostStep.run(call), given.abortSignal).catch(reject))
      },
      doStream: async (given) => {
        const call = toHostCall(own, given)
        const parts = bridge.iterate(HostStep.stream(call), given.abortSignal)
        return toStreamResult(call, parts, given.abortSignal).catch(reject)
      },
    }
  }

  return Object.assign(languageModel, {
    specificationVersion,
    languageModel,
    embeddingModel: noSuchModel,
    imageModel: noSuchModel,
    models: () => bridge.run(Models.use((models) => models.list())),
    close,
    [Symbol.asyncDispose]: close,
  })
}
