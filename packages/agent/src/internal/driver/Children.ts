/** A turn's subagents while they run: how each is bound to the call that started it, and the work of the task tool. */
import { randomUUID } from "node:crypto"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import type { AgentEvent, Usage } from "../../AgentEvent.ts"
import { Message } from "../../Message.ts"
import { Parent } from "../../shared/Parent.ts"
import { builtIn } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import { WorkspaceError } from "../../Workspace.ts"
import type { Delegation, TaskRequest } from "../builtins/Builtin.ts"
import { fromStored } from "../builtins/registry.ts"
import { task } from "../builtins/tools/task.ts"
import { parentEnded, tokenLimit, tooDeep, tooManySubagents } from "../errors/own.ts"
import { changesFile } from "../machine/records.ts"
import { waitsForPerson } from "../machine/timers.ts"
import type { Bounds, Budget, Event, Input, State } from "../machine/types.ts"
import { addUsage, newUsageOf, NOTHING_SPENT, tighter } from "../machine/usage.ts"
import type { Lineage } from "../turn/child.ts"
import type { TurnContext } from "../turn/TurnContext.ts"
import type { EventBuffer } from "./EventBuffer.ts"

/** The driver of the turn that has the children. */
interface Owner extends TurnContext {
  readonly state: State
  readonly buffer: EventBuffer
  readonly ownCallsLeft: number
  readonly ownBudget: Budget | undefined
  dispatch(input: Input): void
}

interface Child extends Pick<Owner, "dispatch"> {
  readonly ended: Deferred.Deferred<void>
}

/** A child's tie to its parent. */
export interface Bond {
  readonly siblings: Children
  /** The parent's. While it is full, the child stops reading too. */
  readonly buffer: EventBuffer
  /** Has the child end with the call, which may be at once. */
  readonly attach: (child: Child) => void
  /** Tells the parent what has changed. */
  readonly report: (state: State, events: ReadonlyArray<Event>) => void
}

const isPublic = (event: Event): event is AgentEvent => event.type !== "batch"

/** The machine is told differences, so that it need not remember each child. */
const reporter = (parent: Owner, id: string, agentId: string): Bond["report"] => {
  let last: { calls: number; asking: number; usage: Usage } = { calls: 0, asking: 0, usage: NOTHING_SPENT }
  return (state, events) => {
    const now = { calls: state.turn.callCount, asking: Number(waitsForPerson(state)), usage: newUsageOf(state.turn) }
    const [calls, asking, usage] = [
      now.calls - last.calls,
      now.asking - last.asking,
      addUsage(now.usage, last.usage, -1),
    ]
    last = now
    parent.dispatch({ _tag: "ChildReported", id, agentId, events: events.filter(isPublic), calls, asking, usage })
  }
}

const stop = (child: Child): void => child.dispatch({ _tag: "Cancel", error: parentEnded() })

const refusal = (message: string): WorkspaceError => new WorkspaceError({ reason: { _tag: "InvalidRequest" }, message })

const transcript = (): Schema.Codec<ReadonlyArray<Message>, Schema.Json> => Schema.toCodecJson(Schema.Array(Message))

/** A turn, as it pays for a summary. That is no subagent, but it spends from the same budget. */
export class Payer {
  readonly #driver: Owner
  readonly #siblings: Children

  constructor(driver: Owner, siblings: Children) {
    this.#driver = driver
    this.#siblings = siblings
  }

  /** The reports name no call, so only their counts are heard. */
  charge(): Effect.Effect<Bond, AgentError> {
    const error = this.#siblings.overspent
    if (error !== undefined) return Effect.fail(error)
    const report = reporter(this.#driver, "", "")
    return Effect.succeed({ siblings: this.#siblings, buffer: this.#driver.buffer, attach: () => {}, report })
  }
}

/** A call, as the turns that start inside it see it. */
export class RunningCall extends Payer {
  readonly #driver: Owner
  readonly #siblings: Children
  readonly #id: string
  /** The task tool has chosen its child's id beforehand. */
  readonly #agentId: string | undefined
  readonly #children: Array<Child> = []
  #isOver = false

  constructor(driver: Owner, siblings: Children, id: string, agentId: string | undefined) {
    super(driver, siblings)
    this.#driver = driver
    this.#siblings = siblings
    this.#id = id
    this.#agentId = agentId
  }

  /** What a new child is planned from. */
  offspring(): { readonly parent: Lineage; readonly agentId: string } {
    const { services, plan, state } = this.#driver
    const parent = { services, plan, mode: state.turn.mode, conversations: this.#siblings.conversations }
    return { parent, agentId: this.#agentId ?? randomUUID() }
  }

  /** Counts a new child, or says why there can be none. */
  adopt(agentId: string): Effect.Effect<Bond, AgentError> {
    const error = this.#isOver ? parentEnded() : (this.#siblings.overspent ?? this.#siblings.count())
    if (error !== undefined) return Effect.fail(error)
    return Effect.succeed({
      siblings: this.#siblings,
      buffer: this.#driver.buffer,
      attach: (child) => (this.#isOver ? stop(child) : void this.#children.push(child)),
      report: reporter(this.#driver, this.#id, agentId),
    })
  }

  end(): Effect.Effect<void> {
    this.#isOver = true
    if (this.#children.length === 0) return Effect.void
    const children = this.#children.splice(0)
    children.forEach(stop)
    return Effect.forEach(children, ({ ended }) => Deferred.await(ended), { discard: true })
  }
}

export class Children {
  readonly #driver: Owner
  /** The children among which this turn is one. */
  readonly #above: Children | undefined
  /** Counts the children's children too. */
  #started = 0
  /** The ids of the task tool's children that are running. */
  #busy: Set<string> | undefined

  constructor(driver: Owner, above: Children | undefined) {
    this.#driver = driver
    this.#above = above
  }

  /** This turn's children, its parent's, and so on. */
  get #line(): ReadonlyArray<Children> {
    return this.#above ? [this, ...this.#above.#line] : [this]
  }

  get bounds(): Bounds {
    const turns = this.#line.map((children) => children.#driver.state.turn)
    return {
      callsLeft: Math.min(...this.#line.map((children) => children.#driver.ownCallsLeft)),
      mayChange: turns.every(({ mode }) => mode === "agent"),
      budget: this.#line.map((children) => children.#driver.ownBudget).reduce(tighter),
    }
  }

  /** Set once no more turns may start, because a budget is spent. */
  get overspent(): AgentError | undefined {
    const { budget } = this.bounds
    return budget && budget.left < 0 ? tokenLimit(budget.limit) : undefined
  }

  /** The conversations that are held while the children run. */
  get conversations(): ReadonlyArray<string> {
    return this.#line.flatMap((children) => children.#driver.plan.options.conversation ?? [])
  }

  count(): AgentError | undefined {
    const line = this.#line
    if (this.#driver.plan.options.subagents.maxDepth < 1) return tooDeep(line.length - 1)
    for (const children of line) {
      const { maxCount } = children.#driver.plan.options.subagents
      if (children.#started >= maxCount) return tooManySubagents(maxCount)
    }
    for (const children of line) children.#started += 1
    return undefined
  }

  /** Runs a call. A turn that starts inside it is a child, and has ended by the time that the call has. */
  during<A, E>(id: string, work: Effect.Effect<A, E>, agentId?: string): Effect.Effect<A, E> {
    const call = new RunningCall(this.#driver, this, id, agentId)
    return Effect.ensuring(
      Effect.provideService(work, Parent, call),
      Effect.suspend(() => call.end()),
    )
  }

  /** Runs work of the turn's own, such as a summary. The turn pays for any turn that starts inside it. */
  payingFor<A, E>(work: Effect.Effect<A, E>): Effect.Effect<A, E> {
    return Effect.provideService(work, Parent, new Payer(this.#driver, this))
  }

  /** A child's messages are kept with its results in the parent's history, so any process can resume it. */
  #runsOf(agentId: string): Array<Delegation> {
    return this.#driver.journal.transcript.flatMap((message) => {
      const stored = message.role === "tool" ? task.restore(message.memo?.exact, undefined)?.result : undefined
      return stored?.agentId === agentId ? [stored] : []
    })
  }

  /** Serves the task tool. */
  delegate(id: string, request: TaskRequest): Effect.Effect<Delegation, WorkspaceError> {
    return Effect.suspend(() => {
      const { resume: agentId = randomUUID() } = request
      const busy = (this.#busy ??= new Set())
      const earlier = request.resume === undefined ? [] : this.#runsOf(agentId)
      if (busy.has(agentId)) return Effect.fail(refusal("That subagent is still running. Wait for its answer."))
      if (request.resume !== undefined && earlier.length === 0)
        return Effect.fail(refusal("This conversation has no subagent with that id. Start a new one."))
      busy.add(agentId)
      const forget = Effect.sync(() => busy.delete(agentId))
      return Effect.ensuring(this.during(id, runTask(this.#driver, request, agentId, earlier), agentId), forget)
    })
  }
}

const runTask = Effect.fnUntraced(function* (
  { services, plan, runAside }: Owner,
  request: TaskRequest,
  agentId: string,
  earlier: ReadonlyArray<Delegation>,
): Effect.fn.Return<Delegation, WorkspaceError> {
  const kind = earlier[0]?.kind ?? request.kind
  const custom = plan.options.subagents.kinds.find(({ name }) => name === kind)
  // Resuming never makes a child able to do more.
  const isReadonly = Boolean(
    request.readonly || earlier[0]?.isReadonly || (custom ? custom.readonly : kind === "explore"),
  )
  const names = custom?.tools
  const tools: Turn.Options = names
    ? { tools: [...new Set(plan.tools.values())].filter(({ name }) => names.includes(name)), mcp: false }
    : { tools: plan.options.tools }
  const history = yield* Effect.mapError(
    Effect.forEach(earlier, ({ messages }) => Schema.decodeEffect(transcript())(messages)),
    () => refusal("That subagent's history cannot be read. Start a new one."),
  )
  const options: Turn.Options = {
    mode: isReadonly ? "ask" : undefined,
    prompt: request.prompt,
    history: history.flat(),
    model: custom?.model ?? request.model,
    system: [plan.options.system, custom?.system].filter(Boolean).join("\n\n") || undefined,
    ...tools,
  }
  const ending = yield* Effect.result(runAside(services, options, builtIn))
  const isError = ending._tag === "Failure"
  const messages = (isError ? ending.failure.partial : ending.success)?.messages ?? []
  const answer = isError ? `The subagent failed. ${ending.failure.message}` : ending.success.answer
  if (isError && messages.length === 0) return yield* refusal(answer)
  const results = messages.filter((message) => message.role === "tool")
  return {
    agentId,
    kind,
    isReadonly,
    answer,
    isError,
    calls: results.length,
    hasChangedFiles: results.some(({ memo, content }) => changesFile(fromStored(memo?.exact, content))),
    messages: yield* Effect.orDie(Schema.encodeEffect(transcript())(messages)),
  }
})
