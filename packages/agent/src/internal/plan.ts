/** Checks a turn's options and fills in their defaults, before anything is locked or sent. */
import type { Credentials } from "@caretwire/auth/Credentials"
import * as Value from "@caretwire/protocol/Value"
import type { Transport } from "@caretwire/transport/Transport"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { AgentError } from "../AgentError.ts"
import type { ConversationStore } from "../ConversationStore.ts"
import { ImagePart, Message, user, type UserMessage } from "../Message.ts"
import type { Models } from "../Models.ts"
import type { Tool } from "../Tool.ts"
import type * as Turn from "../Turn.ts"
import type * as Workspace from "../Workspace.ts"
import { contextOf } from "./builtins/offer.ts"
import { invalidInput } from "./errors.ts"
import type { CallLimits } from "./machine/types.ts"
import { DEFAULT_MODEL, isThirdParty, needsSimpleSchemas } from "./models/families.ts"
import { makeOffer, type Offer } from "./request/offer.ts"
import { byEveryName } from "./request/toolNames.ts"

/** What turns run on. */
export interface Services {
  readonly transport: Transport["Service"]
  readonly credentials: Credentials["Service"]
  readonly models: Models["Service"]
  readonly store: ConversationStore["Service"]
  /** If true, an open stream does not keep the process alive. */
  readonly isBackground: boolean
  /** If true, a host runs the tools and keeps the history, and the turn tells it when a batch of calls is complete. */
  readonly reportsBatches?: boolean
}

export interface Plan {
  readonly options: Turn.Options
  readonly model: string
  readonly prompt: UserMessage | undefined
  /** By every name that the service may use for them. */
  readonly tools: ReadonlyMap<string, Tool>
  readonly offer: Offer
  readonly limits: CallLimits
  readonly workspace: Workspace.Service | undefined
  readonly workspaceWarning: string | undefined
  readonly idleMs: number
  readonly turnMs: number
  readonly retries: number
  readonly maxValueDepth: number
  readonly historyCeiling: Turn.HistoryCeiling
}

const DEFAULT_IDLE = "2 minutes"
const DEFAULT_TURN = "1 hour"
const DEFAULT_RETRIES = 4
export const DEFAULT_CEILING: Turn.HistoryCeiling = { entries: 192, bytes: 512 * 1024 }
const NO_LIMITS: CallLimits = {
  callsPerTurn: Infinity,
  concurrentCalls: Infinity,
  callMs: Infinity,
  resultBytes: Infinity,
}
const NO_TOOLS: Plan["tools"] = new Map()

const defined = <A extends object>(fields: A | undefined): Partial<A> => {
  const copy: Partial<A> = { ...fields }
  for (const key in copy) if (copy[key] === undefined) delete copy[key]
  return copy
}

/** A setting that is undefined leaves its default in place. */
export const withDefaults = <A extends Turn.Settings & Turn.Powers>(
  defaults: Turn.Settings & Turn.Powers,
  options: A,
): A => ({
  ...options,
  ...defined(defaults),
  ...defined(options),
  deadlines: { ...defaults.deadlines, ...defined(options.deadlines) },
  ...(defaults.limits && { limits: { ...defaults.limits, ...defined(options.limits) } }),
})

export const millisOf = (name: string, input: Duration.Input): Effect.Effect<number, AgentError> => {
  const millis = Option.getOrElse(Option.map(Duration.fromInput(input), Duration.toMillis), () => 0)
  return millis > 0
    ? Effect.succeed(millis)
    : Effect.fail(invalidInput(`${name} must be a duration above zero, such as 5000 or "5 seconds".`))
}

export const turnMillis = (settings: Turn.Settings): Effect.Effect<number, AgentError> =>
  millisOf("The turn deadline", settings.deadlines?.turn ?? DEFAULT_TURN)

export const hasBadImage = ({ content }: Pick<Message, "content">): boolean =>
  content.some((part) => part.type === "image" && (part.data.length === 0 || !part.mediaType.startsWith("image/")))

const [isHistory, areImages] = [Schema.is(Schema.Array(Message)), Schema.is(Schema.Array(ImagePart))]

/** For callers without types. */
export const checkHistory = (history: ReadonlyArray<Message>): Effect.Effect<void, AgentError> =>
  isHistory(history)
    ? Effect.void
    : Effect.fail(
        invalidInput(
          "A history must be an array of messages, each with a role and an array of parts. See Message.user.",
        ),
      )

const limitsOf = Effect.fnUntraced(function* (
  limits: Turn.Limits = {},
  defaultResultBytes: number,
): Effect.fn.Return<CallLimits, AgentError> {
  const {
    callsPerTurn = Infinity,
    concurrentCalls = Infinity,
    resultBytes = defaultResultBytes,
    callTimeout,
    ...rest
  } = limits
  // A mistyped limit would quietly bound nothing.
  const [unknown] = Object.keys(rest)
  if (unknown !== undefined)
    return yield* invalidInput(
      `limits.${unknown} is not a limit. Use callsPerTurn, concurrentCalls, callTimeout or resultBytes.`,
    )
  const counts = [
    ["callsPerTurn", callsPerTurn, 0],
    ["concurrentCalls", concurrentCalls, 1],
    ["resultBytes", resultBytes, 1],
  ] as const
  for (const [name, value, least] of counts) {
    if (value !== Infinity && !(Number.isSafeInteger(value) && value >= least))
      return yield* invalidInput(`limits.${name} must be a whole number from ${least}, or Infinity.`)
  }
  const callMs = callTimeout === undefined ? Infinity : yield* millisOf("limits.callTimeout", callTimeout)
  return { callsPerTurn, concurrentCalls, callMs, resultBytes }
})

export const makePlan = Effect.fnUntraced(function* (
  services: Services,
  options: Turn.Options,
): Effect.fn.Return<Plan, AgentError> {
  const {
    prompt: text = "",
    images = [],
    tools = [],
    retries = DEFAULT_RETRIES,
    maxValueDepth = Value.MAX_DEPTH,
    historyCeiling = DEFAULT_CEILING,
  } = options
  const workspace = options.workspace || undefined
  const model = options.model || DEFAULT_MODEL
  if (typeof text !== "string" || !Array.isArray(tools) || !areImages(images))
    return yield* invalidInput("prompt must be text, tools an array, and images an array of image parts.")
  yield* checkHistory(options.history ?? [])
  const prompt = text.trim() === "" && images.length === 0 ? undefined : user(text, images)
  if (!Number.isSafeInteger(retries) || retries < 0)
    return yield* invalidInput("retries must be a whole number from 0.")
  if ((prompt !== undefined && hasBadImage(prompt)) || options.history?.some(hasBadImage)) {
    return yield* invalidInput("An image needs some bytes and a media type such as image/png.")
  }
  const workspaceContext = workspace && {
    ...(yield* contextOf(workspace)),
    possible: options.policy === undefined ? workspace.allow : (["write", "shell"] as const),
  }
  // One result must not fill the history, or every later turn would fail. A host bounds its own results.
  const isBounded = isThirdParty(model) && !services.reportsBatches
  const resultBytes = isBounded ? Math.ceil(Math.max(1, historyCeiling.bytes) / 4) : Infinity
  const offer = yield* Effect.fromResult(
    makeOffer({
      system: options.system,
      tools,
      simplifiesSchemas: options.simplifySchemas ?? needsSimpleSchemas(model),
      allowsWeb: options.approve !== undefined,
      allowsQuestions: options.onQuestion !== undefined,
      workspace: workspaceContext,
      maxValueDepth,
    }),
  )
  return {
    options,
    model,
    prompt,
    tools: tools.length === 0 ? NO_TOOLS : byEveryName(tools, offer.renames),
    offer,
    limits: options.limits === undefined && !isBounded ? NO_LIMITS : yield* limitsOf(options.limits, resultBytes),
    workspace,
    workspaceWarning: workspaceContext?.warning,
    idleMs: yield* millisOf("The idle deadline", options.deadlines?.idle ?? DEFAULT_IDLE),
    turnMs: yield* turnMillis(options),
    retries,
    maxValueDepth,
    historyCeiling,
  }
})
