/** The last live list of each account, base URL and team, in memory and in a private file. It holds no token. */
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import type { Endpoint } from "@caretwire/transport/Transport"
import * as Cache from "effect/Cache"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { digest } from "../text/digest.ts"
import { toModels } from "./ids.ts"
import type { Catalog, Row } from "./types.ts"

/** A row of version 1 is a row of version 2 without the optional fields. */
const Stored = Schema.fromJsonString(
  Schema.Struct({ version: Schema.Literals([1, 2]), fetchedAt: Schema.Finite, models: Schema.Array(Schema.Unknown) }),
)
const StoredRow = Schema.Struct({
  id: Schema.NonEmptyString,
  name: Schema.String,
  hasThinking: Schema.Boolean,
  isMaxMode: Schema.Boolean,
  contextLimit: Schema.optional(Schema.Finite),
  maxModeContextLimit: Schema.optional(Schema.Finite),
  supportsImages: Schema.optional(Schema.Boolean),
  supportsMaxMode: Schema.optional(Schema.Boolean),
  variants: Schema.optional(
    Schema.Array(
      Schema.Struct({
        family: Schema.NonEmptyString,
        parameters: Schema.Record(Schema.String, Schema.String),
        isMaxMode: Schema.Boolean,
        isDefault: Schema.Boolean,
      }),
    ),
  ),
})

const toCatalog = (fetchedAt: number, rows: ReadonlyArray<Row>): Catalog => ({
  source: "cache",
  fetchedAt,
  problem: undefined,
  models: toModels(rows),
})

const load = Effect.fnUntraced(function* (path: string) {
  const file = yield* Schema.decodeEffect(Stored)(yield* PrivateFile.attempt(() => readFile(path, "utf8")))
  const rows = file.models.filter(Schema.is(StoredRow))
  return rows.length > 0 ? toCatalog(file.fetchedAt, rows) : undefined
})

interface ModelCache {
  readonly read: (account: string) => Effect.Effect<Catalog | undefined>
  /** Keeps a list that has just come, and gives it back as a live one. */
  readonly write: (account: string, rows: ReadonlyArray<Row>) => Effect.Effect<Catalog>
}

export const makeModelCache = Effect.fnUntraced(function* (
  directory: string | false | undefined,
  { baseUrl, teamId }: Endpoint,
): Effect.fn.Return<ModelCache> {
  const scope = teamId === undefined ? [baseUrl] : [baseUrl, teamId]
  const onFile = <A, E>(account: string, use: (path: string) => Effect.Effect<A, E>): Effect.Effect<A | undefined> => {
    if (directory === false) return Effect.undefined
    const name = `models-${digest(JSON.stringify([account, ...scope])).slice(0, 24)}.json`
    return (directory === undefined ? PrivateFile.userDirectory("cache") : Effect.succeed(directory)).pipe(
      Effect.flatMap((folder) => use(join(folder, name))),
      Effect.orElseSucceed(() => undefined),
    )
  }
  const catalogs = yield* Cache.make({ capacity: 1000, lookup: (account: string) => onFile(account, load) })
  return {
    read: (account) => Cache.get(catalogs, account),
    write: Effect.fnUntraced(function* (account, rows) {
      const fetchedAt = yield* Clock.currentTimeMillis
      const catalog = toCatalog(fetchedAt, rows)
      yield* Cache.set(catalogs, account, catalog)
      yield* onFile(account, (path) => PrivateFile.write(path, JSON.stringify({ version: 2, fetchedAt, models: rows })))
      return { ...catalog, source: "live" as const }
    }),
  }
})
