/** The options of a subagent: what it takes from its parent, and what it can never exceed. */
import * as Effect from "effect/Effect"
import type { Around } from "../../Around.ts"
import type { Mode } from "../../Planning.ts"
import * as Policy from "../../Policy.ts"
import { inherit, type Resolved } from "../../shared/TurnOptions.ts"
import type * as Workspace from "../../Workspace.ts"
import { asEffect } from "../callerTools/toolOutput.ts"

/** The part of the parent's plan that binds a child. */
interface Plan {
  readonly options: Resolved
  readonly workspace: Workspace.Service | undefined
  readonly commandOwner: string | undefined
  readonly arounds: ReadonlyArray<Around>
}

/** Where a child comes from. */
export interface Lineage {
  /** The same object for every turn of one agent. */
  readonly services: object
  readonly plan: Plan
  /** The conversations that the parent and its own parents hold. */
  readonly conversations: ReadonlyArray<string>
  /** The parent's mode now, which may not be the one that it began in. */
  readonly mode: Mode
}

/** A child on another agent keeps that agent's defaults. */
export const defaultsUnder = ({ services, plan, mode }: Lineage, own: object, defaults: Resolved): Resolved =>
  services === own
    ? {
        ...inherit("subagent", plan.options, defaults),
        mode,
        subagents: { ...plan.options.subagents, task: undefined },
      }
    : defaults

export const bind = (own: Resolved, parent: Lineage, agentId: string): Resolved => {
  const above = parent.plan.options
  const place = placeOf(own.workspace || undefined, parent.plan)
  return {
    ...own,
    mode: parent.mode === "agent" ? own.mode : "ask",
    onProposal: undefined,
    workspace: place.workspace,
    policy: policyOf(own.policy, parent.plan, place, agentId),
    approve: approveOf(own.approve, parent.plan),
    limits: { ...own.limits, callsPerTurn: Math.min(own.limits.callsPerTurn, above.limits.callsPerTurn) },
    subagents: { ...own.subagents, maxDepth: Math.min(own.subagents.maxDepth, above.subagents.maxDepth - 1) },
    // The parent cannot let go of its conversation before the child has ended.
    whenBusy: parent.conversations.some((name) => name === own.conversation) ? "fail" : own.whenBusy,
  }
}

interface Place {
  readonly workspace: Workspace.Service | undefined
  /** What the workspace would do unasked, although only one of the two turns allows it. */
  readonly withheld: ReadonlyArray<Workspace.Permission>
}

const beyond = (one: Workspace.Service, other: Workspace.Service | undefined): Place["withheld"] =>
  one.allow.filter((permission) => !other?.allow.includes(permission))

const isReach = (permission: Workspace.Permission): boolean => permission === "network" || permission === "unconfined"

/** In its parent's folder, a child works through its parent's open turn, which then has its changes for undo. */
const placeOf = (own: Workspace.Service | undefined, { workspace: shared, options }: Plan): Place => {
  if (own === undefined) return { workspace: undefined, withheld: [] }
  if (shared?.environment.folder !== own.environment.folder) return { workspace: own, withheld: beyond(own, shared) }
  const workspace = { ...shared, openTurn: undefined }
  if (own === options.workspace) return { workspace, withheld: [] }
  // Where the parent's workspace assesses nothing, the child's assessment must not stand for its `allow`.
  const unassessed = shared.assess ? [] : (["write", "shell"] as const).filter((one) => !shared.allow.includes(one))
  return { workspace: withDenialsOf(own, workspace), withheld: [...beyond(shared, own), ...unassessed] }
}

const denialOf = (
  workspace: Workspace.Service | undefined,
  action: Workspace.Action,
): Effect.Effect<string | undefined> =>
  workspace?.assess ? Effect.map(workspace.assess(action), ({ denial }) => denial) : Effect.undefined

/** An assessment says nothing of hidden files. Only a read does. */
const whyHidden = (workspace: Workspace.Service, path: string): Effect.Effect<string | undefined> =>
  Effect.match(workspace.read({ path, limit: 1 }), {
    onSuccess: () => undefined,
    onFailure: ({ reason, message }) => (reason._tag === "Hidden" ? message : undefined),
  })

const refusalOf = Effect.fnUntraced(function* (workspace: Workspace.Service, action: Workspace.Action) {
  const path = "path" in action ? action.path : undefined
  return (yield* denialOf(workspace, action)) ?? (path === undefined ? undefined : yield* whyHidden(workspace, path))
})

const withDenialsOf = (own: Workspace.Service, shared: Workspace.Service): Workspace.Service => ({
  ...shared,
  assess: Effect.fnUntraced(function* (action) {
    const denial = yield* refusalOf(own, action)
    if (denial !== undefined) return { needs: [], denial }
    return shared.assess ? yield* shared.assess(action) : { needs: [] }
  }),
  grep: Effect.fnUntraced(function* (request) {
    const found = yield* shared.grep(request)
    const isReadable = ({ path }: Workspace.GrepFile): Effect.Effect<boolean> =>
      Effect.map(refusalOf(own, { _tag: "Read", path }), (denial) => denial === undefined)
    return { ...found, files: yield* Effect.filter(found.files, isReadable) }
  }),
})

/** The child's own policy may only decline. The parent's is asked last, because it may be a person. */
const policyOf = (
  given: Policy.Policy | undefined,
  plan: Plan,
  { workspace, withheld }: Place,
  agentId: string,
): Policy.Policy | undefined => {
  const above = plan.options.policy
  const own = given === above ? undefined : given
  const isShared = workspace?.assess === plan.workspace?.assess
  if (!above && !own && withheld.length === 0 && isShared) return undefined
  const isInParentsFolder = workspace?.environment.folder === plan.workspace?.environment.folder
  return Effect.fnUntraced(function* (asked) {
    const { access, mcp } = asked
    const denial = mcp && (yield* denialOf(plan.workspace, { _tag: "Mcp", server: mcp.server, tool: mcp.tool }))
    if (denial !== undefined) return Policy.decline(denial)
    const reach = access === "shell" ? withheld.filter(isReach) : []
    if (isInParentsFolder && reach.length > 0)
      return Policy.decline(`Commands in this folder run with ${reach.join(" and ")}, which this subagent lacks.`)
    const lacks = [...withheld.filter((permission) => permission === access), ...reach]
    const needs = [...new Set([...asked.needs, ...lacks])]
    const call = { agentId, ...asked, needs, needsApproval: asked.needsApproval || lacks.length > 0 }
    const first = own && (yield* asEffect(own(call)))
    if (own && first?._tag !== "Allow") return first ?? Policy.decline()
    const decision = above ? yield* asEffect(above(call)) : Policy.standard(call)
    const escapes =
      decision?._tag === "Allow" && reach.includes("unconfined") && !decision.grant?.includes("unconfined")
    return escapes ? Policy.decline("A subagent's commands may leave the sandbox only if its parent's may.") : decision
  })
}

/** A child gets to the web only where its parent would. */
const approveOf = (own: Resolved["approve"], { options: { approve }, workspace }: Plan): Resolved["approve"] =>
  own &&
  approve &&
  Effect.fnUntraced(function* (query) {
    const denial = query.kind === "web-fetch" && (yield* denialOf(workspace, { _tag: "WebFetch", url: query.subject }))
    if (typeof denial === "string") return false
    return (own === approve || (yield* asEffect(own(query))) === true) && (yield* asEffect(approve(query)))
  })
