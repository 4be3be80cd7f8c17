/**
 * What needs approval, and what an answer to it means, for calls and for the service's web queries. The workspace is heard
 * first, and its denial is final. Then the caller's policy decides a call, and its `approve` a query. The driver only
 * carries the questions and the answers.
 */
import type { AgentError } from "../../AgentError.ts"
import * as Policy from "../../Policy.ts"
import type { Query } from "../../Turn.ts"
import type { Action, Assessment, Need } from "../../Workspace.ts"
import { originOf, type Request } from "../builtins/registry.ts"
import { noSandbox } from "../errors/own.ts"
import { nowhereToWait } from "../errors/turns.ts"
import type { Job, OpenCall } from "./callTypes.ts"
import type { CallSay, Command, Config, DecideCall } from "./types.ts"

export type Ruling =
  /** The request carries `granted` to the workspace. */
  | { readonly _tag: "Allow"; readonly granted: ReadonlyArray<Need> }
  /** A `failure` ends the turn, once its open calls have ended. */
  | (Extract<Policy.Decision, { _tag: "Decline" }> & { readonly failure?: AgentError })
  | { readonly _tag: "Suspend"; readonly asked: Policy.Call }

/** What a call needs by the workspace's `allow` alone. Its `assess` may know better. */
export const presumed = ({ workspaceAllows }: Config, job: Job): Assessment => {
  if (job._tag !== "Builtin") return { needs: [] }
  const { access } = job.builtin
  return { needs: access === "read" || access === "subagent" || workspaceAllows?.includes(access) ? [] : [access] }
}

/** What a built-in call does in the workspace, if anything. */
const inWorkspace = (request: Request): Action | undefined => {
  if (request._tag === "DownloadResource") return { _tag: "Write", path: request.path, content: "" }
  return request._tag === "Task" || request._tag === "ListResources" || request._tag === "ReadResource"
    ? undefined
    : request
}

export const actionOf = ({ tools }: Config, { call, job }: OpenCall): Action | undefined => {
  if (job._tag === "Builtin") return inWorkspace(job.builtin.request)
  const mcp = tools.get(call.name)?.mcp
  return mcp && { _tag: "Mcp", server: mcp.server, tool: mcp.tool }
}

/** The first question about a new call, or undefined if it may run unasked. */
export const askAboutCall = (config: Config, open: OpenCall): Command | undefined => {
  const { call, job, assessment } = open
  if (job._tag === "Question" || job._tag === "Proposal") return undefined
  const action = config.canAssess ? actionOf(config, open) : undefined
  const asks = job._tag === "Tool" ? config.tools.get(call.name)?.needsApproval : assessment.needs.length > 0
  if (config.hasPolicy && !action && typeof asks !== "function")
    return { _tag: "DecideCall", call: describe(config, open, Boolean(asks)), job }
  return action || asks || open.answer ? { _tag: "AssessCall", call, job, action } : undefined
}

/** The ruling that follows from the call's assessment, or else the question for the policy. */
export const weigh = (config: Config, open: OpenCall, toolAsks: boolean): Ruling | DecideCall => {
  const { job, assessment } = open
  if (assessment.denial !== undefined) return { _tag: "Decline", reason: assessment.denial }
  const call = describe(config, open, toolAsks)
  return config.hasPolicy ? { _tag: "DecideCall", call, job } : rule(config, open, { decision: Policy.standard(call) })
}

/** A stored approval does not cover a need that has come up since, as when a path now leads to a protected file. */
export const approvalOf = ({ answer, assessment }: OpenCall): Policy.Decision | undefined =>
  answer?.decision._tag === "Allow" && assessment.needs.every((need) => isSpent(need) || answer.needs.includes(need))
    ? answer.decision
    : undefined

/** `write` and `shell` are spent by letting the call run. */
const isSpent = (need: Need): boolean => need === "write" || need === "shell"

const describe = ({ tools }: Config, open: OpenCall, toolAsks: boolean): Policy.Call => {
  const { call, job, assessment } = open
  const [{ id, name, args }, { needs, caution, path }] = [call, assessment]
  const mcp = job._tag === "Builtin" ? originOf(job.builtin.request) : tools.get(name)?.mcp
  const common = {
    id,
    name,
    args,
    needs: [...needs],
    ...(caution && { caution }),
    ...(path && { path }),
    ...(mcp && { mcp }),
  }
  const access = job._tag === "Builtin" ? job.builtin.access : "tool"
  if (approvalOf(open)) return { ...common, access, needsApproval: false, isApproved: true }
  const needsApproval = job._tag === "Builtin" ? needs.some((need) => need !== "unconfined") : toolAsks
  return { ...common, access, needsApproval }
}

export const UNDECIDED: Ruling = { _tag: "Decline", reason: "Its approval could not be decided." }

const IN_SUBAGENT =
  "It needs an approval that a subagent cannot wait for. Say in your answer what is left to do, so that the main agent can ask for it."

const suspension = ({ isSubagent, turn }: Config, asked: Policy.Call | undefined): Ruling => {
  if (isSubagent) return { _tag: "Decline", reason: IN_SUBAGENT }
  if (turn === undefined)
    return { _tag: "Decline", reason: "Its approval cannot be waited for.", failure: nowhereToWait() }
  return asked ? { _tag: "Suspend", asked } : UNDECIDED
}

/**
 * An untyped policy may return anything, and only `allow` allows. A command leaves the sandbox only by name. The policy
 * may still decline a call that was approved, but cannot suspend it again.
 */
export const rule = (config: Config, open: OpenCall, said: Extract<CallSay, { decision: unknown }>): Ruling => {
  const { needs, caution } = open.assessment
  const isOpen = said.decision?._tag === "Allow" || said.decision?._tag === "Suspend"
  const decision = (isOpen && approvalOf(open)) || said.decision
  if (decision?._tag === "Suspend") return suspension(config, said.asked)
  if (decision?._tag !== "Allow") {
    if (typeof decision?.reason !== "string") return UNDECIDED
    return { _tag: "Decline", reason: decision.reason, isByPerson: decision.isByPerson }
  }
  const grant = Array.isArray(decision.grant) ? decision.grant : []
  if (needs.includes("unconfined") && !grant.includes("unconfined"))
    return { _tag: "Decline", reason: "No sandbox works here.", failure: noSandbox(caution) }
  const granted = [...new Set<Need>([...needs, ...grant])].filter((need) => !isSpent(need))
  return { _tag: "Allow", granted }
}

/** Who is to be asked next about a query, or undefined if it is declined. Only the caller can approve one. */
export const askAboutQuery = (config: Config, id: number, query: Query, heard?: Assessment): Command | undefined => {
  if (!config.canApprove || heard?.denial !== undefined) return undefined
  return heard === undefined && config.canAssess && query.kind === "web-fetch"
    ? { _tag: "AssessQuery", id, action: { _tag: "WebFetch", url: query.subject } }
    : { _tag: "DecideQuery", id, query }
}
