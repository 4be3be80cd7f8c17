/** Gives every exec exactly one answer. One without an answer would stall the turn for good. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Predicate from "effect/Predicate"
import { decode } from "../builtins/decode.ts"
import { inquiries, lookUp, refusals } from "../builtins/refusals.ts"
import { takeAnnouncement } from "./announcements.ts"
import { notify, type RunDraft } from "./draft.ts"
import { answerExec, throwExec } from "./execAnswers.ts"
import { countRefusal } from "./limits.ts"
import { isUnannounced, releaseReads } from "./reports.ts"
import { receiveToolCall } from "./toolCalls.ts"
import type { Config } from "./types.ts"
import { receiveWorkspaceCall } from "./workspaceCalls.ts"

export const receiveExec = (draft: RunDraft, sent: AgentV1.ExecServerMessage): void => {
  const { id, execId, message } = sent
  const exec = { id, execId }
  if (message.case === "mcpArgs") return receiveToolCall(draft, exec, message.value)
  const { config } = draft.turn
  const facts = message.case === undefined ? [] : lookUp(inquiries, message, config.context)
  if (facts.length > 0) return answerExec(draft, exec, facts)

  const announced = takeAnnouncement(draft, callIdOf(message.value))
  const builtin = config.workspaceAllows && decode(sent)
  if (builtin !== undefined) return receiveWorkspaceCall(draft, exec, builtin, announced)

  const reason = `This built-in tool is not available here. ${adviceFor(config)}`
  const refusal = message.case === undefined ? [] : lookUp(refusals, message, reason)
  const kind = message.case?.replace(/Args$/, "") ?? "unknown kind"
  // A read that succeeded starts the count of refusals afresh, once it is reported.
  releaseReads(draft, isUnannounced)
  notify(draft, "refusal", `Declined a built-in request of the service: ${kind}.`)
  countRefusal(draft)
  if (refusal.length > 0) answerExec(draft, exec, refusal)
  else throwExec(draft, exec, reason)
}

const callIdOf = (args: unknown): string =>
  Predicate.hasProperty(args, "toolCallId") && Predicate.isString(args.toolCallId) ? args.toolCallId : ""

/** Models give up when a refusal points to tools that they were not offered. */
const adviceFor = ({ context: { tools }, workspaceAllows }: Config): string => {
  if (workspaceAllows !== undefined) return "Use your other tools instead."
  if (tools.length === 0) return "Answer without tools."
  return `Use one of these tools instead: ${tools.map(({ name }) => name).join(", ")}.`
}
