/** Checks a turn's options and fills in their defaults, before anything is locked or sent. */
import type { Credentials } from "@caretwire/auth/Credentials"
import type { Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import type { Around } from "../../Around.ts"
import type { Selection } from "../../Catalog.ts"
import type { ConversationStore } from "../../ConversationStore.ts"
import type * as McpServers from "../../McpServers.ts"
import { type Message, user, type UserMessage } from "../../Message.ts"
import type { Models } from "../../Models.ts"
import { translating } from "../../shared/HostErrors.ts"
import { resolve } from "../../shared/OptionTable.ts"
import * as TurnOptions from "../../shared/TurnOptions.ts"
import type { Tool } from "../../Tool.ts"
import type * as Workspace from "../../Workspace.ts"
import { contextOf } from "../builtins/offer.ts"
import { invalidInput } from "../errors/own.ts"
import { DEFAULT_MODEL, needsSimpleSchemas } from "../models/families.ts"
import { makeOffer, type Offer } from "../request/offer.ts"
import { byEveryName } from "../callerTools/toolNames.ts"
import { bind, type Lineage } from "./child.ts"

/** What turns run on. */
export interface Services {
  readonly transport: Transport["Service"]
  readonly credentials: Credentials["Service"]
  readonly models: Models["Service"]
  readonly store: ConversationStore["Service"]
  /** The stored turns that are running on these services, by conversation and id. */
  readonly running?: Map<string, { readonly cancel: Effect.Effect<void, AgentError> }>
  /** If true, an open stream does not keep the process alive. */
  readonly isBackground: boolean
  /** If true, a host runs the tools and keeps the history, and the turn tells it when a batch of calls is complete. */
  readonly reportsBatches?: boolean
}

export interface Plan {
  readonly options: TurnOptions.Resolved
  readonly model: string
  /** The model as the turn alone names it, for when it lacks an effort or a speed that only the defaults ask for. */
  readonly ownSelection: Selection | undefined
  readonly prompt: UserMessage | undefined
  readonly structure: TurnOptions.Structure | undefined
  /** By every name that the service may use for them. */
  readonly tools: ReadonlyMap<string, Tool>
  readonly offer: Offer
  /** The most of one result that a request replays. */
  readonly replayedBytes: number
  readonly workspace: Workspace.Service | undefined
  readonly mcp: McpServers.Offer | undefined
  readonly servesTasks: boolean
  /** The conversation that its background commands belong to. A subagent without one uses its parent's. */
  readonly commandOwner: string | undefined
  /** The outermost first. A parent's are inside a child's own, so that they see the arguments that the child leaves. */
  readonly arounds: ReadonlyArray<Around>
  readonly hooks?: Workspace.TurnHooks | undefined
  /** Set for a subagent. */
  readonly agentId: string | undefined
}

const NO_TOOLS: Plan["tools"] = new Map()

export const hasBadImage = ({ content }: Pick<Message, "content">): boolean =>
  content.some((part) => part.type === "image" && (part.data.length === 0 || !part.mediaType.startsWith("image/")))

/** One result must not fill the history, or every later turn would pay for it or fail. */
export const replayedBytesOf = ({ limits, historyCeiling }: TurnOptions.Resolved): number =>
  limits.resultBytes ?? Math.ceil(Math.max(1, historyCeiling.bytes) / 4)

export const makePlan = Effect.fnUntraced(function* (
  given: TurnOptions.Structured,
  defaults: TurnOptions.Resolved,
  child?: { readonly parent: Lineage; readonly agentId: string },
): Effect.fn.Return<Plan, AgentError> {
  const asked = yield* translating(() => resolve(TurnOptions.turn, defaults, given))
  const options = child ? bind(asked, child.parent, child.agentId) : asked
  const { prompt: text, images, tools: own, maxValueDepth } = options
  if (own.length > 0) yield* translating(() => own.forEach((tool) => TurnOptions.checkToolFields(Object(tool))))
  const workspace = options.workspace || undefined
  const model = options.model || DEFAULT_MODEL
  const prompt = text.trim() === "" && images.length === 0 ? undefined : user(text, images)
  if ((prompt !== undefined && hasBadImage(prompt)) || options.history?.some(hasBadImage)) {
    return yield* invalidInput("An image needs some bytes and a media type such as image/png.")
  }
  const hasDefaultVariant =
    options.effort !== given.effort || options.fast !== given.fast || options.context !== given.context
  const workspaceContext = workspace && {
    ...contextOf(workspace),
    hasBackground: workspace.background !== undefined,
    possible: options.policy === undefined ? workspace.allow : (["write", "shell"] as const),
  }
  const mcp = options.mcp ? yield* options.mcp.offer(own.map(({ name }) => name)) : undefined
  const tools = mcp ? [...own, ...mcp.tools] : own
  const commandOwner = options.conversation ?? child?.parent.plan.commandOwner
  if (workspaceContext) workspaceContext.env.terminalsFolder = workspace?.background?.folderOf(commandOwner) ?? ""
  const { task, kinds, maxDepth, maxCount } = options.subagents
  const servesTasks =
    (task ?? (!child && (workspace !== undefined || kinds.length > 0))) && maxDepth > 0 && maxCount > 0
  const offer = yield* translating(() =>
    makeOffer({
      system: options.system,
      tools,
      simplifiesSchemas: options.simplifySchemas ?? needsSimpleSchemas(model),
      allowsWeb: options.approve !== undefined,
      allowsQuestions: options.onQuestion !== undefined,
      allowsPlans: options.onProposal !== undefined || options.mode !== "agent",
      workspace: workspaceContext,
      subagentKinds: servesTasks ? kinds : undefined,
      mcp,
      maxValueDepth,
    }),
  )
  const above = child?.parent.plan.arounds ?? []
  return {
    options,
    arounds: options.around && !above.includes(options.around) ? [options.around, ...above] : above,
    agentId: child?.agentId,
    model,
    ownSelection: given.model && !defaults.model && hasDefaultVariant ? TurnOptions.selectionOf(given) : undefined,
    prompt,
    structure: given[TurnOptions.withStructure],
    tools: tools.length === 0 ? NO_TOOLS : byEveryName(tools, offer.renames),
    offer,
    replayedBytes: replayedBytesOf(options),
    workspace,
    mcp,
    servesTasks,
    commandOwner,
  }
})
