/**
 * A provider for the AI SDK, on `Steps`. It has language models only, and it imports nothing but types from the SDK. Its
 * failures are `AgentError`s, which the SDK also takes for its own `APICallError`.
 */
import type { LanguageModelV3, LanguageModelV4, ProviderV3, ProviderV4 } from "@ai-sdk/provider"
import type { Catalog } from "@caretwire/agent/Catalog"
import type * as NodeAgent from "@caretwire/agent/NodeAgent"
import type * as Turn from "@caretwire/agent/Turn"
import { makeProvider } from "./internal/aiSdk/provider.ts"

export { AgentError } from "@caretwire/agent/AgentError"

/** The provider for `ai` 7. Call it with a model's id, and any settings for that model's calls. */
export interface CursorProvider extends ProviderV4, AsyncDisposable {
  (modelId: string, settings?: Omit<Turn.Settings, "model">): LanguageModelV4
  languageModel(modelId: string, settings?: Omit<Turn.Settings, "model">): LanguageModelV4
  /** The account's models, with their context size, image support and max mode where the service gives them. */
  models(): Promise<Catalog>
  /** Cancels running and parked turns and closes the connections. A program also exits without it. */
  close(): Promise<void>
}

/** The provider for `ai` 6, which `ai` 7 accepts too. */
export interface CursorProviderV3 extends ProviderV3, AsyncDisposable {
  (modelId: string, settings?: Omit<Turn.Settings, "model">): LanguageModelV3
  languageModel(modelId: string, settings?: Omit<Turn.Settings, "model">): LanguageModelV3
  /** The account's models, with their context size, image support and max mode where the service gives them. */
  models(): Promise<Catalog>
  /** Cancels running and parked turns and closes the connections. A program also exits without it. */
  close(): Promise<void>
}

/**
 * Makes the provider for `ai` 7. What `options` leave open is read from the environment, at the first call.
 *
 * ```ts
 * import { generateText } from "ai"
 * import { createCursor } from "caretwire/ai-sdk"
 *
 * const cursor = createCursor()
 * const { text } = await generateText({ model: cursor("composer-2.5"), prompt: "Hello" })
 * console.log(text)
 * ```
 */
export const createCursor = (options: NodeAgent.Options = {}): CursorProvider => makeProvider("v4", options)

/** Makes the provider for `ai` 6. It takes the same options as {@link createCursor}. */
export const createCursorV3 = (options: NodeAgent.Options = {}): CursorProviderV3 => makeProvider("v3", options)
