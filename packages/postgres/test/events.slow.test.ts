import { ConversationStore } from "@caretwire/agent"
import { PostgresStores } from "@caretwire/postgres"
import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Layer, Stream } from "effect"
import { databaseUrl, scratchSchema } from "./support.ts"

const turn = { conversation: "c", id: "job" }

const open = Effect.gen(function* () {
  const { url } = yield* scratchSchema
  const { events } = Context.get(yield* Layer.build(PostgresStores.layer({ url })), ConversationStore.ConversationStore)
  const add = (id: string, after: number, lines, state = "runnable", at = 0) =>
    events.append({ ...turn, id }, { after, events: lines, state, at })
  const read = (after: number) => Stream.runCollect(events.read(turn, after))
  return { events, add, read }
})

describe.skipIf(databaseUrl === "")("stored events", () => {
  it.live("adds one of the batches that race for a number, even if they are equal", () =>
    Effect.gen(function* () {
      const { add, read } = yield* open
      for (const after of [0, 2]) {
        const added = yield* Effect.replicateEffect(add("job", after, ['"a"', '"é"']), 6, { concurrency: 6 })
        expect(added.filter(Boolean)).toHaveLength(1)
      }
      expect([yield* add("job", 5, ["1"]), yield* add("none", 1, ["1"])]).toEqual([false, false])
      expect(yield* read(2)).toEqual([
        { sequence: 3, json: '"a"' },
        { sequence: 4, json: '"é"' },
      ])
    }),
  )

  it.live("reads more rows than a page holds, and an event that is larger than the driver takes", () =>
    Effect.gen(function* () {
      const { events, add, read } = yield* open
      const large = `"${"€".repeat(6_000_000)}"`
      for (let after = 0; after < 1020; after += 2) yield* add("job", after, [`${after + 1}`, `${after + 2}`])
      yield* add("job", 1020, [large])
      expect((yield* events.last(turn))?.json === large).toBe(true)
      yield* add("job", 1021, ["1022"])
      const areRight = (yield* read(1)).map(
        ({ sequence, json }, index) => sequence === index + 2 && [`${sequence}`, large].includes(json),
      )
      expect(areRight).toEqual(Array(1021).fill(true))
    }),
  )

  it.live("lists open turns in order, and prunes all but the last event of those that ended in time", () =>
    Effect.gen(function* () {
      const { events, add, read } = yield* open
      yield* add("job", 0, ["1", "2", "3"], "ended", 10)
      yield* add("second", 0, ["1"], "waiting")
      yield* add("first", 0, ["1"])
      expect([yield* events.open("c"), yield* events.conversations]).toEqual([["second", "first"], []])
      yield* events.prune(10)
      expect(yield* read(0)).toHaveLength(3)
      yield* events.prune(11)
      expect(yield* read(0)).toEqual([{ sequence: 3, json: "3" }])
      yield* add("job", 3, ["4"])
      yield* add("second", 1, ["2"])
      expect([yield* events.open("c"), yield* events.conversations]).toEqual([["second", "first", "job"], ["c"]])
    }),
  )
})
