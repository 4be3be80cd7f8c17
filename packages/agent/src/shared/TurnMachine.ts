/**
 * The life of a turn as a pure function: a state and an input in; a state, events and commands out. It has no sockets,
 * clocks or Effects. It is a seam for caretwire's own property tests, and not part of the public API.
 */
import * as Context from "effect/Context"
import * as Struct from "effect/Struct"
import { connect, retryWhenSettled } from "../internal/machine/attempts.ts"
import { type Draft, EMPTY, NONE, type RunDraft } from "../internal/machine/draft.ts"
import { recordedIn } from "../internal/machine/records.ts"
import { NO_STEERING } from "../internal/machine/steering.ts"
import { type InputByTag, type Rules, table } from "../internal/machine/table.ts"
import { advance, wakeAt } from "../internal/machine/timers.ts"
import type { Config, Input, Reaction, State, TurnState } from "../internal/machine/types.ts"
import { endCutOff, takeUp } from "../internal/machine/waiting.ts"
import type { Message } from "../Message.ts"
import type { TurnRecord } from "../TurnRecord.ts"

export type { Command, Config, Event, Input, Reaction, State } from "../internal/machine/types.ts"
export { wakeAt }

const NO_CHANGES = {}

/**
 * How a turn begins. `resumed` is the history's last turn, which this one continues unless it has a prompt.
 * The calls that an earlier process left `waiting` come before any Run.
 */
export const start = (
  config: Config,
  resumed: ReadonlyArray<Message>,
  now: number,
  { waiting = NONE, mode }: Pick<TurnRecord, "waiting" | "mode"> = {},
): Reaction => {
  const { tokens } = config.limits
  const turn: TurnState = {
    config,
    // A switch that the turn has made stands, unless the caller now gives it another mode.
    mode: mode?.from === config.mode ? mode.to : config.mode,
    lastPlan: undefined,
    todos: config.todos,
    clockAt: now,
    deadlineAt: config.startedAt + config.deadlines.turn,
    attempt: 0,
    retries: 0,
    remedies: NONE,
    changes: NO_CHANGES,
    lastError: undefined,
    verdict: undefined,
    open: EMPTY,
    queued: NONE,
    runningCount: 0,
    kept: NONE,
    approvedReads: NONE,
    askingCount: 0,
    callCount: 0,
    callsLeft: Infinity,
    recorded: recordedIn(resumed),
    rejoined: resumed.flatMap((message) => (message.role === "assistant" && message.memo?.repeated) || NONE),
    heldReads: NONE,
    lastBases: EMPTY,
    streak: undefined,
    refusals: 0,
    futileRequests: 0,
    futileInRow: 0,
    steering: NO_STEERING,
    openPart: undefined,
    hasOutput: false,
    isMidText: false,
    spent: config.spent,
    estimate: 0,
    written: 0,
    reread: 0,
    reportedOutput: config.spent.outputTokens,
    budget: tokens === Infinity ? undefined : { limit: tokens, endsAt: tokens },
    billed: undefined,
    contextSize: undefined,
  }
  const draft: Draft = { now, turn, run: undefined, events: [], commands: [] }
  if (config.turn !== undefined) endCutOff(draft, waiting)
  if (waiting.length > 0) takeUp(draft, waiting)
  const state = waiting.length > 0 ? retryWhenSettled(draft, undefined) : connect(draft, undefined)
  return { state, events: draft.events, commands: draft.commands }
}

/** `now` is in milliseconds, on any clock that does not go back. */
export const transition = (state: State, input: Input, now: number): Reaction => {
  if (input._tag === "Tick" && now < wakeAt(state)) return stay(state)
  const turn = advance(state, now)
  if ("run" in state) {
    const draft: RunDraft = { now, turn, run: { ...state.run }, events: [], commands: [] }
    return follow(table[state._tag], draft, input, state)
  }
  const draft: Draft = { now, turn, run: undefined, events: [], commands: [] }
  if (state._tag === "Closing") return follow(table.Closing, draft, input, state)
  if (state._tag === "Settling") return follow(table.Settling, draft, input, state)
  if (state._tag === "BackingOff") return follow(table.BackingOff, draft, input, state)
  return follow(table[state._tag], draft, input, state)
}

const follow = <Tag extends keyof InputByTag, D extends Draft, S extends State>(
  rules: Rules<D, S>,
  draft: D,
  input: InputByTag[Tag] & { readonly _tag: Tag },
  state: S,
): Reaction => {
  const rule = rules[input._tag]
  return rule ? { state: rule.apply(draft, input, state), events: draft.events, commands: draft.commands } : stay(state)
}

const stay = (state: State): Reaction => ({ state, events: [], commands: [] })

/** The transition that turns use. Tests wrap it, to watch it or to break it on purpose. */
export const Transition = Context.Reference<typeof transition>("caretwire/agent/TurnMachine/Transition", {
  defaultValue: () => transition,
})

/** One way from a state to a state. */
export interface Edge {
  readonly from: State["_tag"]
  readonly on: Input["_tag"]
  readonly to: State["_tag"]
}

/** Every transition that the machine can make. */
export const edges = (): ReadonlyArray<Edge> =>
  Struct.keys(table).flatMap((from) =>
    Struct.keys(table[from]).flatMap((on) => table[from][on]?.to.map((to) => ({ from, on, to })) ?? []),
  )
