/** The start of a Run: read the request, fetch every blob that it refers to, and ask for the context. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import { lastTurn } from "./history.ts"
import { frame } from "./messages.ts"
import type { Outlet } from "./Outlet.ts"
import type { Log, Peer } from "./Peer.ts"
import { type Refusal, refusal, refuseHistory, refuseTools } from "./refusals.ts"

export const logRequest = (log: Log, request: AgentV1.AgentRunRequest): void => {
  const action = request.action?.action
  const user = action?.case === "userMessageAction" ? action.value.userMessage : undefined
  log.conversationId = request.conversationId ?? ""
  log.model = request.requestedModel?.modelId || (request.modelDetails?.modelId ?? "")
  log.parameters = Object.fromEntries(request.requestedModel?.parameters.map(({ id, value }) => [id, value]) ?? [])
  log.isResume = action?.case === "resumeAction"
  log.prompt = user?.text ?? ""
  for (const { mimeType, dataOrBlobId } of user?.selectedContext?.selectedImages ?? [])
    if (dataOrBlobId.case === "data") log.images.push({ mediaType: mimeType, data: dataOrBlobId.value })
}

/** Fails if the client lacks one of them. */
export const fetchBlobs = (
  peer: Peer,
  outlet: Outlet,
  ids: ReadonlyArray<Uint8Array>,
): Effect.Effect<Array<Uint8Array>, Refusal> =>
  Effect.suspend(() => {
    const blobs: Array<Uint8Array | undefined> = ids.map(() => undefined)
    const requests = ids.map((blobId, index) => {
      const id = peer.expect("blob", (answer) => {
        const result = answer.case === "kvClientMessage" ? answer.value.message : undefined
        blobs[index] = result?.case === "getBlobResult" ? result.value.blobData : undefined
      })
      return frame({ case: "kvServerMessage", value: { id, message: { case: "getBlobArgs", value: { blobId } } } })
    })
    if (requests.length === 0) return Effect.succeed([])
    return Effect.flatMap(Effect.andThen(outlet.write(Buffer.concat(requests)), peer.settled), () =>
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
  { conversationState: state }: AgentV1.AgentRunRequest,
): Effect.fn.Return<void, Refusal> {
  const { log } = peer
  const { rootPromptMessagesJson: roots = [], turns = [], summary, pendingToolCalls = [] } = state ?? {}
  if (pendingToolCalls.length > 0) log.violations.push("pending_tool_calls would run a batch of tools again")
  const blobs = yield* fetchBlobs(peer, outlet, [...roots, ...turns, ...(summary ? [summary] : [])])
  log.history = yield* parse(() =>
    blobs.slice(0, roots.length).map((blob): Schema.Json => JSON.parse(Buffer.from(blob).toString())),
  )
  if (log.isResume) log.prompt = lastTurn(log.history).prompt
  const parts = yield* parse(() =>
    blobs.slice(roots.length, roots.length + turns.length).flatMap((blob) => {
      const { turn } = fromBinary(AgentV1.ConversationTurnStructureSchema, blob)
      return turn.case === "agentConversationTurn" ? [turn.value.userMessage, ...turn.value.steps] : []
    }),
  )
  yield* fetchBlobs(peer, outlet, parts)
  yield* check(refuseHistory(log))
})

const decodeSchema = Option.liftThrowable((bytes: Uint8Array) => Value.decode(bytes))

export const fetchContext = Effect.fnUntraced(function* (peer: Peer, outlet: Outlet): Effect.fn.Return<void, Refusal> {
  const contexts: Array<AgentV1.RequestContext | undefined> = []
  const id = peer.expect("exec", (answer) => {
    const exec = answer.case === "execClientMessage" ? answer.value.message : undefined
    const result = exec?.case === "requestContextResult" ? exec.value.result : undefined
    if (result?.case === "success") contexts.push(result.value.requestContext)
  })
  const message = { case: "requestContextArgs", value: {} } as const
  yield* outlet.write(frame({ case: "execServerMessage", value: { id, execId: `exec-${id}`, message } }))
  yield* peer.settled
  const { tools = [], rules = [] } = contexts[0] ?? {}
  peer.log.rules = rules.map((rule) => rule.content)
  peer.log.tools = tools.map((tool) => ({
    name: tool.toolName || tool.name,
    parameters: Option.getOrUndefined(decodeSchema(tool.inputSchema)),
  }))
  yield* check(refuseTools(tools, peer.log))
})
