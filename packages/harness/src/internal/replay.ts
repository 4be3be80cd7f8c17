/** A recorded attempt as a reply of the simulator. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { END_STREAM } from "@caretwire/protocol/Envelope"
import type { Reply, Step } from "@caretwire/simulator/Scenario"
import * as Option from "effect/Option"
import type { Recording } from "../Recording.ts"

type Attempt = Recording["attempts"][number]

const readServer = Option.liftThrowable(
  (payload: Uint8Array) => fromBinary(AgentV1.AgentServerMessageSchema, payload).message,
)
const readClient = Option.liftThrowable(
  (payload: Uint8Array) => fromBinary(AgentV1.AgentClientMessageSchema, payload).message,
)

const isAnswer = (message: AgentV1.AgentClientMessage["message"]): boolean =>
  message.case === "execClientControlMessage"
    ? message.value.message.case === "throw"
    : ["execClientMessage", "kvClientMessage", "interactionResponse"].includes(message.case ?? "")

/** The request that a message makes, as the simulator names it. */
const requestIn = (message: AgentV1.AgentServerMessage["message"] | undefined): string | undefined => {
  if (message?.case === "execServerMessage") return `exec ${message.value.id}`
  if (message?.case === "kvServerMessage") return `blob ${message.value.id}`
  return message?.case === "interactionQuery" ? `query ${message.value.id}` : undefined
}

/** A blob of the recorded client's own is not asked for, since the next client could not have it. */
const stepsOf = (frames: Attempt["frames"]): Array<Step> => {
  const written = new Set<string>()
  return frames.flatMap(({ from, payload }): Array<Step> => {
    if (from === "client") return Option.exists(readClient(payload), isAnswer) ? [{ type: "await" }] : []
    const message = Option.getOrUndefined(readServer(payload))
    const blob = message?.case === "kvServerMessage" ? message.value.message : undefined
    if (blob?.case === "setBlobArgs") written.add(blob.value.blobId.join())
    if (blob?.case === "getBlobArgs" && !written.has(blob.value.blobId.join())) return []
    const expects = requestIn(message)
    return [{ type: "frame", base64: Buffer.from(payload).toString("base64"), ...(expects && { expects }) }]
  })
}

/** The error as Connect's JSON, with its details in their readable form. */
const errorJson = (error: NonNullable<Attempt["ending"]["error"]>): object => {
  const { code, unknownCode, message, kind, retryAfterMs, ...details } = error
  const named = { type: "aiserver.v1.ErrorDetails", debug: { error: kind, details } }
  const delay = { type: "google.rpc.RetryInfo", debug: { retryDelay: `${(retryAfterMs ?? 0) / 1000}s` } }
  return { code: unknownCode ?? code, message, details: retryAfterMs === undefined ? [named] : [named, delay] }
}

const lastSteps = ({ how, error = { code: "unknown", message: "" } }: Attempt["ending"]): Array<Step> => {
  if (how === "malformed") return [{ type: "bytes", base64: "//////8=" }, { type: "close" }]
  if (how !== "error") return [{ type: how === "open" ? "stall" : how }]
  const base64 = Buffer.from(JSON.stringify({ error: errorJson(error) })).toString("base64")
  return [{ type: "frame", base64, flags: END_STREAM }, { type: "truncate" }]
}

export const toReply = ({ frames, ending }: Attempt): Reply => {
  const { httpStatus: status, error } = ending
  const headers = { "content-type": "application/json" }
  const http = status && { http: { status, headers, body: error ? JSON.stringify(errorJson(error)) : "" } }
  return { isBare: true, steps: [...stepsOf(frames), ...lastSteps(ending)], ...http }
}
