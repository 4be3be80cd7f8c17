/**
 * Decides a call or a query. The workspace is asked first, and its denial is final. Then the caller's policy decides a
 * call, and its `approve` a query. Whatever fails means no.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { ToolCallPart } from "../../Message.ts"
import * as Policy from "../../Policy.ts"
import type { Query } from "../../Turn.ts"
import type { Action, Assessment, Need } from "../../Workspace.ts"
import { noSandbox } from "../errors/own.ts"
import type { Job } from "../machine/callTypes.ts"
import type { Input } from "../machine/types.ts"
import type { Plan } from "../turn/plan.ts"
import { asEffect, copyOf, recover } from "./callbacks.ts"
import type { DriverHandle } from "./DriverHandle.ts"
import { previewCall } from "./workspaceCall.ts"

type Ruling = Omit<Extract<Input, { _tag: "CallDecided" }>, "_tag" | "id">

const assess = ({ workspace }: Plan, action: Action | undefined, needs: Array<Need> = []): Effect.Effect<Assessment> =>
  action && workspace?.assess ? workspace.assess(action) : Effect.succeed({ needs })

const assessCall = (plan: Plan, { name }: ToolCallPart, job: Job): Effect.Effect<Assessment> => {
  if (job._tag !== "Builtin") {
    const mcp = plan.tools.get(name)?.mcp
    return assess(plan, mcp && { _tag: "Mcp", server: mcp.server, tool: mcp.tool })
  }
  const { access, request } = job.builtin
  return assess(plan, request, access === "read" || plan.workspace?.allow.includes(access) ? [] : [access])
}

const describeCall = Effect.fnUntraced(function* (
  driver: DriverHandle,
  { id, name, args: own }: ToolCallPart,
  job: Job,
  { needs, caution, path }: Assessment,
): Effect.fn.Return<Policy.Call, unknown> {
  const { tools, workspace, options } = driver.plan
  const args = copyOf(own)
  const call = { id, name, args, needs: [...needs], ...(caution && { caution }), ...(path && { path }) }
  if (job._tag !== "Builtin") {
    const { needsApproval: asks, mcp } = tools.get(name) ?? {}
    const needsApproval = Boolean(typeof asks === "function" ? yield* asEffect(asks(args, { id })) : asks)
    return { ...call, access: "tool", needsApproval, ...(mcp && { mcp }) }
  }
  const { access, request } = job.builtin
  const diff = workspace && options.policy && (yield* previewCall(driver, workspace, request))
  const needsApproval = needs.some((need) => need !== "unconfined")
  return { ...call, access, needsApproval, ...(diff !== undefined && { diff }) }
})

const COULD_NOT_DECIDE: Ruling = { decision: Policy.decline("Its approval could not be decided.") }

/** An untyped policy may return anything, and only `allow` allows. A command leaves the sandbox only by name. */
const rulingOf = (decision: Policy.Decision, { needs, caution }: Assessment): Ruling => {
  if (decision?._tag !== "Allow") return typeof decision?.reason === "string" ? { decision } : COULD_NOT_DECIDE
  const grant = Array.isArray(decision.grant) ? decision.grant : []
  if (needs.includes("unconfined") && !grant.includes("unconfined"))
    return { decision: Policy.decline("No sandbox works here."), failure: noSandbox(caution) }
  // `write` and `shell` are spent by letting the call run.
  const granted = [...new Set<Need>([...needs, ...grant])].filter((need) => need !== "write" && need !== "shell")
  return granted.length === 0 ? { decision } : { decision, granted }
}

const rule = Effect.fnUntraced(function* (
  driver: DriverHandle,
  call: ToolCallPart,
  job: Job,
): Effect.fn.Return<Ruling, unknown> {
  const { plan } = driver
  const assessment = yield* assessCall(plan, call, job)
  if (assessment.denial !== undefined) return { decision: Policy.decline(assessment.denial) }
  const asked = yield* describeCall(driver, call, job, assessment)
  const { policy } = plan.options
  return rulingOf(policy ? yield* asEffect(policy(asked)) : Policy.standard(asked), assessment)
})

export const decideCall = (driver: DriverHandle, call: ToolCallPart, job: Job): Effect.Effect<void> =>
  rule(driver, call, job).pipe(
    recover((cause) =>
      Cause.hasInterruptsOnly(cause)
        ? Effect.succeed(COULD_NOT_DECIDE)
        : Effect.as(Effect.logError(`The policy failed on a call to ${call.name}.`, cause), COULD_NOT_DECIDE),
    ),
    Effect.map((ruling) => driver.dispatch({ _tag: "CallDecided", id: call.id, ...ruling })),
  )

const approves = Effect.fnUntraced(function* (plan: Plan, query: Query): Effect.fn.Return<boolean, unknown> {
  const { denial } = yield* assess(
    plan,
    query.kind === "web-fetch" ? { _tag: "WebFetch", url: query.subject } : undefined,
  )
  if (denial !== undefined || plan.options.approve === undefined) return false
  const answer: unknown = yield* asEffect(plan.options.approve(query))
  return answer === true
})

export const decideQuery = (driver: DriverHandle, id: number, query: Query): Effect.Effect<void> =>
  approves(driver.plan, query).pipe(
    recover(() => Effect.succeed(false)),
    Effect.map((isApproved) => driver.dispatch({ _tag: "QueryDecided", id, isApproved })),
  )
