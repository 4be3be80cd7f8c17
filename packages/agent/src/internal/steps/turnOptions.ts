/** The options of the turn that a step starts. */
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import type { Notice } from "../../AgentEvent.ts"
import * as Catalog from "../../Catalog.ts"
import type { Content, Message } from "../../Message.ts"
import type { Models } from "../../Models.ts"
import { builtIn, inherit, type Resolved } from "../../shared/TurnOptions.ts"
import { normalise } from "../history/repair.ts"
import { DEFAULT_MODEL, isThirdParty } from "../models/families.ts"
import { discoverOnce } from "../models/resolve.ts"
import { demandCall } from "./instructions.ts"
import { keptApart } from "./keptApart.ts"
import type { ResolvedRequest } from "./readRequest.ts"
import { warning } from "./StepOutput.ts"
import type { Request } from "./types.ts"

export interface Opening {
  readonly options: Resolved
  readonly notices: ReadonlyArray<Notice>
}

export const turnOptions = Effect.fnUntraced(function* (
  models: Models["Service"],
  account: string,
  request: ResolvedRequest,
): Effect.fn.Return<Opening, AgentError> {
  const { model, historyCeiling } = request
  const chosen = yield* chooseEffort(models, account, request)
  const notices = chosen.warning === undefined ? [] : [warning(chosen.warning)]
  let history = request.messages
  if (request.packHistory && isThirdParty(model || DEFAULT_MODEL)) {
    const { messages } = normalise(history)
    const packed = packHistory(messages, historyCeiling.entries)
    if (packed !== messages) {
      // A result without a call has become an assistant message, next to others.
      history = keptApart(packed)
      const count = messages.length - packed.length + 1
      notices.push(
        warning(`The history has too many entries for ${model}, so its first ${count} messages are sent as one.`),
      )
    }
  }
  return {
    notices,
    options: {
      ...inherit("step", { ...builtIn, ...request, tools: [] }),
      effort: chosen.effort,
      // A host bounds its own results, and sends them whole with every later step.
      limits: { ...builtIn.limits, resultBytes: Infinity },
      history: demandCall(history, request),
      // The host may go on for hours; each step has its own deadline, and each wait between two the park's.
      deadlines: { ...request.deadlines, turn: Infinity },
    },
  }
})

const decide = (catalog: Catalog.Catalog, request: Request): Catalog.Reconciled => {
  const model = request.model || DEFAULT_MODEL
  const has = (effort: Catalog.Effort): boolean => Catalog.withEffort(catalog, model, effort) !== undefined
  const asked = request.effort ?? request.defaultEffort
  const effort = asked === "minimal" && !has(asked) && has("low") ? "low" : asked
  if (request.effort !== undefined && effort !== undefined && has(effort)) return { effort, warning: undefined }
  return Catalog.reconcileEffort(catalog, model, effort)
}

/** The effort at which a step runs. One that the model lacks is a warning, because hosts send theirs to every model. */
const chooseEffort = Effect.fnUntraced(function* (
  models: Models["Service"],
  account: string,
  request: Request,
): Effect.fn.Return<Catalog.Reconciled> {
  if ((request.effort ?? request.defaultEffort) === undefined) return { effort: undefined, warning: undefined }
  const catalog = yield* models.known(account)
  const chosen = decide(catalog, request)
  // The account's own list may have an effort that the bundled one lacks.
  return chosen.warning !== undefined && catalog.source === "bundled"
    ? decide(yield* discoverOnce(models), request)
    : chosen
})

/** The entries that a request has beside its history: the system prompt, twice, and the packed message. */
const RESERVED = 3

const PREFACE = "This is the earlier part of our conversation, in full. It goes on after this message.\n"

/** At most: a result's images need an entry of their own. */
const entriesOf = ({ role, content }: Message): number =>
  role === "tool" && content.some(({ type }) => type === "image") ? 2 : 1

const labelOf = (message: Message): string =>
  message.role === "tool"
    ? `${message.isError ? "error" : "result"} of call ${message.id} to ${message.name}`
    : message.role

const transcribe = (messages: ReadonlyArray<Message>): Content => {
  const content: Array<Content[number]> = []
  let text = PREFACE
  for (const message of messages) {
    text += `\n[${labelOf(message)}]\n`
    for (const part of message.content) {
      if (part.type === "text") text += `${part.text}\n`
      if (part.type === "tool-call") text += `[call ${part.id} to ${part.name}] ${JSON.stringify(part.args)}\n`
      if (part.type === "image") {
        content.push({ type: "text", text }, part)
        text = ""
      }
    }
  }
  return text === "" ? content : [...content, { type: "text", text }]
}

/**
 * Some models refuse a history of many entries, however short. Joining the oldest into one loses none of them.
 * This fits a normalised history into `maxEntries`. The cut moves by half of that at a time, so that most requests begin as
 * the one before did and a vendor's prompt cache keeps working. It never parts a call from its result.
 */
export const packHistory = (messages: ReadonlyArray<Message>, maxEntries: number): ReadonlyArray<Message> => {
  const excess = messages.reduce((sum, message) => sum + entriesOf(message), RESERVED) - maxEntries
  if (excess <= 0) return messages
  const stride = Math.max(1, Math.floor(maxEntries / 2))
  const wanted = Math.ceil(excess / stride) * stride
  let [cut, packed] = [0, 0]
  for (const [index, message] of messages.entries()) {
    if (message.role !== "tool") cut = index
    if (message.role !== "tool" && packed >= wanted) break
    packed += entriesOf(message)
  }
  return cut === 0 ? messages : [{ role: "user", content: transcribe(messages.slice(0, cut)) }, ...messages.slice(cut)]
}
