/** One process of the fleet. From its first line of input to the input's end, it runs turns in shared conversations. */
import { once } from "node:events"
import * as NodeAgent from "caretwire/agent/NodeAgent"
import * as PostgresStores from "caretwire/postgres/PostgresStores"
import * as Effect from "effect/Effect"
import { chance, report, runTurn } from "./killsKit.ts"

export interface Settings {
  readonly baseUrl: string
  readonly url: string
  readonly name: string
  readonly conversations: number
}

const TURNS_AT_ONCE = 8

const { baseUrl, url, name, conversations }: Settings = JSON.parse(process.env["SETTINGS"] ?? "")
let turns = 0

const next = Effect.suspend(() => {
  const prompt = `${name}.${turns++}`
  return runTurn(`c${Math.floor(chance(prompt) * conversations)}`, prompt)
}).pipe(
  Effect.catch((error) =>
    Effect.delay(
      Effect.sync(() => report("failed", error.message)),
      100,
    ),
  ),
)

const work = Effect.gen(function* () {
  report("ready")
  yield* Effect.promise(() => once(process.stdin, "data"))
  const loop = Effect.repeat(next, { until: () => process.stdin.readableEnded })
  yield* Effect.replicateEffect(loop, TURNS_AT_ONCE, { concurrency: "unbounded" })
})
const stores = PostgresStores.layer({ url, leaseTimeout: "3 seconds" })
await Effect.runPromise(Effect.provide(work, NodeAgent.layer({ baseUrl, stores, modelCache: false })))
