/** A recorded attempt as a reply that sends the same frames again. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import { END_STREAM } from "@caretwire/protocol/Envelope"
import type { Reply, Step } from "@caretwire/simulator/Scenario"
import { answeredBy, readClient, readServer } from "./decodeFrame.ts"
import type { Attempt } from "./recordingFile.ts"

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
    if (from === "client") return answeredBy(readClient(payload)) ? [{ type: "await" }] : []
    const message = readServer(payload)?.message
    const blob = message?.case === "kvServerMessage" ? message.value.message : undefined
    if (blob?.case === "setBlobArgs") written.add(blob.value.blobId.join())
    if (blob?.case === "getBlobArgs" && !written.has(blob.value.blobId.join())) return []
    const expects = requestIn(message)
    return [{ type: "frame", base64: Buffer.from(payload).toString("base64"), ...(expects && { expects }) }]
  })
}

/** The error as Connect's JSON, with its details in their readable form. */
const errorJson = (error: NonNullable<Attempt["ending"]["error"]>): object => {
  const { code, unknownCode, message, kind, retryAfterMs, suggestedModel, ...texts } = error
  const details = suggestedModel ? { ...texts, buttons: [{ switchModel: { suggestedModel } }] } : texts
  const named = { type: "aiserver.v1.ErrorDetails", debug: { error: kind, details } }
  const delay = { type: "google.rpc.RetryInfo", debug: { retryDelay: `${(retryAfterMs ?? 0) / 1000}s` } }
  return { code: unknownCode ?? code, message, details: retryAfterMs === undefined ? [named] : [named, delay] }
}

export const lastSteps = ({ how, error = { code: "unknown", message: "" } }: Attempt["ending"]): Array<Step> => {
  if (how === "malformed") return [{ type: "bytes", base64: "//////8=" }, { type: "close" }]
  if (how !== "error") return [{ type: how === "open" ? "stall" : how }]
  const base64 = Buffer.from(JSON.stringify({ error: errorJson(error) })).toString("base64")
  return [{ type: "frame", base64, flags: END_STREAM }, { type: "truncate" }]
}

export const httpOf = ({ httpStatus: status, error }: Attempt["ending"]): Pick<Reply, "http"> => {
  const headers = { "content-type": "application/json" }
  return status ? { http: { status, headers, body: error ? JSON.stringify(errorJson(error)) : "" } } : {}
}

export const toReply = ({ frames, ending }: Attempt): Reply => ({
  isBare: true,
  steps: [...stepsOf(frames), ...lastSteps(ending)],
  ...httpOf(ending),
})
