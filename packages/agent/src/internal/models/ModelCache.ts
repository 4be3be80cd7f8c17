/** The last live list of each account, base URL and team, in memory and in a private file. It holds no token. */
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import type { Endpoint } from "@caretwire/transport/Transport"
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

export class ModelCache {
  readonly #directory: string | false | undefined
  readonly #scope: ReadonlyArray<string>
  readonly #catalogs = new Map<string, Catalog | undefined>()

  constructor(directory: string | false | undefined, { baseUrl, teamId }: Endpoint) {
    this.#directory = directory
    this.#scope = teamId === undefined ? [baseUrl] : [baseUrl, teamId]
  }

  #onFile<A, E>(account: string, use: (path: string) => Effect.Effect<A, E>): Effect.Effect<A | undefined> {
    const directory = this.#directory
    if (directory === false) return Effect.undefined
    const name = `models-${digest(JSON.stringify([account, ...this.#scope])).slice(0, 24)}.json`
    return (directory === undefined ? PrivateFile.userDirectory("cache") : Effect.succeed(directory)).pipe(
      Effect.flatMap((folder) => use(join(folder, name))),
      Effect.orElseSucceed(() => undefined),
    )
  }

  read(account: string): Effect.Effect<Catalog | undefined> {
    if (this.#catalogs.has(account)) return Effect.succeed(this.#catalogs.get(account))
    const stored = this.#onFile(account, (path) =>
      Effect.flatMap(
        PrivateFile.attempt(() => readFile(path, "utf8")),
        Schema.decodeEffect(Stored),
      ),
    )
    return Effect.map(stored, (file) => {
      const rows = file?.models.filter(Schema.is(StoredRow)) ?? []
      const catalog = file !== undefined && rows.length > 0 ? toCatalog(file.fetchedAt, rows) : undefined
      if (!this.#catalogs.has(account)) this.#catalogs.set(account, catalog)
      return this.#catalogs.get(account)
    })
  }

  /** Keeps a list that has just come, and gives it back as a live one. */
  write(account: string, rows: ReadonlyArray<Row>): Effect.Effect<Catalog> {
    return Effect.flatMap(Clock.currentTimeMillis, (fetchedAt) => {
      const catalog = toCatalog(fetchedAt, rows)
      this.#catalogs.set(account, catalog)
      const text = JSON.stringify({ version: 2, fetchedAt, models: rows })
      return Effect.as(
        this.#onFile(account, (path) => PrivateFile.write(path, text)),
        { ...catalog, source: "live" },
      )
    })
  }
}
