/** Checks a turn's options and fills in their defaults, before anything is locked or sent. */
import type { Credentials } from "@caretwire/auth/Credentials"
import * as Value from "@caretwire/protocol/Value"
import type { Transport } from "@caretwire/transport/Transport"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import type { ConversationStore } from "../../ConversationStore.ts"
import { ImagePart, Message, user, type UserMessage } from "../../Message.ts"
import type { Models } from "../../Models.ts"
import type { Tool } from "../../Tool.ts"
import type * as Turn from "../../Turn.ts"
import { invalidInput } from "../errors.ts"
import { DEFAULT_MODEL, needsSimpleSchemas } from "../models/families.ts"
import { makeOffer, type Offer } from "../request/offer.ts"

/** What turns run on. */
export interface Services {
  readonly transport: Transport["Service"]
  readonly credentials: Credentials["Service"]
  readonly models: Models["Service"]
  readonly store: ConversationStore["Service"]
  /** Whether open streams leave the process free to exit. */
  readonly isBackground: boolean
}

export interface Plan {
  readonly options: Turn.Options
  readonly model: string
  readonly prompt: UserMessage | undefined
  readonly tools: ReadonlyMap<string, Tool>
  readonly offer: Offer
  readonly idleMs: number
  readonly turnMs: number
  readonly retries: number
  readonly maxValueDepth: number
  readonly historyCeiling: Turn.HistoryCeiling
}

const DEFAULT_IDLE = "2 minutes"
const DEFAULT_TURN = "1 hour"
const DEFAULT_RETRIES = 4
const DEFAULT_CEILING: Turn.HistoryCeiling = { entries: 192, bytes: 512 * 1024 }
const NO_TOOLS: Plan["tools"] = new Map()

const defined = <A extends object>(fields: A | undefined): Partial<A> => {
  const copy: Partial<A> = { ...fields }
  for (const key in copy) if (copy[key] === undefined) delete copy[key]
  return copy
}

/** A setting that is undefined leaves its default in place. */
export const withDefaults = <A extends Turn.Settings>(defaults: Turn.Settings, options: A): A => ({
  ...options,
  ...defined(defaults),
  ...defined(options),
  deadlines: { ...defaults.deadlines, ...defined(options.deadlines) },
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

export const makePlan = Effect.fnUntraced(function* (options: Turn.Options): Effect.fn.Return<Plan, AgentError> {
  const {
    prompt: text = "",
    images = [],
    tools = [],
    retries = DEFAULT_RETRIES,
    maxValueDepth = Value.MAX_DEPTH,
  } = options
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
  const offer = yield* Effect.fromResult(
    makeOffer({
      system: options.system,
      tools,
      simplifiesSchemas: options.simplifySchemas ?? needsSimpleSchemas(model),
      allowsWeb: options.approve !== undefined,
      maxValueDepth,
    }),
  )
  return {
    options,
    model,
    prompt,
    tools: tools.length === 0 ? NO_TOOLS : new Map(tools.map((tool) => [tool.name, tool])),
    offer,
    idleMs: yield* millisOf("The idle deadline", options.deadlines?.idle ?? DEFAULT_IDLE),
    turnMs: yield* turnMillis(options),
    retries,
    maxValueDepth,
    historyCeiling: options.historyCeiling ?? DEFAULT_CEILING,
  }
})
