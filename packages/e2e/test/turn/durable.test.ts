import { Agent, ConversationFile, ConversationStore, Message, Policy, TurnRecord } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Schema } from "effect"
import { call, fail, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const job = { conversation: "c", turn: "job" }
const again = { ...job, prompt: undefined }
const wait = { type: "await" }
const stored = ConversationStore.ConversationStore.use((store) => store.read("c"))
const record = (id = "job") => ConversationStore.ConversationStore.use((store) => store.turn("c", id))
const said = (messages) => messages.map((message) => `${message.role}: ${Message.textOf(message)}`)
const tagOf = ({ error }) => error?.reason._tag
const suspending =
  (...ids) =>
  ({ id }) =>
    Effect.succeed(ids.includes(id) ? Policy.suspend : Policy.allow)

/** Starts a turn, and gives its fiber once it has reached `stay`. */
const upTo = (optionsWith) =>
  Effect.gen(function* () {
    const reached = yield* Deferred.make()
    const stay = Effect.andThen(Deferred.succeed(reached, undefined), Effect.never)
    const fiber = yield* Effect.forkChild(Agent.run({ ...job, prompt: "hi", ...optionsWith(stay) }))
    yield* inTime(Deferred.await(reached))
    return fiber
  })

describe("a turn that is run again", () => {
  it.effect("gives its stored result with no Run, by its id or as the last turn, and refuses another prompt", () =>
    Effect.gen(function* () {
      const first = (yield* turn({ ...job, ...worker() })).of("finish")
      expect(first).toMatchObject([{ turn: "job", text: "Look. did a", answer: "did a" }])
      expect((yield* turn({ ...again, turn: undefined })).of("finish")).toEqual(first)
      yield* turn({ conversation: "c", prompt: "next" })
      for (const options of [job, again]) expect((yield* turn(options)).of("finish")).toEqual(first)
      expect((yield* turn({ ...job, prompt: "other" })).error.message).toMatch(/another prompt/)
      expect((yield* turn({ ...again, turn: "typo" })).error.message).toMatch(/no turn "typo"/)
      expect(yield* runs).toHaveLength(2)
      expect(JSON.stringify(yield* record())).not.toMatch(/Look|did a|"hi"/)
    }).pipe(simulated([{ steps: [say("Look. "), call("a"), say("{{a}}")] }, { steps: [say("two")] }])),
  )

  it.effect("resumes after a temporary error, and has the whole turn's text, messages and usage", () =>
    Effect.gen(function* () {
      const work = worker()
      const { error } = yield* turn({ ...job, ...work, retries: 0 })
      const [finish] = (yield* turn({ ...job, ...work })).of("finish")
      expect([error.isRetryable, work.started, finish.text]).toEqual([true, ["a"], "Look. did a"])
      expect(finish.messages).toEqual((yield* stored).messages)
      expect(finish.usage.outputTokens).toBe(error.partial.usage.outputTokens + 7)
      expect(error.partial.usage.outputTokens).toBeGreaterThanOrEqual(50)
    }).pipe(
      simulated([
        { steps: [say("Look. "), { type: "tokens", count: 50 }, call("a"), wait, { type: "drop" }] },
        { steps: [call("a"), say("{{a}}"), { type: "end-turn", outputTokens: 7 }], repeatsCalls: true },
      ]),
    ),
  )

  it.effect("gives its stored error if it failed for good, and its prompt spoils no later turn", () =>
    Effect.gen(function* () {
      const [first, second] = [yield* turn({ ...job, prompt: "bad" }), yield* turn({ ...job, prompt: "bad" })]
      expect([second.error.message, second.error.code]).toEqual([first.error.message, "permission_denied"])
      yield* turn({ conversation: "c" })
      expect([said((yield* stored).messages), (yield* runs).length]).toEqual([["user: hi", "assistant: ok"], 2])
    }).pipe(simulated([{ steps: [fail("permission_denied")] }, { steps: [say("ok")] }])),
  )

  it.effect("keeps a prompt that was never answered, and sends it after the turns that came between", () =>
    Effect.gen(function* () {
      yield* turn({ ...job, prompt: "first", retries: 0 })
      yield* turn({ conversation: "c", prompt: "second" })
      expect(said((yield* turn(again)).of("finish")[0].messages)).toEqual(["user: first", "assistant: late"])
      expect((yield* record()).span).toEqual({ from: 2, to: 4 })
    }).pipe(simulated([{ steps: [fail("unavailable")] }, { steps: [say("ok")] }, { steps: [say("late")] }])),
  )

  it.effect("is superseded once a later turn has gone on from its output", () =>
    Effect.gen(function* () {
      yield* Fiber.interrupt(yield* upTo((stay) => ({ tools: [{ name: "work", run: () => stay }] })))
      expect((yield* record()).status).toBe("interrupted")
      yield* turn({ conversation: "c", prompt: "next" })
      expect([tagOf(yield* turn(job)), (yield* record()).status]).toEqual(["Superseded", "failed"])
    }).pipe(simulated([{ steps: [call("a")] }, { steps: [say("ok")] }])),
  )

  it.effect("decides and runs a call that was waiting for its approval when the turn was stopped", () =>
    Effect.gen(function* () {
      const work = worker()
      yield* Fiber.interrupt(yield* upTo((stay) => ({ ...work, policy: () => stay })))
      const { text } = yield* turn({ ...job, ...work, policy: suspending() })
      expect([text, work.started]).toEqual(["did a", ["a"]])
    }).pipe(simulated([{ steps: [call("a"), say("{{a}}")], times: 2 }])),
  )

  it.effect("keeps its answer when the history is replaced, which only replaceHistory may do", () =>
    Effect.gen(function* () {
      yield* turn(job)
      const stale = { conversation: "c", history: [Message.user("old"), Message.assistant("older")] }
      expect((yield* turn(stale)).error.message).toMatch(/replaceHistory/)
      yield* turn({ ...stale, replaceHistory: true, turn: "new" })
      expect((yield* turn(job)).of("finish")).toMatchObject([{ answer: "one", messages: [] }])
      expect(said((yield* turn({ ...again, turn: "new" })).of("finish")[0].messages)).toEqual([
        "user: hi",
        "assistant: two",
      ])
    }).pipe(simulated([{ steps: [say("one")] }, { steps: [say("two")] }])),
  )
})

describe("a cancel", () => {
  it.effect("stops a running turn for good", () =>
    Effect.gen(function* () {
      const fiber = yield* upTo((stay) => ({ tools: [{ name: "work", run: () => stay }] }))
      expect((yield* inTime(Agent.cancel(job))).status).toBe("cancelled")
      expect((yield* Effect.flip(Fiber.join(fiber))).reason._tag).toBe("Cancelled")
      expect([tagOf(yield* turn(job)), (yield* runs).length]).toEqual(["Cancelled", 1])
    }).pipe(simulated([{ steps: [call("a")] }])),
  )

  it.effect("frees a suspended conversation, whose model hears that the call was not run", () =>
    Effect.gen(function* () {
      const work = worker()
      yield* turn({ ...job, ...work, policy: suspending("a") })
      yield* Agent.cancel(job)
      expect(tagOf(yield* turn({ ...again, ...work, decisions: { a: Policy.allow } }))).toBe("Cancelled")
      expect([(yield* turn({ conversation: "c", ...work })).text, work.started]).toEqual(["ok", []])
      expect(outline((yield* runs)[1]).join()).toMatch(/was not run/)
      expect((yield* Effect.flip(Agent.cancel({ ...job, turn: "typo" }))).reason._tag).toBe("InvalidInput")
    }).pipe(simulated([{ steps: [call("a")] }, { steps: [say("ok")] }])),
  )
})

describe("a suspended turn", () => {
  it.effect("finishes the allowed calls, takes decisions one by one, and runs each call once", () =>
    Effect.gen(function* () {
      const work = worker(5000)
      const options = { ...job, ...work, policy: suspending("a", "c") }
      const waiting = ({ error }) => error.reason.calls.map(({ id }) => id)
      expect([waiting(yield* turn(options)), work.started]).toEqual([["a", "c"], ["b"]])
      expect(TurnRecord.undecided(yield* record())).toMatchObject([{ name: "work", args: { n: 1 } }, { id: "c" }])
      expect((yield* turn({ conversation: "c" })).error.message).toMatch(/work \(a\), work \(c\)/)
      const wrong = yield* turn({ ...options, decisions: { a: Policy.allow, z: Policy.allow } })
      expect([tagOf(wrong), waiting(yield* turn(options))]).toEqual(["InvalidInput", ["a", "c"]])
      const lacksTool = yield* turn({ ...job, decisions: { a: Policy.allow } })
      expect(lacksTool.error.message).toMatch(/lacks its tool/)
      for (let times = 0; times < 2; times++)
        expect(waiting(yield* turn({ ...options, decisions: { a: Policy.allow } }))).toEqual(["c"])
      expect((yield* turn({ ...options, decisions: { a: Policy.decline() } })).error.message).toMatch(
        /already been approved/,
      )
      expect(yield* runs).toHaveLength(1)
      const last = { ...work, conversation: "c", prompt: undefined, decisions: { c: Policy.decline("Not today.") } }
      for (let times = 0; times < 2; times++) expect((yield* turn(last)).text).toMatch(/^did a, .*Not today/)
      expect([work.started, (yield* runs).length]).toEqual([["b", "a"], 2])
    }).pipe(simulated([{ steps: [call("a", "work", { n: 1 }), call("b"), call("c"), say("{{a}}, {{c}}")], times: 2 }])),
  )

  it.effect.each([
    [{ mode: "ask" }, /ask mode/],
    [{ policy: () => Effect.succeed(Policy.decline("Frozen.")) }, /Frozen/],
    [{ around: () => Effect.succeed(Policy.decline("Hooked.")) }, /Hooked/],
  ])("checks an approved call again (%#)", ([more, words]) =>
    Effect.gen(function* () {
      const work = worker()
      yield* turn({ ...job, ...work, policy: suspending("a") })
      const { of } = yield* turn({ ...job, ...work, ...more, decisions: { a: Policy.allow } })
      expect([work.started, of("tool-result")[0].content[0].text]).toEqual([[], expect.stringMatching(words)])
    }).pipe(simulated([{ steps: [call("a")] }, { steps: [say("ok")] }])),
  )

  it.effect("can begin when around asks for a person, and then shows the changed arguments", () =>
    Effect.gen(function* () {
      const seen = []
      const options = {
        ...job,
        tools: [{ name: "work", run: (args) => Effect.sync(() => (seen.push(args), "done")) }],
        around: (_, next) => next({ args: { n: 2 }, ask: "Costly." }),
        policy: ({ needsApproval }) => Effect.succeed(needsApproval ? Policy.suspend : Policy.allow),
      }
      expect((yield* turn(options)).error.reason.calls).toMatchObject([{ args: { n: 2 }, caution: "Costly." }])
      expect([(yield* turn({ ...options, decisions: { a: Policy.allow } })).text, seen]).toEqual(["done", [{ n: 2 }]])
    }).pipe(simulated([{ steps: [call("a"), say("{{a}}")], times: 2 }])),
  )

  it.effect("survives an export, which carries no approval", () =>
    Effect.gen(function* () {
      const work = worker()
      const options = { ...job, ...work, policy: suspending("a") }
      yield* turn(options)
      const document = JSON.parse(yield* ConversationFile.exportText("c"))
      const answer = { decision: Policy.allow, needs: [], shape: "" }
      document.turns[0].waiting = [{ id: "a", order: 1, answer }]
      yield* ConversationFile.importText(JSON.stringify(document), { name: "copy" })
      const copy = { ...options, conversation: "copy" }
      expect([tagOf(yield* turn(copy)), work.started]).toEqual(["Suspended", []])
      expect((yield* turn({ ...copy, decisions: { a: Policy.allow } })).text).toBe("did a")
    }).pipe(simulated([{ steps: [call("a"), say("{{a}}")], times: 2 }])),
  )

  it.effect("needs a conversation, and a subagent's call is declined", () =>
    Effect.gen(function* () {
      const work = worker()
      expect((yield* turn({ ...work, policy: suspending("a") })).error.message).toMatch(/Give it a conversation/)
      const child = { name: "child", run: () => Effect.map(Agent.run({ prompt: "sub", ...work }), ({ text }) => text) }
      const { text } = yield* turn({ ...job, prompt: "main", tools: [child], policy: suspending("a") })
      expect([text, work.started]).toEqual([expect.stringMatching(/subagent cannot wait/), []])
    }).pipe(
      simulated([
        { when: "main", steps: [call("p", "child"), say("{{p}}")] },
        { steps: [call("a"), say("{{a}}")], times: 2 },
      ]),
    ),
  )

  it.effect("loses no decision and runs no call twice, at whichever save its process dies", () =>
    Effect.gen(function* () {
      const store = yield* ConversationStore.ConversationStore
      const entries = []
      const recording = {
        ...store,
        lease: (...given) =>
          Effect.map(store.lease(...given), (lease) => ({
            ...lease,
            append: (entry) => Effect.map(lease.append(entry), () => void entries.push({ entry, keys: [...keys] })),
          })),
      }
      let keys = []
      const run = (_, { id, idempotencyKey }) => Effect.sync(() => (keys.push(`${id} ${idempotencyKey}`), "done"))
      const options = {
        ...job,
        tools: [{ name: "work", run }],
        policy: suspending("a", "b"),
        limits: { concurrentCalls: 1 },
      }
      const agent = Layer.provide(
        Layer.fresh(Agent.layer()),
        Layer.succeed(ConversationStore.ConversationStore, recording),
      )
      yield* Effect.provide(turn(options), agent)
      const decidedAt = entries.length
      yield* Effect.provide(turn({ ...options, decisions: { a: Policy.allow, b: Policy.allow } }), agent)
      const whole = keys
      expect(new Set(whole.map((key) => key.slice(2))).size).toBe(2)
      const outcomes = new Set()
      for (let last = decidedAt; last < entries.length; last++) {
        const conversation = `copy ${last}`
        const copy = Effect.flatMap(store.lease(conversation, "fail"), ({ append }) =>
          Effect.forEach(entries.slice(0, last + 1), ({ entry }) => append(entry)),
        )
        yield* Effect.scoped(copy)
        keys = [...entries[last].keys]
        const [{ answer, messages }] = (yield* turn({ ...options, conversation })).of("finish")
        // A call that was saved as started is marked as interrupted, and is not run again.
        expect(messages.filter(({ role }) => role === "tool")).toHaveLength(2)
        const unknown = messages.filter(({ isInterrupted }) => isInterrupted).length
        expect([answer, new Set(keys).size, keys.every((key) => whole.includes(key))]).toEqual([
          "ok",
          keys.length,
          true,
        ])
        expect(keys.length + unknown).toBeGreaterThanOrEqual(2)
        outcomes.add(unknown)
      }
      expect([...outcomes].sort()).toEqual([0, 1])
    }).pipe(simulated([{ steps: [call("a"), call("b"), say("ok")], times: 20 }])),
  )
})

describe("a typed answer", () => {
  const schema = Schema.Struct({ n: Schema.Int })

  it.effect("does not take a decision that is sent again for a repair's call under the same id", () =>
    Effect.gen(function* () {
      const work = worker()
      const options = { ...job, ...work, prompt: "Count.", schema, policy: () => Effect.succeed(Policy.suspend) }
      const waiting = (decisions) =>
        Effect.map(inTime(Effect.flip(Agent.generate({ ...options, decisions }))), ({ reason }) => reason.calls)
      yield* waiting()
      for (let times = 0; times < 2; times++)
        expect(yield* waiting({ a: Policy.allow })).toMatchObject([{ id: "a_2", args: { n: 2 } }])
      expect(work.started).toEqual(["a"])
    }).pipe(simulated([{ steps: [call("a")] }, { steps: [say("many")] }, { steps: [call("a", "work", { n: 2 })] }])),
  )

  it.effect("is one turn, which holds its conversation, resumes, and stores the user's own words", () =>
    Effect.gen(function* () {
      const options = { ...job, prompt: "Count.", schema, retries: 0 }
      const error = yield* inTime(Effect.flip(Agent.generate(options)))
      expect([error.isRetryable, error.partial.text]).toEqual([true, "many"])
      const other = Effect.flip(Agent.run({ conversation: "c", prompt: "Me too.", whenBusy: "fail" }))
      const meanwhile = []
      const checked = Schema.Struct({
        n: Schema.Int.pipe(
          Schema.middlewareDecoding((decoding) =>
            Effect.andThen(
              Effect.map(Effect.orDie(other), ({ reason }) => meanwhile.push(reason._tag)),
              decoding,
            ),
          ),
        ),
      })
      const result = yield* inTime(Agent.generate({ ...options, schema: checked }))
      expect([result.value, result.text, meanwhile]).toEqual([{ n: 3 }, 'many{"n":3}', ["ConversationBusy"]])
      expect(yield* inTime(Agent.generate(options))).toEqual(result)
      const { messages, turns } = yield* stored
      expect([messages[0], messages.length, turns.size]).toEqual([Message.user("Count."), 4, 1])
      expect((yield* runs).map(({ prompt }) => /JSON Schema/.test(prompt))).toEqual([true, true, true])
    }).pipe(simulated([{ steps: [say("many")] }, { steps: [fail("unavailable")] }, { steps: [say('{"n":3}')] }])),
  )
})
