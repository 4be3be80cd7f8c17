/**
 * The root of the package: all of `caretwire/agent`, `caretwire/auth` and `caretwire/tools`, and the function by which
 * opencode loads it as a provider.
 */
import type * as NodeAgent from "@caretwire/agent/NodeAgent"
import { LAYER_OPTIONS } from "@caretwire/agent/shared/LayerOptions"
import { makeProvider } from "./internal/aiSdk/provider.ts"

export * from "@caretwire/agent/index"
export * from "@caretwire/auth/index"
export * from "@caretwire/tools/index"

/**
 * opencode calls the first `create*` export of a provider's package, with the `options` of its config. In your own code,
 * use `caretwire/ai-sdk`: it has the SDK's types, which this module leaves out so that it needs no optional peer.
 */
export const createOpencodeProvider = ({
  baseURL,
  ...options
}: NodeAgent.Options & { readonly baseURL?: string | undefined } = {}): {
  languageModel(modelId: string): unknown
  close(): Promise<void>
} => {
  // opencode adds options of its own, such as `name`, `fetch` and its timeouts.
  const ours = Object.fromEntries(Object.entries(options).filter(([name]) => name in LAYER_OPTIONS))
  return makeProvider("v3", { ...ours, baseUrl: options.baseUrl ?? baseURL })
}
