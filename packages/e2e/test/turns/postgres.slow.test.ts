import { EmbeddedTurns } from "@caretwire/agent"
import { ClusterTurns } from "@caretwire/cluster"
import { PostgresStores } from "@caretwire/postgres"
import { describe } from "@effect/vitest"
import { Effect } from "effect"
import { databaseUrl, scratchSchema } from "../../../postgres/test/support.ts"
import { suite } from "./suite.ts"

describe.skipIf(databaseUrl === "").concurrent.each([
  ["the embedded Layer on PostgreSQL", EmbeddedTurns.layer],
  ["the cluster", ClusterTurns.layer],
])("%s", (_, turns) =>
  suite(
    Effect.map(scratchSchema, ({ url }) => ({ store: () => PostgresStores.layer({ url }), turns })),
    { timeout: 60_000 },
  ),
)
