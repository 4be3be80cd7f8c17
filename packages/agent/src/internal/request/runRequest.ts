/** Builds the message that opens a Run, from the transcript alone. A checkpoint only adds its other fields. */
import { randomUUID } from "node:crypto"
import { create, type MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { textOf, user, type UserMessage } from "../../Message.ts"
import type { Mode } from "../../Planning.ts"
import * as ImageType from "../../shared/ImageType.ts"
import { type ModelChoice, modelFields } from "../models/choice.ts"
import { takesThinkingSteps } from "../models/families.ts"
import { type Blob, type Blobs, finder } from "./blobs.ts"
import { encodeExchanges, type Exchange } from "./exchanges.ts"
import type { RequestChanges, RequestFacts } from "../errors/facts.ts"
import { type ProjectEntries, ruleText } from "../project/words.ts"
import { WIRE_MODES } from "./modes.ts"
import { type Offer, TOOLS_RULE_PATH } from "./offer.ts"
import { encodeOpening } from "./opening.ts"
import { addRules, leadingEntries } from "./rootMessages.ts"
import type { TurnsOptions } from "./turns.ts"

type Action = NonNullable<MessageInitShape<typeof AgentV1.ConversationActionSchema>["action"]>

export interface RunInput {
  /** Everything so far. If it ends in a user message, that is the prompt; otherwise the run resumes. */
  readonly exchanges: ReadonlyArray<Exchange>
  readonly system: string | undefined
  readonly offer: Offer
  readonly project?: ProjectEntries | undefined
  readonly model: ModelChoice
  readonly conversationId: string
  readonly mode: Mode
  /** Set if messages may be sent into the Run. */
  readonly runId: string | undefined
  readonly checkpoint: AgentV1.ConversationStateStructure | undefined
  readonly changes: RequestChanges
  readonly maxValueDepth: number
  readonly replayedBytes: number
}

export interface RunRequest {
  readonly opening: Uint8Array
  /** Finds a blob that the request refers to, by its id in hex. */
  readonly findBlob: (key: string) => Blob | undefined
  readonly shape: Pick<RequestFacts, "isResume" | "hasRichSteps" | "entries" | "bytes">
}

/** Throws a `ProtocolError` if the history holds arguments that are not JSON. */
export const buildRunRequest = (input: RunInput): RunRequest => {
  const { model, changes, offer, runId, maxValueDepth, replayedBytes } = input
  const { history, prompt = changes.asksToContinue && user("Continue.") } = takePrompt(input.exchanges)
  const parts = partsFor(model, changes)
  const encoded = encodeExchanges(history, { parts, maxValueDepth, replayedBytes, naming: offer })
  const hasHistory = encoded.some(({ root }) => root.ids.length > 0)
  const ownBlobs: Blobs = new Map()
  const root = leadingEntries(input.system, hasHistory ? standingRules(input) : [], ownBlobs)
  const turns: Array<Uint8Array> = []
  for (const [index, exchange] of encoded.entries()) {
    addRules(root, ownBlobs, input.project?.ahead[index])
    for (const id of exchange.root.ids) root.ids.push(id)
    for (const id of exchange.turns) turns.push(id)
    root.bytes += exchange.root.bytes
  }
  const request = create(AgentV1.AgentRunRequestSchema, {
    conversationId: input.conversationId,
    action: { action: prompt === undefined ? { case: "resumeAction", value: {} } : promptAction(prompt, input.mode) },
    ...modelFields(model),
    mcpTools: { mcpTools: offer.context.tools },
    clientSupportsRoutedModelUpdate: true,
    ...(runId !== undefined && { runId }),
  })
  const hasRichSteps = history.some(({ calls }) => calls.length > 0)
  return {
    opening: encodeOpening(request, stateOf(input, prompt === undefined), { root: root.ids, turns }),
    findBlob: finder(encoded.map(({ blobs }) => blobs).concat([ownBlobs])),
    shape: { isResume: prompt === undefined, hasRichSteps, entries: root.ids.length, bytes: root.bytes },
  }
}

/** A made-up path would only send the model looking for the file. */
const standingRules = ({ offer, project }: RunInput): Array<string> => [
  ...offer.context.rules
    .filter(({ type }) => type?.type.case === "global")
    // Without a workspace no built-in tool competes with the caller's, so naming them is not worth an entry.
    .filter(({ fullPath }) => project !== undefined || fullPath !== TOOLS_RULE_PATH)
    .map(({ fullPath: path, content: text }) =>
      /^\/caretwire\/.*\.mdc$/.test(path) ? text : ruleText({ path, text }),
    ),
  ...(project?.standing ?? []),
]

/** A resume has no message to carry the mode, and a checkpoint must not contradict one that does. */
const stateOf = ({ checkpoint, mode }: RunInput, isResume: boolean): RunInput["checkpoint"] =>
  isResume || checkpoint?.mode !== undefined
    ? { ...(checkpoint ?? create(AgentV1.ConversationStateStructureSchema)), mode: WIRE_MODES[mode] }
    : checkpoint

const takePrompt = (exchanges: ReadonlyArray<Exchange>): { history: ReadonlyArray<Exchange>; prompt?: UserMessage } => {
  const last = exchanges.at(-1)
  const messages = last?.messages ?? []
  const prompt = messages.at(-1)
  if (prompt?.role !== "user") return { history: exchanges }
  const history = exchanges.slice(0, -1)
  if (last !== undefined && messages.length > 1)
    history.push({ ...last, messages: messages.slice(0, -1), cache: undefined })
  return { history, prompt }
}

const partsFor = ({ listedId }: ModelChoice, { isTextOnly }: RequestChanges): TurnsOptions["parts"] => {
  if (isTextOnly) return ["text"]
  return takesThinkingSteps(listedId) ? ["text", "tool-call", "thinking"] : ["text", "tool-call"]
}

const promptAction = (prompt: UserMessage, mode: Mode): Action => {
  const selectedImages = prompt.content
    .filter((part) => part.type === "image")
    .map(({ mediaType, data }) => ({
      uuid: randomUUID(),
      mimeType: ImageType.toSend({ mediaType, data }),
      dataOrBlobId: { case: "data" as const, value: data },
    }))
  const userMessage = {
    text: textOf(prompt),
    messageId: randomUUID(),
    mode: WIRE_MODES[mode],
    selectedContext: { selectedImages },
  }
  return { case: "userMessageAction", value: { userMessage } }
}
