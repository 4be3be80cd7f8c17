/**
 * Lists an account's models: live, else from a cache, else from the bundled list. It gives each model's context window,
 * image support and max mode where the service does. The service gives no prices or output limits, so neither do we.
 */
import { type AccessToken, Credentials } from "@caretwire/auth/Credentials"
import { Transport } from "@caretwire/transport/Transport"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { AgentError } from "./AgentError.ts"
import { bundled, type Catalog } from "./Catalog.ts"
import { fromAuth } from "./internal/errors/classify.ts"
import { discover } from "./internal/models/discover.ts"
import { makeModelCache } from "./internal/models/ModelCache.ts"

/** Settings of one listing. */
export interface ListOptions {
  /** If true, the service is asked even if the cache is fresh. */
  readonly refresh?: boolean | undefined
  /** How long the service has to answer. Default: 10 seconds. */
  readonly deadline?: Duration.Input | undefined
}

/** What {@link Models} does. */
export interface Service {
  /**
   * The account's models. A fresh cache is used unless `refresh` is set. If discovery fails, the cached or bundled list
   * stands in and says why; only unusable credentials or settings are an error.
   */
  readonly list: (options?: ListOptions) => Effect.Effect<Catalog, AgentError>
  /** The best list at hand for this account, of any age, without touching the network. */
  readonly known: (account: string) => Effect.Effect<Catalog>
}

/**
 * The model catalog.
 *
 * ```ts
 * import { Models } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * const windows = Effect.gen(function* () {
 *   const catalog = yield* Models.Models.use((service) => service.list())
 *   return catalog.models.map(({ id, contextLimit }) => [id, contextLimit])
 * })
 * ```
 */
export class Models extends Context.Service<Models, Service>()("caretwire/agent/Models") {}

/** Settings of {@link layer}. */
export interface Options {
  /** The folder of the cache, or false to keep it in memory. Default: the user's usual one. */
  readonly cacheDirectory?: string | false | undefined
  /** How long a list counts as fresh. Default: 1 hour. */
  readonly timeToLive?: Duration.Input | undefined
}

const DISCOVERY_DEADLINE = "10 seconds"

/** Faults that the user has to mend, which a list that stands in would hide. */
const NOT_HIDDEN = new Set(["Unauthenticated", "InvalidInput", "StoreDamaged", "StoreUnavailable"])

const make = Effect.fnUntraced(function* ({ cacheDirectory, timeToLive = "1 hour" }: Options) {
  const [transport, credentials] = [yield* Transport, yield* Credentials]
  const cache = yield* makeModelCache(cacheDirectory, transport.endpoint)
  const known: Service["known"] = (account) => Effect.map(cache.read(account), (catalog) => catalog ?? bundled)

  const live = Effect.fnUntraced(function* (token: AccessToken, earlier: Catalog, deadline: Duration.Input) {
    const ask = ({ value }: AccessToken): ReturnType<typeof discover> => discover(transport, value, deadline, earlier)
    const { rows, caveat } = yield* Effect.catchIf(
      ask(token),
      (error) => error.reason._tag === "Unauthenticated" && token.source !== "token",
      () => Effect.flatMap(Effect.mapError(credentials.renew(token), fromAuth), ask),
    )
    const id = yield* credentials.offlineId
    if (id !== undefined && id !== token.account) yield* cache.write(id, rows)
    return { ...(yield* cache.write(token.account, rows)), caveat }
  })

  /** This, or else the offline id, stands in for the account while no token is to be had. */
  let lastAccount: string | undefined
  const standIn = (error: AgentError): Effect.Effect<Catalog, AgentError> =>
    NOT_HIDDEN.has(error.reason._tag)
      ? Effect.fail(error)
      : (lastAccount === undefined ? credentials.offlineId : Effect.succeed(lastAccount)).pipe(
          Effect.flatMap((account) => (account === undefined ? Effect.succeed(bundled) : known(account))),
          Effect.map((catalog) => ({ ...catalog, problem: error.message })),
        )

  const list: Service["list"] = (options) =>
    Effect.gen(function* () {
      const token = yield* Effect.mapError(credentials.token, (error) => fromAuth(error, transport.endpoint))
      const cached = yield* known((lastAccount = token.account))
      const age = (yield* Clock.currentTimeMillis) - (cached.fetchedAt ?? -Infinity)
      const isFresh = !options?.refresh && age >= 0 && age < Duration.toMillis(timeToLive)
      return isFresh ? cached : yield* live(token, cached, options?.deadline ?? DISCOVERY_DEADLINE)
    }).pipe(Effect.catch(standIn))
  return Models.of({ list, known })
})

/** The catalog of the given credentials. A cache that cannot be read or written fails no call. */
export const layer = (options: Options = {}): Layer.Layer<Models, never, Transport | Credentials> =>
  Layer.effect(Models, make(options))
