/** The caller's side of one turn in process: it reads the events, runs the tool, and cancels when the case says so. */
import type * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Message from "@caretwire/agent/Message"
import type * as Steps from "@caretwire/agent/Steps"
import * as Tool from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { SeenEvent, TurnPlan } from "../Trace.ts"
import { find } from "./moves.ts"
import { idleMs, type Pace } from "./pace.ts"
import { definition, Work } from "./work.ts"

const callIds = (events: ReadonlyArray<Steps.Event>): string =>
  events.flatMap((event) => (event.type === "tool-call" ? [event.id] : [])).join()

export class Caller {
  readonly events: Array<SeenEvent> = []
  readonly work = new Work()
  readonly unstableSteps: Array<string> = []

  readonly #plan: TurnPlan
  readonly #pace: Pace
  readonly #hasSeenEnough = Deferred.makeUnsafe<void>()

  constructor(plan: TurnPlan, pace: Pace) {
    this.#plan = plan
    this.#pace = pace
  }

  #sleep(millis: number): Effect.Effect<void> {
    return Effect.sleep(millis * this.#pace.scale)
  }

  /** Succeeds when it is time to cancel. */
  get impatience(): Effect.Effect<void> {
    const cancel = find(this.#plan.moves, "cancel")
    return cancel?.after === "ms" ? this.#sleep(cancel.count) : Deferred.await(this.#hasSeenEnough)
  }

  get #settings(): Turn.Settings {
    const { moves } = this.#plan
    const [approve, timeout] = [find(moves, "approve"), find(moves, "timeout")]
    return {
      retries: find(moves, "retries")?.count,
      approve: approve && (() => Effect.as(this.#sleep(approve.ms), true)),
      deadlines: {
        idle: idleMs(moves, this.#pace),
        turn: timeout === undefined ? Infinity : timeout.ms * this.#pace.scale,
      },
    }
  }

  #see(event: SeenEvent): Effect.Effect<void> {
    const { moves } = this.#plan
    const [cancel, slowness] = [find(moves, "cancel"), find(moves, "slow-reader")]
    const count = this.events.push({ type: event.type, text: event.text, id: event.id, name: event.name })
    if (cancel?.after === "events" && count >= cancel.count) Deferred.doneUnsafe(this.#hasSeenEnough, Effect.void)
    return slowness === undefined ? Effect.void : this.#sleep(slowness.ms)
  }

  #work(args: Schema.JsonObject): Effect.Effect<Tool.Output> {
    return Effect.map(this.work.run(args), ({ text, isError }) => Tool.output(text, isError))
  }

  runTurn(agent: Agent.Service): Effect.Effect<void, AgentError> {
    const { prompt, conversation } = this.#plan
    const tools = [{ ...definition, run: (args: Schema.JsonObject) => this.#work(args) }]
    return Stream.runForEach(agent.stream({ ...this.#settings, prompt, conversation, tools }), (event) =>
      this.#see(event),
    )
  }

  /** Plays a host that runs the tools itself, and gives the history after the turn. `steps` is run for every step. */
  runSteps(
    steps: Effect.Effect<Steps.Service>,
    history: ReadonlyArray<Message.Message>,
    repeats: boolean,
  ): Effect.Effect<ReadonlyArray<Message.Message>, AgentError> {
    return Effect.gen({ self: this }, function* () {
      const messages = [...history, Message.user(this.#plan.prompt)]
      while (true) {
        const step = (yield* steps).stream({ ...this.#settings, messages: [...messages], tools: [definition] })
        const events: Array<Steps.Event> = []
        yield* Stream.runForEach(step, (event) => {
          events.push(event)
          return event.type === "finish" && event.reason === "tool-calls" ? Effect.void : this.#see(event)
        })
        const content = events.filter((event) => event.type === "text" || event.type === "tool-call")
        messages.push({ role: "assistant", content })
        const calls = content.filter((part) => part.type === "tool-call")
        if (calls.length === 0) return messages
        const again = repeats ? callIds(yield* Stream.runCollect(step)) : callIds(events)
        if (again !== callIds(events)) this.unstableSteps.push(`first ${callIds(events)}, then ${again || "no call"}`)
        const results = yield* Effect.forEach(
          calls,
          ({ id, name, args }) =>
            Effect.map(
              this.#work(args),
              ({ content, isError = false }) => ({ role: "tool", id, name, content, isError }) as const,
            ),
          { concurrency: "unbounded" },
        )
        messages.push(...results)
      }
    })
  }
}
