import { ConversationStore, EmbeddedTurns, Policy } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Logger } from "effect"
import { call, say } from "../turn/support.ts"
import { suite } from "./suite.ts"
import { always, failure, typesOf, until, world } from "./support.ts"

const inMemory = (change = (store) => store) =>
  ConversationStore.ConversationStore.useSync((store) => ({
    store: () => Layer.succeed(ConversationStore.ConversationStore, change(store)),
    turns: EmbeddedTurns.layer,
  })).pipe(Effect.provide(ConversationStore.layerMemory()))

describe.concurrent("the embedded Layer in memory", () => {
  suite(inMemory())

  const request = { conversation: "c", id: "job", prompt: "go" }
  const calling = (tool, layers = inMemory()) =>
    Effect.flatMap(layers, (own) => world(own, [always("go", call("a", tool), say("Done."))]))

  it.live("leaves an interrupted turn alone without `resume`, until it is started again", () =>
    Effect.gen(function* () {
      const { boot, blocked } = yield* calling("block")
      const one = yield* boot()
      const turn = yield* one.start(request)
      yield* blocked
      const two = yield* boot({ resume: false })
      const reader = yield* Effect.forkChild(two.result(turn))
      yield* one.stop
      yield* two.upTo(turn, "started")
      expect(yield* two.statusOf(turn)).toBe("interrupted")
      expect(yield* two.steer(turn, "left")).toBe("undelivered")
      yield* two.start(request)
      expect((yield* Fiber.join(reader)).text).toBe("Done.")
    }),
  )

  it.live("takes over a turn that its reader waits for, when the other process dies", () =>
    Effect.gen(function* () {
      const { boot, blocked, ran } = yield* calling("block")
      const [one, two] = [yield* boot(), yield* boot()]
      const turn = yield* one.start(request)
      const reader = yield* Effect.forkChild(two.result(turn))
      yield* blocked
      yield* one.kill
      expect([(yield* Fiber.join(reader)).text, ran]).toEqual(["Done.", ["a"]])
    }),
  )

  it.live("takes over the turn before the one that its reader waits for", () =>
    Effect.gen(function* () {
      const steps = [call("a", "pay"), { type: "await" }, call("b", "block")]
      const { boot, blocked, unblock } = yield* world(yield* inMemory(), [always("go", ...steps, say("Done."))])
      const [one, two] = [yield* boot(), yield* boot()]
      const first = yield* one.start(request)
      yield* one.upTo(first, "suspended")
      const next = yield* one.start({ conversation: "c", id: "next", prompt: "Thanks" })
      const reader = yield* Effect.forkChild(two.result(next))
      // By now the reader has found that nothing can run.
      yield* Effect.replicateEffect(two.upTo(next, "queued"), 10)
      yield* one.decide(first, { a: Policy.allow })
      yield* blocked
      yield* one.kill
      yield* unblock
      expect((yield* Fiber.join(reader)).turn).toBe("next")
    }),
  )

  it.live("keeps a turn whose agent this process lacks, for one that has it", () =>
    Effect.gen(function* () {
      const { boot, blocked, tools } = yield* calling("block")
      const agents = { special: { tools } }
      const one = yield* boot({ agents })
      const turn = yield* one.start({ ...request, agent: "special" })
      yield* blocked
      yield* one.stop
      const logged = []
      yield* Effect.provide(boot(), Logger.layer([Logger.make(({ message }) => logged.push(message))]))
      expect(
        yield* until(
          Effect.sync(() => logged.join()),
          Boolean,
        ),
      ).toContain('No agent is registered as "special"')
      expect((yield* (yield* boot({ agents })).result(turn)).text).toBe("Done.")
    }),
  )

  it.live("follows a turn that was approved without Turns", () =>
    Effect.gen(function* () {
      const { boot, ran, tools } = yield* calling("pay")
      const one = yield* boot()
      const turn = yield* one.start(request)
      yield* one.upTo(turn, "suspended")
      yield* one.agent.run({ conversation: "c", turn: "job", tools, decisions: { a: Policy.allow } })
      expect(yield* one.statusOf(turn)).toBe("finished")
      expect([(yield* one.result(turn)).text, ran]).toEqual(["Done.", ["a"]])
      expect(typesOf(yield* one.all(turn)).slice(-4)).toEqual(["suspended", "tool-result", "text", "finish"])
    }),
  )

  it.live("runs on a store that keeps no events, if it is given some", () =>
    Effect.gen(function* () {
      const { boot, ran } = yield* calling(
        "pay",
        inMemory((store) => ({ ...store, events: undefined })),
      )
      expect(yield* failure(boot())).toMatch(/^InvalidInput.*keeps no events/)
      const { events } = yield* Effect.provide(ConversationStore.ConversationStore, ConversationStore.layerMemory())
      const one = yield* boot({ events })
      const turn = yield* one.start(request)
      yield* one.upTo(turn, "suspended")
      yield* one.store.remove("c")
      yield* one.decide(turn, { a: Policy.allow })
      expect([yield* failure(one.result(turn)), ran]).toEqual([expect.stringContaining("was deleted"), []])
    }),
  )
})
