/** Asks the caller's policy about a call, or its `approve` about a query. Whatever fails means no. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { ToolCallPart } from "../../Message.ts"
import * as Policy from "../../Policy.ts"
import type { Query } from "../../Turn.ts"
import { preview } from "../builtins/perform.ts"
import type { Job } from "../machine/callTypes.ts"
import type { Plan } from "../plan.ts"
import { asEffect, copyOf, recover } from "./callbacks.ts"
import type { DriverHandle } from "./DriverHandle.ts"

const describeCall = Effect.fnUntraced(function* (
  { tools, workspace, options: { policy } }: Plan,
  { id, name, args: own }: ToolCallPart,
  job: Job,
): Effect.fn.Return<Policy.Call, unknown> {
  const args = copyOf(own)
  if (job._tag !== "Builtin") {
    const asks = tools.get(name)?.needsApproval
    const needsApproval = Boolean(typeof asks === "function" ? yield* asEffect(asks(args, { id })) : asks)
    return { id, name, args, access: "tool", needsApproval }
  }
  const { access, request } = job.builtin
  const diff = workspace && policy && (yield* preview(workspace, request))
  const needsApproval = access !== "read" && !workspace?.allow.includes(access)
  return { id, name, args, access, needsApproval, ...(diff !== undefined && { diff }) }
})

const COULD_NOT_DECIDE = Policy.decline("Its approval could not be decided.")

/** An untyped policy may return anything, and only `allow` allows. */
const checked = (decision: Policy.Decision): Policy.Decision =>
  decision?._tag === "Allow" || typeof decision?.reason === "string" ? decision : COULD_NOT_DECIDE

export const decideCall = (driver: DriverHandle, call: ToolCallPart, job: Job): Effect.Effect<void> => {
  const { policy = (asked) => Effect.succeed(Policy.standard(asked)) } = driver.plan.options
  return Effect.flatMap(describeCall(driver.plan, call, job), (asked) => asEffect(policy(asked))).pipe(
    Effect.map(checked),
    recover((cause) =>
      Cause.hasInterruptsOnly(cause)
        ? Effect.succeed(COULD_NOT_DECIDE)
        : Effect.as(Effect.logError(`The policy failed on a call to ${call.name}.`, cause), COULD_NOT_DECIDE),
    ),
    Effect.map((decision) => driver.dispatch({ _tag: "CallDecided", id: call.id, decision })),
  )
}

export const decideQuery = (driver: DriverHandle, id: number, query: Query): Effect.Effect<void> =>
  Effect.suspend(() => asEffect(driver.plan.options.approve?.(query) ?? Effect.succeed(false))).pipe(
    recover(() => Effect.succeed(false)),
    Effect.map((isApproved) => driver.dispatch({ _tag: "QueryDecided", id, isApproved })),
  )
