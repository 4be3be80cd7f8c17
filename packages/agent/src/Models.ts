/** Model discovery: live, then cached, then bundled. The service gives no prices or context sizes, so neither do we. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { AgentError } from "./AgentError.ts"
import type { Catalog } from "./Catalog.ts"

/** What {@link Models} does. */
export interface Service {
  /**
   * The account's models. A fresh cache is used unless `refresh` is set. If discovery fails, the cached or bundled list
   * stands in and says why; only missing or refused credentials are an error.
   */
  readonly list: (options?: { readonly refresh?: boolean | undefined }) => Effect.Effect<Catalog, AgentError>
  /** The best list at hand for this account, of any age, without touching the network. */
  readonly known: (account: string) => Effect.Effect<Catalog>
}

/** The model catalog. */
export class Models extends Context.Service<Models, Service>()("caretwire/agent/Models") {}
