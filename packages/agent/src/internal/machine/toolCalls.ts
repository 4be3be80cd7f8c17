/** Turns an `mcp_args` exec into a call to one of the caller's tools. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Result from "effect/Result"
import { takeAnnouncement, UNANNOUNCED } from "./announcements.ts"
import { readArguments } from "./arguments.ts"
import { countToolCall } from "./batches.ts"
import { beginCall, refuseCall, repeatCall } from "./calls.ts"
import type { ExecRef } from "./callTypes.ts"
import { notify, type RunDraft } from "./draft.ts"
import { answerToolExec } from "./execAnswers.ts"
import { countFutileRequest } from "./limits.ts"
import { identify, madeUpId } from "./repeats.ts"

export const receiveToolCall = (draft: RunDraft, exec: ExecRef, sent: AgentV1.McpArgs): void => {
  const { turn } = draft
  const { tools, context, maxValueDepth } = turn.config
  const wireName = sent.toolName || sent.name
  const tool = tools.get(wireName)
  if (sent.smartModeApprovalOnly) {
    const refusal = { case: "rejected", value: { reason: "There is no such tool." } } as const
    return answerToolExec(draft, exec, tool === undefined ? refusal : { case: "approved", value: {} })
  }
  const announced = takeAnnouncement(draft, sent.toolCallId)
  if (tool === undefined) {
    countToolCall(draft)
    countFutileRequest(draft)
    notify(draft, "refusal", `The model called ${wireName}, which is not among its tools.`)
    const availableTools = context.tools.map(({ name }) => name)
    return answerToolExec(draft, exec, { case: "toolNotFound", value: { name: wireName, availableTools } })
  }

  const { name } = tool
  const waiter = { _tag: "Tool", exec } as const
  const read = readArguments(sent.args, announced, tool.parameters, maxValueDepth)
  if (Result.isFailure(read)) {
    countToolCall(draft)
    return refuseCall(draft, waiter, name, read.failure)
  }
  const args = read.success
  const wireId = sent.toolCallId || madeUpId(turn, `${exec.id}:${exec.execId}`, { name, args })
  const { repeated, freshId } = identify(draft, { wireId, name, args, wasAnnounced: announced !== UNANNOUNCED })
  if (repeated === undefined || repeated.attempt < turn.attempt) countToolCall(draft)
  if (repeated !== undefined) return repeatCall(draft, repeated, waiter)
  const announcedOnly = Object.keys(args).filter((key) => !Object.hasOwn(sent.args, key))
  beginCall(draft, {
    call: { type: "tool-call", id: freshId, name, args },
    job: { _tag: "Tool" },
    waiter,
    announcedOnly,
  })
}
