/** A turn outlasts an outage of its store, and stops as soon as its lease is lost. */
import { Agent, ConversationStore, Message } from "@caretwire/agent"
import { unavailable } from "@caretwire/agent/shared/StoreKit"
import { expect, it } from "@effect/vitest"
import { Clock, Deferred, Effect, Logger } from "effect"
import { call, runs, say, simulated, turn } from "./support.ts"

const toolTurn = { steps: [call("a"), { type: "await" }, say("done")] }
const quietly = Effect.provide(Logger.layer([]))

/** Gives the turns' store leases whose fate the test decides. */
const unreliable = ConversationStore.ConversationStore.useSync((store) => {
  const { lease } = store
  const fate = { downUntil: 0, isRetryable: true, failures: 0, isHeld: true, lost: Deferred.makeUnsafe() }
  store.lease = (...args) =>
    Effect.map(lease(...args), (real) => ({
      conversation: real.conversation,
      lost: Deferred.await(fate.lost),
      isHeld: Effect.sync(() => fate.isHeld),
      append: (entry) =>
        Effect.flatMap(Clock.currentTimeMillis, (now) =>
          now >= fate.downUntil
            ? real.append(entry)
            : (fate.failures++, Effect.fail(unavailable("it is down.", undefined, fate.isRetryable))),
        ),
    }))
  const goDown = (ms) => Effect.map(Clock.currentTimeMillis, (now) => void (fate.downUntil = now + ms))
  const loseIn = (ms) => Effect.forkDetach(Effect.delay(Deferred.succeed(fate.lost, undefined), ms))
  return { store, fate, goDown, loseIn }
})

const tool = (work, name = "work") => ({ name, run: () => Effect.as(work, "result") })

it.effect("an outage that the lease outlasts costs neither the result nor the answer", () =>
  Effect.gen(function* () {
    const { store, fate, goDown } = yield* unreliable
    const { text } = yield* turn({ conversation: "c", tools: [tool(goDown(20_000))] })
    const { messages } = yield* store.read("c")
    expect([text, fate.failures > 10, messages.map(Message.textOf)]).toEqual([
      "done",
      true,
      ["hi", "", "result", "done"],
    ])
  }).pipe(simulated([toolTurn]), quietly),
)

it.effect.each([
  ["goes on past the deadline", { isRetryable: true }, /within 30000 ms.*it is down/, 30],
  ["is no passing fault", { isRetryable: false }, /^The conversation store cannot be used: it is down/, 0],
  ["costs the lease", { isRetryable: true, lostAfter: 9000 }, /no longer holds/, 9],
])(
  "an outage that %s ends the turn then, with its answer in the error",
  ([, { isRetryable, lostAfter }, message, at]) =>
    Effect.gen(function* () {
      const { fate, goDown, loseIn } = yield* unreliable
      fate.isRetryable = isRetryable
      const outage = Effect.andThen(goDown(Infinity), lostAfter ? loseIn(lostAfter) : Effect.void)
      const { error } = yield* turn({ conversation: "c", tools: [tool(outage)] })
      expect(error).toMatchObject({ reason: { _tag: "StoreUnavailable" }, isRetryable, partial: { text: "done" } })
      expect(error.message).toMatch(message)
      const now = (yield* Clock.currentTimeMillis) / 1000
      expect([now >= at, now < at + 8]).toEqual([true, true])
    }).pipe(simulated([toolTurn]), quietly),
)

it.effect("a turn that its store has failed goes on once the store is mended", () =>
  Effect.gen(function* () {
    const { store } = yield* unreliable
    const { lease } = store
    let refusals = 1
    const refusing = (append) => (entry) =>
      entry.messages.length > 0 && refusals-- > 0 ? Effect.fail(unavailable("it is full.", undefined)) : append(entry)
    store.lease = (...args) => Effect.map(lease(...args), (real) => ({ ...real, append: refusing(real.append) }))
    const job = { conversation: "c", turn: "job", tools: [tool(Effect.void)] }
    expect((yield* turn(job)).error).toMatchObject({ reason: { _tag: "StoreUnavailable" }, isRetryable: false })
    expect([(yield* store.turn("c", "job")).status, (yield* turn(job)).text]).toEqual(["failed", "done"])
  }).pipe(simulated([toolTurn, { steps: [say("done")] }])),
)

it.effect("a lost lease interrupts a running tool at that moment, and cancels the Run", () =>
  Effect.gen(function* () {
    const { loseIn } = yield* unreliable
    const times = []
    const note = Effect.map(Clock.currentTimeMillis, (now) => times.push(now))
    const work = note.pipe(
      Effect.andThen(loseIn(3000)),
      Effect.andThen(Effect.never),
      Effect.onInterrupt(() => note),
    )
    const { error } = yield* turn({ conversation: "c", tools: [tool(work)] })
    expect([times[1] - times[0], error, yield* runs]).toMatchObject([
      3000,
      { reason: { _tag: "StoreUnavailable" }, isRetryable: true },
      [{ isCancelled: true }],
    ])
  }).pipe(simulated([toolTurn])),
)

it.effect.each(["the turn", "a hook", "a subagent"])(
  "a process that wakes in %s without its lease starts no tool",
  (place) =>
    Effect.gen(function* () {
      const { fate, loseIn } = yield* unreliable
      const agent = yield* Agent.Agent
      let started = 0
      const work = Effect.sync(() => started++)
      // It hears of the loss only later.
      const wake = Effect.andThen(
        Effect.sync(() => (fate.isHeld = false)),
        loseIn(5000),
      )
      const options = {
        "the turn": { tools: [{ ...tool(work), needsApproval: () => Effect.as(wake, false) }] },
        "a hook": { tools: [tool(work)], around: (_, next) => Effect.andThen(wake, next()) },
        "a subagent": { tools: [tool(Effect.andThen(wake, agent.run({ prompt: "child", tools: [tool(work)] })))] },
      }
      const { error } = yield* turn({ conversation: "c", ...options[place] })
      expect([started, fate.isHeld, error.message]).toEqual([0, false, expect.stringContaining("no longer holds")])
    }).pipe(simulated([{ ...toolTurn, times: "always" }])),
)

it.effect("a store whose leases cannot be lost is refused with what it lacks", () =>
  Effect.gen(function* () {
    const store = yield* ConversationStore.ConversationStore
    const { lease } = store
    store.lease = (...args) => Effect.map(lease(...args), ({ conversation, append }) => ({ conversation, append }))
    const { error } = yield* turn({ conversation: "c" })
    expect([error.reason._tag, error.message]).toEqual(["InvalidInput", expect.stringContaining("`lost` and `isHeld`")])
  }).pipe(simulated([toolTurn])),
)
