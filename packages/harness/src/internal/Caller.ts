/** The caller's side of one turn in process: it reads the events, runs the tool, and steers or cancels when told to. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Message from "@caretwire/agent/Message"
import * as Steering from "@caretwire/agent/Steering"
import type * as Steps from "@caretwire/agent/Steps"
import * as Tool from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { Mutable } from "effect/Types"
import type { SeenEvent, SteeringTrace, TurnPlan } from "../Trace.ts"
import { Approver } from "./Approver.ts"
import { type Process, Relay } from "./handover.ts"
import { changesProcess, find, type MoveOf } from "./moves.ts"
import { idleMs, type Pace } from "./pace.ts"
import { SYSTEM, TOOL_SECRET } from "./plan.ts"
import { powersOf, type Project } from "./powers.ts"
import type { Pulse } from "./Pulse.ts"
import { delegateOf } from "./subagents.ts"
import { steeringOf } from "./wording.ts"
import { definition, Work } from "./work.ts"

/** Steps take no time on the virtual clock, so no deadline would end a client that asks for them for ever. */
const MAX_STEPS_PER_MOVE = 40

const callIds = (events: ReadonlyArray<Steps.Event>): string =>
  events.flatMap((event) => (event.type === "tool-call" ? [event.id] : [])).join()

export class Caller {
  readonly events: Array<SeenEvent> = []
  readonly work: Work
  readonly relay: Relay
  readonly unstableSteps: Array<string> = []
  readonly steered: Array<Mutable<SteeringTrace>> = []

  readonly #plan: TurnPlan
  readonly #pace: Pace
  readonly #powers: Turn.Powers
  readonly #steering = Steering.make()
  readonly #watchers = new Set<() => void>()

  constructor(plan: TurnPlan, pace: Pace, project: Project, pulse: Pulse) {
    this.#plan = plan
    this.#pace = pace
    this.work = new Work(pulse)
    const approver = new Approver(plan.moves, this.work, pace.scale)
    this.relay = new Relay(plan.moves, { work: this.work, approver, see: (event) => this.#see(event) })
    this.#powers = { ...powersOf(plan, this.work, project, pace.scale), policy: approver.policy }
  }

  #sleep(millis: number): Effect.Effect<void> {
    return Effect.sleep(millis * this.#pace.scale)
  }

  /** Succeeds at the move's moment. */
  #moment({ after, count }: MoveOf<"cancel" | "steer">): Effect.Effect<void> {
    if (after === "ms") return this.#sleep(count)
    return Effect.callback((resume) => {
      const watcher = (): void => {
        if (this.events.length >= count && this.#watchers.delete(watcher)) resume(Effect.void)
      }
      this.#watchers.add(watcher)
    })
  }

  /** Succeeds when it is time to cancel. */
  get impatience(): Effect.Effect<void> {
    const cancel = find(this.#plan.moves, "cancel")
    return cancel === undefined ? Effect.never : this.#moment(cancel)
  }

  /** Sends each steering message at its moment. A sender outlives the turn, to hear what became of its message. */
  get #steer(): Effect.Effect<void> {
    const send = (move: MoveOf<"steer">, index: number): Effect.Effect<unknown> =>
      Effect.flatMap(this.#moment(move), () => {
        const sent: Mutable<SteeringTrace> = { text: steeringOf(index, this.#plan), status: undefined }
        this.steered.push(sent)
        const told = Effect.map(this.#steering.send(sent.text), (status) => (sent.status = status))
        return Effect.forkDetach(told, { startImmediately: true })
      })
    const moves = this.#plan.moves.filter((move) => move.type === "steer")
    return Effect.forEach(moves, send, { concurrency: "unbounded", discard: true })
  }

  get #settings(): Turn.Settings {
    const { moves } = this.#plan
    const [approve, timeout] = [find(moves, "approve"), find(moves, "timeout")]
    return {
      system: find(moves, "system") && SYSTEM,
      retries: find(moves, "retries")?.count,
      approve: approve && (() => Effect.as(this.#sleep(approve.ms), true)),
      deadlines: {
        idle: idleMs(moves, this.#pace),
        turn: timeout === undefined ? Infinity : timeout.ms * this.#pace.scale,
      },
    }
  }

  #see(event: SeenEvent): Effect.Effect<void> {
    const slowness = find(this.#plan.moves, "slow-reader")
    this.events.push({ type: event.type, text: event.text, id: event.id, name: event.name })
    for (const watcher of this.#watchers) watcher()
    return slowness === undefined ? Effect.void : this.#sleep(slowness.ms)
  }

  #work(args: Schema.JsonObject): Effect.Effect<Tool.Output> {
    return Effect.map(this.work.run(args), ({ text, isError }) => Tool.output(text, isError))
  }

  runTurn(process: Process): Effect.Effect<void, AgentError> {
    const { message: prompt, conversation, moves } = this.#plan
    const run = (args: Schema.JsonObject): Effect.Effect<Tool.Output> =>
      Effect.tap(this.#work(args), ({ isError }) =>
        isError && find(moves, "buggy-tool") ? Effect.die(new Error(`Cannot log in with ${TOOL_SECRET}`)) : Effect.void,
      )
    const tool = { ...definition, run, needsApproval: find(moves, "guard")?.needsApproval }
    const tools = find(moves, "task") ? [tool, delegateOf(process.agent, this.#powers, tool)] : [tool]
    const steering = find(moves, "steer") && this.#steering
    const options = { ...this.#settings, ...this.#powers, prompt, conversation, tools, steering }
    const see = (event: SeenEvent): Effect.Effect<void> => this.#see(event)
    if (changesProcess(moves)) return this.relay.run(process, { ...options, turn: this.#plan.prompt })
    const read = Effect.flatMap(process.agent, (agent) => Stream.runForEach(agent.stream(options), see))
    return steering ? Effect.raceFirst(read, Effect.andThen(this.#steer, Effect.never)) : read
  }

  /** Plays a host that runs the tools itself, and gives the history after the turn. `steps` is run for every step. */
  runSteps(
    steps: Effect.Effect<Steps.Service>,
    history: ReadonlyArray<Message.Message>,
    repeats: boolean,
  ): Effect.Effect<ReadonlyArray<Message.Message>, AgentError> {
    return Effect.gen({ self: this }, function* () {
      const messages = [...history, Message.user(this.#plan.message)]
      for (let count = 0; count <= this.#plan.moves.length * MAX_STEPS_PER_MOVE; count++) {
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
      return yield* Effect.die(new Error("The steps never ended."))
    })
  }
}
