/** Gives every exec exactly one answer. One without an answer would stall the turn for good. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import { inquiries, lookUp, refusals } from "../builtins/refusals.ts"
import { receiveCall } from "./calls.ts"
import { type LinkedDraft, notify } from "./draft.ts"
import { answerExec, throwExec } from "./execAnswers.ts"

export const receiveExec = (draft: LinkedDraft, { id, execId, message }: AgentV1.ExecServerMessage): void => {
  const exec = { id, execId }
  if (message.case === "mcpArgs") return receiveCall(draft, exec, message.value)
  const { context, tools } = draft.turn.config
  const facts = message.case === undefined ? [] : lookUp(inquiries, message, context)
  if (facts.length > 0) return answerExec(draft, exec, ...facts)

  // Models give up when a refusal points to tools that they were not offered.
  const advice =
    tools.size > 0 ? `Use one of these tools instead: ${[...tools.keys()].join(", ")}.` : "Answer without tools."
  const reason = `This built-in tool is not available here. ${advice}`
  const refusal = message.case === undefined ? [] : lookUp(refusals, message, reason)
  notify(
    draft,
    "refusal",
    `Declined a built-in request of the service: ${message.case?.replace(/Args$/, "") ?? "unknown kind"}.`,
  )
  if (refusal.length > 0) answerExec(draft, exec, ...refusal)
  else throwExec(draft, exec, reason)
}
