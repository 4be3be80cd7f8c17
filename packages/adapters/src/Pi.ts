/**
 * An extension that registers the provider `cursor` in the pi coding agent or its fork Atomic. It imports nothing but
 * types from pi, and it leaves tools, sessions and the stored login to pi.
 */
import type * as NodeAgent from "@caretwire/agent/NodeAgent"
import { type Config, Provider } from "./internal/pi/Provider.ts"

/** What the extension uses of pi's `ExtensionAPI`. */
export interface Host {
  registerProvider(name: string, config: Config): void
  on(event: "session_start", handler: (event: unknown, context: SessionContext) => void): unknown
  on(event: "session_shutdown", handler: () => Promise<void>): unknown
}

interface SessionContext {
  readonly modelRegistry: { getApiKeyForProvider(provider: string): Promise<string | undefined> }
}

const NAME = "cursor"

/**
 * The extension with settings of your own. pi supplies the credentials.
 *
 * ```ts
 * import { createExtension } from "caretwire/pi"
 *
 * export default createExtension({ httpVersion: "http1", defaults: { maxMode: true } })
 * ```
 */
export const createExtension =
  (options: Omit<NodeAgent.Options, "accessToken" | "apiKey" | "credentials" | "stores"> = {}) =>
  (pi: Host): void => {
    const provider = new Provider(options, (config) => pi.registerProvider(NAME, config))
    provider.register()
    pi.on(
      "session_start",
      (_, context) => void provider.discover(() => context.modelRegistry.getApiKeyForProvider(NAME)),
    )
    pi.on("session_shutdown", () => provider.close())
  }

/** The extension, with its settings from the environment. Loading it touches neither the network nor the disk. */
const extension: (pi: Host) => void = createExtension()

export default extension
