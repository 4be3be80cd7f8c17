/** What every Layer of `Turns` must do. It runs on the live clock, because a cluster has to. */
import { AgentError, Policy, TurnEvent } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Logger, Stream } from "effect"
import { call, fail, say } from "../turn/support.ts"
import { always, failure, textOf, typesOf, until, world } from "./support.ts"

const job = (prompt, id = "job") => ({ conversation: "c", id, prompt })
const numbered = (events, from = 1) =>
  expect(events.map(({ sequence }) => sequence)).toEqual(events.map((_, i) => from + i))
const thenSay = (when, ...steps) => always(when, ...steps, say("Done."))

/** `prepare` makes empty storage, and gives the `layers` of {@link world}. */
export const suite = (prepare, { timeout = 20_000 } = {}) => {
  const test = (name, replies, body) =>
    it.live(
      name,
      () =>
        Effect.flatMap(
          Effect.flatMap(prepare, (layers) => world(layers, replies)),
          Effect.fnUntraced(body),
        ),
      timeout,
    )

  test(
    "numbers a turn's events, and gives a reader that comes back the rest",
    [always("go", say("One. "), call("a"), say("Two."))],
    function* ({ boot }) {
      const one = yield* boot()
      const turn = yield* one.start(job("go"))
      expect(turn).toEqual({ conversation: "c", id: "job" })
      const events = yield* one.all(turn)
      numbered(events)
      expect(typesOf(events)).toEqual(["queued", "started", "text", "tool-call", "tool-result", "text", "finish"])
      expect(yield* one.result(turn)).toMatchObject({ text: "One. Two.", answer: "Two.", turn: "job" })
      expect(yield* one.status(turn)).toEqual({ status: "finished", sequence: events.length, calls: [] })

      const two = yield* boot()
      for (let after = 0; after <= events.length; after++)
        expect(yield* two.all(turn, after)).toEqual(events.slice(after))
      expect(yield* failure(two.all(turn, events.length + 1))).toMatch(/^InvalidInput.*has no event/)
    },
  )

  test(
    "makes one turn of two starts, and refuses another prompt",
    [thenSay("go", call("a"))],
    function* ({ boot, ran, runs }) {
      const [one, two] = [yield* boot(), yield* boot()]
      const [turn] = yield* Effect.all([one.start(job("go")), two.start(job("go")), one.start(job("go"))], {
        concurrency: 3,
      })
      yield* two.result(turn)
      yield* two.start(job("go"))
      expect(typesOf(yield* one.all(turn))).toEqual(["queued", "started", "tool-call", "tool-result", "text", "finish"])
      expect([ran, runs().length]).toEqual([["a"], 1])
      expect(yield* failure(one.start(job("stay")))).toMatch(/^InvalidInput.*another prompt/)
    },
  )

  test(
    "keeps queued turns in order across a restart, and cancels one without running it",
    [thenSay("first", call("a", "pay"))],
    function* ({ boot, runs }) {
      const one = yield* boot()
      const turns = yield* Effect.forEach(["first", "second", "third", "fourth"], (name) => one.start(job(name, name)))
      yield* one.upTo(turns[0], "suspended")
      yield* one.cancel(turns[2])
      expect(yield* Effect.forEach(turns, one.statusOf)).toEqual(["suspended", "queued", "cancelled", "queued"])
      yield* one.kill

      const two = yield* boot()
      yield* two.decide(turns[0], { a: Policy.allow })
      yield* two.result(turns[3])
      expect([...(yield* two.store.read("c")).turns.keys()]).toEqual(["first", "second", "fourth"])
      expect(runs()).toHaveLength(4)
    },
  )

  test(
    "runs an approved call once, whoever decides and however often",
    [thenSay("go", call("a", "pay", { sum: 5 }))],
    function* ({ boot, ran }) {
      const one = yield* boot()
      const turn = yield* one.start(job("go"))
      const { reason } = yield* Effect.flip(one.result(turn))
      expect(reason).toMatchObject({ _tag: "Suspended", calls: [{ id: "a", name: "pay", args: { sum: 5 } }] })
      yield* one.stop

      const [two, three] = [yield* boot(), yield* boot()]
      expect(yield* two.status(turn)).toMatchObject({ status: "suspended", calls: reason.calls })
      expect(yield* failure(two.decide(turn, { a: Policy.allow, b: Policy.allow }))).toMatch(
        /"b" does not wait.*These do: a\./,
      )
      expect(yield* failure(two.decide(turn, { a: Policy.suspend }))).toMatch(/^InvalidInput/)
      expect(ran).toEqual([])
      const reader = yield* Effect.forkChild(three.all(turn))
      yield* Effect.forEach([two, three, two], (process) => process.decide(turn, { a: Policy.allow }), {
        concurrency: 3,
      })
      expect((yield* two.result(turn)).answer).toBe("Done.")
      yield* three.decide(turn, { a: Policy.allow })
      expect(yield* failure(three.decide(turn, { a: Policy.decline() }))).toMatch(/already allowed/)
      expect(ran).toEqual(["a"])
      expect(typesOf(yield* Fiber.join(reader)).join(" ")).toBe(
        "queued started tool-call suspended decided started tool-result text finish",
      )
    },
  )

  test(
    "takes decisions one at a time, also before the turn has been suspended",
    [thenSay("go", call("a", "pay"), call("b", "pay"), call("c", "block"))],
    function* ({ boot, ran, unblock }) {
      const one = yield* boot()
      const turn = yield* one.start(job("go"))
      yield* one.upTo(turn, "tool-call")
      const early = yield* Effect.forkChild(one.decide(turn, { a: Policy.allow }))
      yield* unblock
      yield* Fiber.join(early)
      yield* one.decide(turn, { b: Policy.decline("Too dear.") })
      expect(JSON.stringify((yield* one.result(turn)).messages)).toContain("Too dear.")
      expect(ran.toSorted()).toEqual(["a", "c"])
    },
  )

  test(
    "does not lose a decision whose process dies before it acts on it",
    [thenSay("go", call("a", "pay"))],
    function* ({ boot, ran }) {
      let isStuck = false
      const wrap = (events) => ({
        append: (turn, batch) =>
          isStuck && batch.events[0].includes('"started"') ? Effect.never : events.append(turn, batch),
      })
      const one = yield* boot({ wrap })
      const turn = yield* one.start(job("go"))
      yield* one.upTo(turn, "suspended")
      isStuck = true
      yield* one.decide(turn, { a: Policy.allow })
      yield* one.kill
      expect(ran).toEqual([])
      yield* (yield* boot()).result(turn)
      expect(ran).toEqual(["a"])
    },
  )

  test(
    "interrupts a turn when its Layer closes, and goes on with it in the next",
    [thenSay("go", call("a"), { type: "await" }, call("b", "block"))],
    function* ({ boot, blocked, ran, stopped }) {
      const one = yield* boot()
      const turn = yield* one.start(job("go"))
      yield* blocked
      expect(yield* one.statusOf(turn)).toBe("running")
      yield* one.stop
      expect(stopped).toEqual(["b"])

      const two = yield* boot()
      // Nobody reads the turn, so it is the start of the Layer that picks it up.
      yield* until(two.statusOf(turn), (status) => status === "finished")
      const events = yield* two.all(turn)
      numbered(events)
      expect(ran).toEqual(["a", "b"])
      expect(
        events.flatMap(({ event }) => (event.type.startsWith("tool") ? [`${event.type} ${event.id}`] : [])),
      ).toEqual(["tool-call a", "tool-result a", "tool-call b", "tool-result b"])
    },
  )

  for (const how of ["kill", "stop"])
    test(
      `leaves a reader with the result's text after a ${how} in mid-sentence`,
      [{ steps: [say("Kept. "), call("a"), say("Lost"), { type: "stall" }] }, { steps: [call("a"), say("Anew.")] }],
      function* ({ boot, ran }) {
        const one = yield* boot()
        const turn = yield* one.start(job("go"))
        const seen = yield* Stream.runCollect(Stream.takeUntil(one.events(turn), ({ event }) => event.text === "Lost"))
        yield* one[how]

        const two = yield* boot()
        const events = [...seen, ...(yield* two.all(turn, seen.length))]
        expect(events).toEqual(yield* two.all(turn))
        expect(textOf(events)).toBe((yield* two.result(turn)).text)
        if (how === "kill") expect(textOf(events)).toBe("Kept. Anew.")
        expect(ran).toEqual(["a"])
      },
    )

  test(
    "gives the ending after a kill between the last save and the last batch",
    [always("go", say("One. "), call("a"), say("Two."))],
    function* ({ boot, runs }) {
      const reached = yield* Deferred.make()
      const wrap = (events) => ({
        append: (turn, batch) =>
          batch.state === "ended"
            ? Effect.andThen(Deferred.succeed(reached, undefined), Effect.never)
            : events.append(turn, batch),
      })
      const one = yield* boot({ wrap, batchInterval: "1 hour" })
      const turn = yield* one.start(job("go"))
      yield* Deferred.await(reached)
      yield* one.kill
      const events = yield* (yield* boot()).all(turn)
      expect(typesOf(events)).toEqual(["queued", "started", "text", "tool-call", "tool-result", "text", "finish"])
      expect([textOf(events), runs().length]).toEqual(["One. Two.", 1])
    },
  )

  test(
    "stores nothing twice when every write seems to fail",
    [always("go", say("One. "), call("a", "pay"), say("Two."))],
    function* ({ boot, ran }) {
      // That is what a second try of a write finds, after the first one's answer was lost.
      const one = yield* boot({
        wrap: (events) => ({
          append: (turn, batch) => Effect.as(events.append(turn, batch), batch.events[0].includes('"started"')),
        }),
      })
      const turn = yield* one.start(job("go"))
      yield* one.upTo(turn, "suspended")
      yield* one.decide(turn, { a: Policy.allow })
      const events = yield* one.all(turn)
      expect(typesOf(events).join(" ")).toBe(
        "queued started text tool-call suspended decided started tool-result text finish",
      )
      expect(ran).toEqual(["a"])
    },
  )

  test(
    "cancels a running or a suspended turn from another process, and runs the next",
    [thenSay("run", call("a", "block")), thenSay("wait", call("b", "pay"))],
    function* ({ boot, blocked, ran, stopped }) {
      const [one, two] = [yield* boot(), yield* boot()]
      const [running, waiting, last] = yield* Effect.forEach(["run", "wait", "end"], (name) =>
        one.start(job(name, name)),
      )
      yield* blocked
      yield* two.cancel(running)
      expect(stopped).toEqual(["a"])
      yield* two.upTo(waiting, "suspended")
      yield* two.cancel(waiting)
      yield* one.result(last)
      yield* two.cancel(last)
      yield* one.start(job("run", "run"))
      expect(yield* Effect.forEach([running, waiting, last], one.statusOf)).toEqual([
        "cancelled",
        "cancelled",
        "finished",
      ])
      expect((yield* one.store.turn("c", "run")).status).toBe("cancelled")
      expect(yield* failure(one.result(running))).toMatch(/^Cancelled/)
      expect(yield* failure(one.decide(waiting, { b: Policy.allow }))).toMatch(/has ended/)
      expect(ran).toEqual(["a"])
    },
  )

  test(
    "steers a running turn from another process",
    [always("go", say("Well. "), { type: "steer", id: "s" }, say("You said {{s}}"))],
    function* ({ boot }) {
      const [one, two] = [yield* boot(), yield* boot()]
      const turn = yield* one.start(job("go"))
      yield* one.upTo(turn, "text")
      expect(yield* two.steer(turn, "left")).toBe("delivered")
      expect((yield* two.result(turn)).text).toBe("Well. You said left")
      expect(yield* two.steer(turn, "right")).toBe("undelivered")
    },
  )

  test(
    "stores a failure, and starts again only after a temporary one",
    [
      { when: "busy", steps: [call("a"), { type: "await" }, fail("unavailable")] },
      { when: "busy", steps: [call("a"), say("Done.")] },
      always("spent", fail("resource_exhausted", { message: "You've hit your usage limit" })),
    ],
    function* ({ boot, ran, runs, tools }) {
      const one = yield* boot({ agents: { default: { tools, retries: 0 } } })
      const busy = yield* one.start(job("busy", "busy"))
      const error = yield* Effect.flip(one.result(busy))
      expect(error).toBeInstanceOf(AgentError.AgentError)
      expect([error.isRetryable, yield* one.statusOf(busy)]).toEqual([true, "failed"])
      yield* one.start(job("busy", "busy"))
      expect([(yield* one.result(busy)).text, ran]).toEqual(["Done.", ["a"]])
      expect(typesOf(yield* one.all(busy)).join(" ")).toBe(
        "queued started tool-call tool-result failed queued started text finish",
      )

      for (const _ of [1, 2])
        expect(yield* failure(Effect.flatMap(one.start(job("spent", "spent")), one.result))).toMatch(/^QuotaExceeded/)
      expect(runs()).toHaveLength(3)
    },
  )

  test(
    "ends a turn while its reader does not read",
    [always("go", ...Array.from({ length: 6 }, () => say("x".repeat(400_000))))],
    function* ({ boot }) {
      const one = yield* boot()
      const turn = yield* one.start(job("go"))
      const ended = yield* Deferred.make()
      const reader = yield* Effect.forkChild(
        Stream.runCollect(Stream.tap(one.events(turn), () => Deferred.await(ended))),
      )
      yield* one.result(turn)
      yield* Deferred.succeed(ended, undefined)
      const events = yield* Fiber.join(reader)
      numbered(events)
      expect(textOf(events)).toHaveLength(2_400_000)
    },
  )

  test(
    "prunes the events of turns that have ended, and still gives their result",
    [thenSay("wait", call("a", "pay"))],
    function* ({ boot, runs }) {
      const one = yield* boot({ retention: 20 })
      const waiting = yield* one.start({ ...job("wait"), conversation: "other" })
      const asked = yield* one.upTo(waiting, "suspended")
      const turn = yield* one.start(job("go"))
      const finish = yield* one.result(turn)
      const { sequence } = yield* one.status(turn)
      yield* until(one.next(turn, 0), (first) => first.sequence > 1)
      expect(yield* one.all(turn, 1)).toEqual([{ sequence, event: finish, isAfterPruned: true }])
      expect(yield* one.all(turn, sequence - 1)).toEqual([{ sequence, event: finish }])
      expect(yield* one.upTo(waiting, "suspended")).toEqual(asked)
      expect(yield* one.result(yield* one.start(job("go")))).toEqual(finish)
      expect(yield* failure(one.start(job("stay")))).toMatch(/another prompt/)
      expect(runs()).toHaveLength(2)
    },
  )

  test("deletes a turn's events with its conversation", [thenSay("go", call("a", "pay"))], function* ({ boot }) {
    const one = yield* boot()
    const turn = yield* one.start(job("go"))
    yield* one.upTo(turn, "suspended")
    const reader = yield* Effect.forkChild(failure(one.all(turn)))
    expect(yield* one.store.remove("c")).toBe(true)
    expect(yield* Fiber.join(reader)).toMatch(/^InvalidInput: There is no turn "job"/)
    expect([yield* one.status(turn), yield* one.store.events.open("c"), yield* one.store.list]).toEqual([
      undefined,
      [],
      [],
    ])
  })

  test(
    "sets an agent up by its name for each run of a turn, and closes it in between",
    [thenSay("go", call("a", "pay"))],
    function* ({ boot, tools }) {
      const log = []
      const careful = ({ id, input }) =>
        Effect.acquireRelease(
          Effect.sync(
            () => (log.push(`open ${id} ${input.pull}`), { tools, policy: () => Effect.succeed(Policy.suspend) }),
          ),
          () => Effect.sync(() => log.push("close")),
        )
      const one = yield* boot({ agents: { careful } })
      const turn = yield* one.start({ ...job("go"), agent: "careful", input: { pull: 17 } })
      yield* one.upTo(turn, "suspended")
      expect(log).toEqual(["open job 17", "close"])
      yield* one.decide(turn, { a: Policy.allow })
      yield* one.result(turn)
      expect(log).toEqual(["open job 17", "close", "open job 17", "close"])
    },
  )

  test("fails a turn whose agent cannot be set up, and stores none of the cause", [], function* ({ boot }) {
    const agents = {
      fails: () => Effect.fail("Cannot clone https://me:hunter2@example.com"),
      throws: ({ input }) => input.hunter2,
      leaves: () => Effect.interrupt,
    }
    const one = yield* Effect.provide(boot({ agents }), Logger.layer([]))
    for (const agent of Object.keys(agents)) {
      const turn = yield* one.start({ ...job("go", agent), agent })
      expect(yield* failure(one.result(turn))).toContain(`"${agent}" could not be set up`)
      expect((yield* one.all(turn)).map((stored) => TurnEvent.toJson(stored)).join()).not.toContain("hunter2")
    }
    expect(yield* Effect.flatMap(one.start(job("go")), one.result)).toMatchObject({ turn: "job" })
  })

  test(
    "follows a turn that is decided without Turns, and takes no decision that would be lost",
    [thenSay("go", call("a", "pay"), { type: "await" }, call("b", "pay"), { type: "await" }, call("c", "pay"))],
    function* ({ boot, ran, tools }) {
      const one = yield* boot()
      const turn = yield* one.start(job("go"))
      yield* one.upTo(turn, "suspended")
      const policy = () => Effect.succeed(Policy.suspend)
      const approve = (id) =>
        one.agent.run({ conversation: "c", turn: "job", tools, policy, decisions: { [id]: Policy.allow } })
      expect(yield* failure(approve("a"))).toMatch(/^Suspended/)
      expect(yield* one.status(turn)).toMatchObject({ status: "suspended", calls: [{ id: "b" }] })
      expect(yield* failure(one.decide(turn, { a: Policy.decline() }))).toMatch(/"a" does not wait.*These do: b\./)

      const { sequence } = yield* one.status(turn)
      const isWaiting = yield* Deferred.make()
      const events = Stream.tap(one.events(turn, { after: sequence - 1 }), () => Deferred.succeed(isWaiting, undefined))
      const reader = yield* Effect.forkChild(
        Stream.runHead(Stream.filter(events, ({ event }) => event.calls?.[0].id === "c")),
      )
      yield* Deferred.await(isWaiting)
      expect(yield* failure(approve("b"))).toMatch(/^Suspended/)
      yield* Fiber.join(reader)

      const next = yield* Effect.forkChild(one.result(yield* one.start(job("Thanks", "next"))))
      yield* approve("c")
      yield* Fiber.join(next)
      expect(typesOf(yield* one.all(turn)).slice(-4)).toEqual(["suspended", "tool-result", "text", "finish"])
      expect(ran).toEqual(["a", "b", "c"])
    },
  )

  test("refuses bad input, and stores nothing of it", [], function* ({ boot }) {
    const one = yield* boot()
    const none = { conversation: "c", id: "job" }
    for (const [effect, words] of [
      [one.start({ ...job("go"), agent: "constructor" }), /No agent is registered as "constructor"/],
      [one.start({ ...job("go"), promt: "go" }), /promt/],
      [one.start({ ...job("go"), input: { at: () => 1 } }), /input must be JSON/],
      [one.start(job(" ")), /needs a prompt/],
      [one.start(job("go", "")), /id must be text of 1 to 200/],
      [one.start({ prompt: "go" }), /conversation's name/],
      [one.all(none, Number.NaN), /after must be a whole number/],
      [one.status("job"), /named by \{ conversation, id \}/],
      ...[one.all(none), one.result(none), one.cancel(none), one.steer(none, "hi"), one.decide(none, {})].map(
        (effect) => [effect, /There is no turn/],
      ),
    ])
      expect(yield* failure(effect)).toMatch(new RegExp(`^InvalidInput.*${words.source}`))
    expect(yield* one.status(none)).toBeUndefined()
    expect(yield* failure(boot({ agents: { a: { polcy: () => {} } } }))).toMatch(/agents\.a\.polcy/)
  })
}
