/** The start of a Run: read the request, fetch every blob that it refers to, and ask for the context. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { roleOf, rulesIn } from "./history.ts"
import { exec, frame } from "./messages.ts"
import type { Outlet } from "./Outlet.ts"
import { execResultOf, type Log, type Peer } from "./Peer.ts"
import { type Refusal, refusal, refuseHistory, refuseTools } from "./refusals.ts"
import { describeTool, nameOf } from "./tools.ts"

const userMessageOf = ({ action }: AgentV1.AgentRunRequest): AgentV1.UserMessage | undefined =>
  action?.action.case === "userMessageAction" ? action.action.value.userMessage : undefined

const imagesOf = (request: AgentV1.AgentRunRequest): ReadonlyArray<AgentV1.SelectedImage> =>
  userMessageOf(request)?.selectedContext?.selectedImages ?? []

export const logRequest = (log: Log, request: AgentV1.AgentRunRequest): void => {
  log.conversationId = request.conversationId ?? ""
  log.model = request.requestedModel?.modelId || (request.modelDetails?.modelId ?? "")
  log.parameters = Object.fromEntries(request.requestedModel?.parameters.map(({ id, value }) => [id, value]) ?? [])
  log.isMaxMode = request.requestedModel?.maxMode === true || request.modelDetails?.maxMode === true
  log.isResume = request.action?.action.case === "resumeAction"
  const mode = userMessageOf(request)?.mode ?? request.conversationState?.mode
  log.mode = Object.entries(AgentV1.AgentMode)
    .find(([, value]) => value === mode)?.[0]
    .toLowerCase()
  log.prompt = userMessageOf(request)?.text ?? ""
  for (const { mimeType: mediaType, dataOrBlobId: source } of imagesOf(request)) {
    if (source.case === "data") log.images.push({ mediaType, data: source.value })
    if (source.case === "blobIdWithData") log.images.push({ mediaType, data: source.value.data })
  }
}

const hex = (id: Uint8Array): string => Buffer.from(id).toString("hex")

/** Fails if the client lacks one of them. Those in `known` are not asked for, and the others are added to it. */
export const fetchBlobs = (
  peer: Peer,
  outlet: Outlet,
  ids: ReadonlyArray<Uint8Array>,
  known?: Map<string, Uint8Array>,
): Effect.Effect<Array<Uint8Array>, Refusal> =>
  Effect.suspend(() => {
    const blobs: Array<Uint8Array | undefined> = ids.map((id) => known?.get(hex(id)))
    const requests = ids.flatMap((blobId, index) => {
      if (blobs[index] !== undefined) return []
      const id = peer.expect("blob", (answer) => {
        const result = answer.case === "kvClientMessage" ? answer.value.message : undefined
        const blob = (blobs[index] = result?.case === "getBlobResult" ? result.value.blobData : undefined)
        // A copy, so that the whole read is not kept alive.
        if (blob !== undefined) known?.set(hex(blobId), Uint8Array.from(blob))
      })
      return [frame({ case: "kvServerMessage", value: { id, message: { case: "getBlobArgs", value: { blobId } } } })]
    })
    const asked =
      requests.length === 0 ? Effect.void : Effect.andThen(outlet.write(Buffer.concat(requests)), peer.settled)
    return Effect.flatMap(asked, () =>
      blobs.every((blob) => blob !== undefined)
        ? Effect.succeed(blobs)
        : Effect.fail(refusal("a blob was not served", "internal", "Blob not found")),
    )
  })

const parse = <A>(read: () => A): Effect.Effect<A, Refusal> =>
  Effect.try({ try: read, catch: () => refusal("a blob of the history cannot be parsed", "internal", "parse error") })

const check = (found: Refusal | undefined): Effect.Effect<void, Refusal> => (found ? Effect.fail(found) : Effect.void)

export const fetchHistory = Effect.fnUntraced(function* (
  peer: Peer,
  outlet: Outlet,
  request: AgentV1.AgentRunRequest,
  known: Map<string, Uint8Array> | undefined,
): Effect.fn.Return<void, Refusal> {
  const { log } = peer
  const {
    rootPromptMessagesJson: roots = [],
    turns = [],
    summary,
    pendingToolCalls = [],
  } = request.conversationState ?? {}
  if (pendingToolCalls.length > 0) log.violations.push("pending_tool_calls would run a batch of tools again")
  const blobs = yield* fetchBlobs(peer, outlet, [...roots, ...turns, ...(summary ? [summary] : [])], known)
  log.history = yield* parse(() =>
    blobs.slice(0, roots.length).map((blob): Schema.Json => JSON.parse(Buffer.from(blob).toString())),
  )
  const parts = yield* parse(() =>
    blobs.slice(roots.length, roots.length + turns.length).flatMap((blob) => {
      const { turn } = fromBinary(AgentV1.ConversationTurnStructureSchema, blob)
      return turn.case === "agentConversationTurn" ? [turn.value.userMessage, ...turn.value.steps] : []
    }),
  )
  yield* fetchBlobs(peer, outlet, parts, known)
  for (const { mimeType: mediaType, dataOrBlobId: source } of imagesOf(request))
    if (source.case === "blobId")
      for (const data of yield* fetchBlobs(peer, outlet, [source.value], known)) log.images.push({ mediaType, data })
  yield* check(refuseHistory(log))
})

/** The service applies the context's rules only while the root messages hold no history. */
const instructionsOf = ({ history, rules }: Log, cloudRule: string | undefined): Array<string> =>
  history.every((entry) => roleOf(entry) === "system")
    ? [...rules, ...(cloudRule ? [cloudRule] : [])]
    : history.flatMap((entry) => rulesIn(entry) ?? [])

/** Gives each tool's `provider_identifier` by its name. */
export const fetchContext = Effect.fnUntraced(function* (
  peer: Peer,
  outlet: Outlet,
): Effect.fn.Return<ReadonlyMap<string, string>, Refusal> {
  const { log } = peer
  const contexts: Array<AgentV1.RequestContext | undefined> = []
  const id = peer.expect("exec", (answer) => {
    const message = execResultOf(answer)
    const result = message?.case === "requestContextResult" ? message.value.result : undefined
    if (result?.case === "success") contexts.push(result.value.requestContext)
  })
  yield* outlet.write(exec(id, { case: "requestContextArgs", value: {} }))
  yield* peer.settled
  const { tools = [], rules = [], cloudRule, env } = contexts[0] ?? {}
  log.rules = rules.map((rule) => rule.content)
  log.instructions = instructionsOf(log, cloudRule)
  log.terminalsFolder = env?.terminalsFolder ?? ""
  log.workspacePaths = env?.workspacePaths ?? []
  log.tools = tools.map(describeTool)
  yield* check(refuseTools(tools, log))
  return new Map(tools.map((tool) => [nameOf(tool), tool.providerIdentifier]))
})
