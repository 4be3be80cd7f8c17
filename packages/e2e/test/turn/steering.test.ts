import { Steering } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { call, outline, runs, say, simulated, turn, worker } from "./support.ts"

/** A turn into which the texts are sent after one second. */
const steered = (texts, options) =>
  Effect.gen(function* () {
    const steering = Steering.make()
    const sending = Effect.forEach(texts, steering.send, { concurrency: "unbounded" })
    const sender = yield* Effect.forkChild(Effect.delay(sending, 1000))
    const outcome = yield* turn({ steering, ...worker(3000), ...options })
    const messages = outcome.of("finish")[0]?.messages ?? outcome.error.partial.messages
    const history = messages.map(
      ({ role, content }) => `${role}: ${content.map((part) => part.text ?? part.id).join(" ")}`,
    )
    return { ...outcome, history, statuses: yield* Fiber.join(sender) }
  })

describe("a steering message", () => {
  it.effect("reaches the model once, and the history after the call that was running", () =>
    Effect.gen(function* () {
      const { statuses, history, of } = yield* steered(["left", "faster"])
      expect([statuses, of("steering").length, (yield* runs)[0].violations]).toEqual([
        ["delivered", "delivered"],
        2,
        [],
      ])
      expect(history).toEqual([
        "user: hi",
        "assistant: a",
        "tool: did a",
        "user: left",
        "user: faster",
        "assistant: left faster",
      ])
    }).pipe(
      simulated([{ steps: [call("a"), { type: "steer", id: "x" }, { type: "steer", id: "y" }, say("{{x}} {{y}}")] }]),
    ),
  )

  it.effect.each(["rejected", "cancelled", "queued_for_next_turn", "queued"])(
    "is handed back when %s, with those behind it",
    (outcome) =>
      Effect.gen(function* () {
        const { statuses, history } = yield* steered(["left", "faster"])
        expect([statuses, history.filter((line) => line.startsWith("user"))]).toEqual([
          ["undelivered", "undelivered"],
          ["user: hi"],
        ])
        expect((yield* runs)[0].injections.map(({ text }) => text)).toEqual(["left"])
      }).pipe(simulated([{ steps: [{ type: "steer", outcome }, say("ok")] }])),
  )

  it.effect("is sent again under a new id if the stream broke before its delivery", () =>
    Effect.gen(function* () {
      const { statuses, history } = yield* steered(["left"])
      const [[first], [second]] = (yield* runs).map(({ injections }) => injections)
      expect([statuses, history, first.id === second.id]).toEqual([
        ["delivered"],
        ["user: hi", "user: left", "assistant: ok"],
        false,
      ])
    }).pipe(
      simulated([
        { steps: [{ type: "steer", outcome: "queued" }, { type: "drop" }] },
        { steps: [{ type: "steer" }, say("ok")] },
      ]),
    ),
  )

  it.effect("is in the rebuilt history, and not sent again, if the stream broke after its delivery", () =>
    Effect.gen(function* () {
      const { statuses } = yield* steered(["left"])
      const [, second] = yield* runs
      expect([statuses, second.injections, second.prompt, outline(second)]).toEqual([
        ["delivered"],
        [],
        "left",
        ["user: hi"],
      ])
    }).pipe(
      simulated([
        { steps: [{ type: "steer", hasCheckpoint: false }, { type: "delay", ms: 1000 }, { type: "drop" }] },
        { steps: [say("ok")] },
      ]),
    ),
  )

  it.effect("is handed back before and after the turn, and a handle serves one turn at a time", () =>
    Effect.gen(function* () {
      const steering = Steering.make()
      expect(yield* steering.send("early")).toBe("undelivered")
      const both = yield* Effect.all([turn({ steering }), turn({ steering })], { concurrency: 2 })
      expect(both.map(({ error }) => error?.reason._tag)).toEqual([undefined, "InvalidInput"])
      expect([yield* steering.send("late"), (yield* turn({ steering })).error]).toEqual(["undelivered", undefined])
    }).pipe(simulated([{ steps: [{ type: "delay", ms: 5000 }, say("ok")] }])),
  )
})

describe("a question", () => {
  const options = [
    { id: "r", label: "Red" },
    { id: "g", label: "Green" },
  ]
  const question = (more) => ({
    type: "question",
    id: "q",
    questions: [{ id: "colour", prompt: "Which?", options }],
    ...more,
  })
  const answering =
    (answers, asked = []) =>
    (form) =>
      Effect.delay(
        Effect.sync(() => (asked.push(form), answers)),
        30_000,
      )

  it.effect.each([false, true])(
    "reaches the handler, and its answer the model and the history (async: %s)",
    (isAsync) =>
      Effect.gen(function* () {
        const asked = []
        const onQuestion = answering([{ id: "colour", selected: ["g", "unlisted"], text: "dark" }], asked)
        const { of } = yield* turn({ onQuestion, deadlines: { idle: 2000 }, limits: { callTimeout: 1000 } })
        const [{ questions, violations }] = yield* runs
        expect(asked).toEqual([
          { title: "", questions: [{ id: "colour", prompt: "Which?", options, allowsMultiple: false }] },
        ])
        expect([questions, violations]).toMatchObject([
          [{ isAsync, answers: [{ questionId: "colour", optionIds: ["g"], text: "dark" }] }],
          [],
        ])
        expect(of("finish")[0].messages.find(({ role }) => role === "tool").content[0].text).toContain("dark")
      }).pipe(simulated([{ steps: [question({ isAsync }), say("ok")] }])),
  )

  it.effect("is rejected if nobody answers", () =>
    Effect.gen(function* () {
      yield* turn({ onQuestion: answering([]) })
      yield* turn({})
      expect((yield* runs).map(({ questions }) => questions[0].outcome)).toEqual(["rejected", "rejected"])
    }).pipe(simulated([{ steps: [question({ isForced: true }), say("ok")], times: 2 }])),
  )

  it.effect("is not put twice after a break", () =>
    Effect.gen(function* () {
      const asked = []
      yield* turn({ onQuestion: answering([{ id: "colour", selected: ["r"] }], asked) })
      expect([asked.length, (yield* runs)[1].questions[0].answers[0].optionIds]).toEqual([1, ["r"]])
    }).pipe(
      simulated([{ steps: [question(), { type: "drop" }] }, { steps: [question(), say("ok")], repeatsCalls: true }]),
    ),
  )
})
