/** Model discovery: live, then cached, then bundled. The service gives no prices or context sizes, so neither do we. */
import { fromBinary } from "@bufbuild/protobuf"
import { type AccessToken, Credentials } from "@caretwire/auth/Credentials"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Route from "@caretwire/protocol/shared/Route"
import { Transport } from "@caretwire/transport/Transport"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { AgentError } from "./AgentError.ts"
import { bundled, type Catalog } from "./Catalog.ts"
import { fromAuth, fromTransport } from "./internal/classify.ts"
import { ModelCache } from "./internal/ModelCache.ts"
import type { Row } from "./internal/modelIds.ts"

/** What {@link Models} does. */
export interface Service {
  /**
   * The account's models. A fresh cache is used unless `refresh` is set. If discovery fails, the cached or bundled list
   * stands in and says why; only unusable credentials or settings are an error.
   */
  readonly list: (options?: { readonly refresh?: boolean | undefined }) => Effect.Effect<Catalog, AgentError>
  /** The best list at hand for this account, of any age, without touching the network. */
  readonly known: (account: string) => Effect.Effect<Catalog>
}

/** The model catalog. */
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

const badList = (message: string, cause?: unknown): AgentError =>
  new AgentError({ reason: { _tag: "Protocol" }, message, code: "internal", isRetryable: false, cause })

const readRows = (bytes: Uint8Array): Array<Row> =>
  fromBinary(AgentV1.GetUsableModelsResponseSchema, bytes)
    .models.filter((model) => model.modelId !== "")
    .map((model) => ({
      id: model.modelId,
      name: model.displayName || model.displayNameShort || model.displayModelId || model.aliases[0] || model.modelId,
      hasThinking: model.thinkingDetails !== undefined,
      isMaxMode: model.maxMode ?? false,
    }))

const discover = Effect.fnUntraced(function* (transport: Transport["Service"], { value: token }: AccessToken) {
  const call = {
    path: Route.usableModels,
    message: new Uint8Array(),
    token,
    deadlines: { call: DISCOVERY_DEADLINE },
  } as const
  const bytes = yield* Effect.mapError(transport.unary(call), (error) => fromTransport(error, transport.endpoint))
  const rows = yield* Effect.try({
    try: () => readRows(bytes),
    catch: (cause) => badList("The reply to model discovery is not a list of models.", cause),
  })
  return rows.length > 0 ? rows : yield* badList("The service listed no models.")
})

const make = Effect.fnUntraced(function* ({ cacheDirectory, timeToLive = "1 hour" }: Options) {
  const [transport, credentials] = [yield* Transport, yield* Credentials]
  const cache = new ModelCache(cacheDirectory, transport.endpoint.baseUrl)
  const known: Service["known"] = (account) => Effect.map(cache.read(account), (catalog) => catalog ?? bundled)

  const live = (token: AccessToken): Effect.Effect<Catalog, AgentError> =>
    discover(transport, token).pipe(
      Effect.catchIf(
        (error) => error.reason._tag === "Unauthenticated" && token.source !== "token",
        () => Effect.flatMap(Effect.mapError(credentials.renew(token), fromAuth), (next) => discover(transport, next)),
      ),
      Effect.tap((rows) =>
        Effect.flatMap(offlineId, (id) =>
          id === undefined || id === token.account ? Effect.void : cache.write(id, rows),
        ),
      ),
      Effect.flatMap((rows) => cache.write(token.account, rows)),
    )

  /** These stand in for the account while no token is to be had. */
  const { offlineId = Effect.undefined } = credentials
  let lastAccount: string | undefined
  const standIn = (error: AgentError): Effect.Effect<Catalog, AgentError> =>
    NOT_HIDDEN.has(error.reason._tag)
      ? Effect.fail(error)
      : (lastAccount === undefined ? offlineId : Effect.succeed(lastAccount)).pipe(
          Effect.flatMap((account) => (account === undefined ? Effect.succeed(bundled) : known(account))),
          Effect.map((catalog) => ({ ...catalog, problem: error.message })),
        )

  const list: Service["list"] = (options) =>
    Effect.gen(function* () {
      const token = yield* Effect.mapError(credentials.token, (error) => fromAuth(error, transport.endpoint))
      const cached = yield* known((lastAccount = token.account))
      const age = (yield* Clock.currentTimeMillis) - (cached.fetchedAt ?? -Infinity)
      return !options?.refresh && age >= 0 && age < Duration.toMillis(timeToLive) ? cached : yield* live(token)
    }).pipe(Effect.catch(standIn))
  return Models.of({ list, known })
})

/** The catalog of the given credentials. A cache that cannot be read or written fails no call. */
export const layer = (options: Options = {}): Layer.Layer<Models, never, Transport | Credentials> =>
  Layer.effect(Models, make(options))
