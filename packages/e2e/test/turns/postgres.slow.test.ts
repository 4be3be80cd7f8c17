import { readFileSync } from "node:fs"
import { EmbeddedTurns } from "@caretwire/agent"
import { ClusterTurns } from "@caretwire/cluster"
import { PostgresStores } from "@caretwire/postgres"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { databaseUrl, scratchSchema } from "../../../postgres/test/support.ts"
import { suite } from "./suite.ts"
import { typesOf, world } from "./support.ts"

describe.skipIf(databaseUrl === "").concurrent.each([
  ["the embedded Layer on PostgreSQL", EmbeddedTurns.layer],
  ["the cluster", ClusterTurns.layer],
])("%s", (_, turns) =>
  suite(
    Effect.map(scratchSchema, ({ url }) => ({ store: () => PostgresStores.layer({ url }), turns })),
    { timeout: 60_000 },
  ),
)

it.live.skipIf(databaseUrl === "")("reads the events that version 2 of the schema holds", () =>
  Effect.gen(function* () {
    const { sql, url } = yield* scratchSchema
    for (const file of ["../stores/fixtures/v2-turns/postgres.sql", "fixtures/postgres-v2.sql"])
      for (const statement of readFileSync(new URL(file, import.meta.url), "utf8")
        .trim()
        .split(";\n"))
        yield* sql.unsafe(statement)
    const { boot } = yield* world({ store: () => PostgresStores.layer({ url }), turns: EmbeddedTurns.layer })
    const one = yield* boot({ retention: Infinity })
    const turn = { conversation: "shop", id: "done" }
    expect(typesOf(yield* one.all(turn))).toEqual(["queued", "started", "text", "finish"])
    expect((yield* one.result(turn)).answer).toBe("Hi.")
  }),
)
