import { AgentError, ConversationStore, EmbeddedTurns, Turns } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { Clock, Effect, Stream } from "effect"
import { call, inTime, runs, say, simulated, worker } from "../turn/support.ts"
import { textOf, typesOf } from "./support.ts"

const down = new AgentError.AgentError({
  reason: { _tag: "StoreUnavailable" },
  message: "Down.",
  code: "unavailable",
  isRetryable: true,
})

it.effect.each([10_000, 120_000])(
  "loses no event and repeats nothing when events cannot be stored for %i ms",
  (duration) =>
    Effect.gen(function* () {
      const { events } = yield* ConversationStore.ConversationStore
      const append = (turn, batch) =>
        Effect.flatMap(Clock.currentTimeMillis, (now) =>
          batch.after >= 2 && now < duration ? down : events.append(turn, batch),
        )
      const work = worker(2000)
      const read = Effect.flatMap(Turns.start({ conversation: "c", prompt: "go" }), (turn) =>
        Stream.runCollect(Turns.events(turn)),
      )
      const layer = EmbeddedTurns.layer({
        agents: { default: { ...work } },
        events: { ...events, append },
        pollInterval: "1 minute",
      })
      const all = yield* inTime(Effect.provide(read, layer))
      expect([typesOf(all).join(" "), textOf(all)]).toEqual([
        "queued started tool-call tool-result text finish",
        "did a",
      ])
      expect([work.started, (yield* runs).length]).toEqual([["a"], 1])
    }).pipe(simulated([{ steps: [call("a"), say("{{a}}")] }])),
)

it.effect("fails a turn whose events can never be stored, and does not run it again", () =>
  Effect.gen(function* () {
    const { events } = yield* ConversationStore.ConversationStore
    const refusal = new AgentError.AgentError({ ...down, message: "Too large.", isRetryable: false })
    const append = (turn, batch) =>
      batch.events.join().includes("huge") ? Effect.fail(refusal) : events.append(turn, batch)
    const result = Effect.flip(Effect.flatMap(Turns.start({ conversation: "c", prompt: "go" }), Turns.result))
    const error = yield* inTime(Effect.provide(result, EmbeddedTurns.layer({ events: { ...events, append } })))
    expect([error.message, (yield* runs).length]).toEqual(["Too large.", 1])
  }).pipe(simulated([{ times: "always", steps: [say("huge"), { type: "stall" }] }])),
)

it.effect("tells a waiting caller that nothing can be stored, and goes on once it can", () =>
  Effect.gen(function* () {
    const { events } = yield* ConversationStore.ConversationStore
    let isFull = true
    const full = new AgentError.AgentError({ ...down, message: "Full.", isRetryable: false })
    const append = (turn, batch) => (isFull && batch.after > 0 ? Effect.fail(full) : events.append(turn, batch))
    const waitTwice = Effect.gen(function* () {
      const turn = yield* Turns.start({ conversation: "c", prompt: "go" })
      const { message } = yield* Effect.flip(Turns.result(turn))
      isFull = false
      return [message, (yield* Turns.result(turn)).text]
    })
    const layer = EmbeddedTurns.layer({ events: { ...events, append } })
    expect(yield* inTime(Effect.provide(waitTwice, layer))).toEqual(["Full.", "Done."])
  }).pipe(simulated([{ steps: [say("Done.")] }])),
)

it.effect.each(["damaged", "behind"])("fails a caller that waits for the turn %s, if events are damaged midway", (id) =>
  Effect.gen(function* () {
    const { events } = yield* ConversationStore.ConversationStore
    const [queued, text] = ['{"type":"queued","prompt":"go","agent":"default"}', '{"type":"text","text":"a"}']
    const store = (id, ...lines) =>
      events.append({ conversation: "c", id }, { after: 0, events: lines, state: "runnable", at: 0 })
    yield* store("damaged", queued, '{"type":', text)
    yield* store("behind", queued)
    const result = Effect.flip(Turns.result({ conversation: "c", id }))
    const { reason, message } = yield* inTime(Effect.provide(result, EmbeddedTurns.layer()))
    expect([reason._tag, message]).toEqual(["StoreDamaged", expect.stringContaining('turn "damaged"')])
  }).pipe(simulated([])),
)
