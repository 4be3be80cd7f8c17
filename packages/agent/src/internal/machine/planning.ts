/**
 * What each mode allows, and how the mode changes. The service only asks its model to keep to a mode, so it is enforced
 * here, before the workspace or the policy is heard.
 *
 * A plan or a switch is a call, like a question, so that the history holds its answer and a resume does not ask twice.
 */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import { user } from "../../Message.ts"
import type { Answer, Mode, Plan, Proposal, Switch } from "../../Planning.ts"
import { toTodo } from "../history/todos.ts"
import { failure, settlements } from "./answers.ts"
import type { OpenCall, Settlement } from "./callTypes.ts"
import { type Draft, recordOpenPart } from "./draft.ts"
import { setTodos } from "./todos.ts"
import type { TurnState } from "./types.ts"

/** The service's names. Its debug mode edits files and runs commands. */
const MODE_IDS = new Map<string, Mode>([
  ["agent", "agent"],
  ["debug", "agent"],
  ["plan", "plan"],
  ["ask", "ask"],
  ["chat", "ask"],
  ["search", "ask"],
])

/** The proposal in a query, or why it holds none. */
export const switchIn = ({ args }: AgentV1.SwitchModeRequestQuery): Switch | string => {
  const mode = MODE_IDS.get(args?.targetModeId.trim().toLowerCase() ?? "")
  return mode ? { type: "switch", mode, explanation: args?.explanation ?? "" } : "The modes are agent, plan and ask."
}

export const planIn = ({ args }: AgentV1.CreatePlanRequestQuery): Plan | string => {
  const { name = "", overview = "", plan = "", todos = [], phases = [] } = args ?? {}
  const items = todos.length > 0 ? todos : phases.flatMap((phase) => phase.todos)
  if ((plan + overview).trim() === "" && items.length === 0) return "It holds no plan."
  return { type: "plan", name, overview, plan, todos: items.map(toTodo) }
}

const targetOf = (proposal: Proposal): Mode => (proposal.type === "plan" ? "agent" : proposal.mode)

export const allowsMore = ({ mode }: TurnState, proposal: Proposal): boolean =>
  mode !== "agent" && targetOf(proposal) === "agent"

/** Whatever is not known only to read counts as a change. */
const mayChange = ({ config }: TurnState, { call, job }: OpenCall): boolean => {
  // A subagent is held to its parent's mode.
  if (job._tag === "Builtin") return job.builtin.access !== "read" && job.builtin.access !== "subagent"
  if (job._tag !== "Tool") return false
  const tool = config.tools.get(call.name)
  return (tool?.isReadOnly ?? tool?.mcp?.hints.readOnlyHint) !== true
}

const success = (text: string): Settlement => ({
  content: [{ type: "text", text }],
  isError: false,
  verdict: "approved",
})

const NOBODY_TO_ASK: Record<Proposal["type"], string> = {
  plan: "The plan was shown, but nobody can be asked to approve it now. Do not begin the work. End your turn.",
  switch: "That mode needs the user's approval, and nobody can be asked. Go on in this mode.",
}

/** The result of a call that the mode alone decides. A refusal is not remembered, since the mode may change. */
export const settledByMode = (turn: TurnState, open: OpenCall): Settlement | undefined => {
  const { job } = open
  if (job._tag === "Proposal") {
    const { proposal } = job
    if (proposal.type === "switch" && !allowsMore(turn, proposal)) return success(`The mode is now ${proposal.mode}.`)
    return turn.config.canPropose ? undefined : failure(NOBODY_TO_ASK[proposal.type])
  }
  if (turn.mode === "agent" || !mayChange(turn, open)) return undefined
  const advice = turn.mode === "plan" ? "Put the change in your plan." : "Describe the change instead."
  return {
    ...settlements.declined(`Nothing may be changed or run in ${turn.mode} mode. ${advice}`),
    neverStarted: true,
  }
}

/** An untyped handler may return anything, and only `true` approves. */
export const settlementFor = ({ type }: Proposal, answer: Answer | undefined): Settlement => {
  const what = type === "plan" ? "the plan" : "the switch"
  if (answer === true) return success(`The user approved ${what}. The mode is now agent.`)
  const words: unknown = typeof answer === "object" ? answer?.revise : undefined
  return typeof words === "string" && words.trim() !== ""
    ? failure(`The user did not approve ${what}, and says: ${words.toWellFormed()}`)
    : { ...failure(`The user rejected ${what}.`), verdict: "rejected" }
}

export const setMode = ({ turn, events }: Draft, mode: Mode): void => {
  if (mode === turn.mode) return
  turn.mode = mode
  events.push({ type: "mode", mode })
}

/** Shows a new call's plan. From then on nothing changes until the user, if there is one, has approved. */
export const noteCall = (draft: Draft, { job }: OpenCall): void => {
  const { turn } = draft
  if (turn.lastPlan === "approved") turn.lastPlan = undefined
  if (job._tag !== "Proposal" || job.proposal.type !== "plan") return
  draft.events.push(job.proposal)
  if (turn.config.canPropose && turn.mode === "agent") setMode(draft, "plan")
}

export const noteResult = (draft: Draft, { job }: OpenCall, { verdict }: Settlement): void => {
  if (job._tag !== "Proposal" || verdict === undefined) return
  const { proposal } = job
  if (verdict === "approved") setMode(draft, targetOf(proposal))
  if (proposal.type !== "plan") return
  draft.turn.lastPlan = verdict
  if (verdict === "approved" && proposal.todos.length > 0) setTodos(draft, proposal.todos)
}

const GO_ON = "The plan is approved. Carry it out."

/** For a model that ended its turn on an approved plan. Like a steering message, this prompt begins no turn. */
export const promptToWork = (draft: Draft): void => {
  const { turn } = draft
  recordOpenPart(draft)
  turn.lastPlan = undefined
  turn.isMidText = false
  draft.commands.push({ _tag: "Record", message: { ...user(GO_ON), memo: { isSteering: true } } })
  draft.events.push({ type: "mode", mode: turn.mode })
}
