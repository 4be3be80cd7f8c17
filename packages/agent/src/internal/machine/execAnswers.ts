/** The two ways to answer an exec. Both end with the close that tells the service nothing more will come. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import { answer, type LinkedDraft } from "./draft.ts"
import type { ExecRef } from "./types.ts"

export type ExecResult = NonNullable<MessageInitShape<typeof AgentV1.ExecClientMessageSchema>["message"]>

export const answerExec = (draft: LinkedDraft, { id, execId }: ExecRef, ...results: Array<ExecResult>): void => {
  for (const message of results) answer(draft, { case: "execClientMessage", value: { id, execId, message } })
  close(draft, id)
}

/** For an exec that has no fitting result. The model sees the error and goes on. */
export const throwExec = (draft: LinkedDraft, { id }: ExecRef, error: string): void => {
  answer(draft, { case: "execClientControlMessage", value: { message: { case: "throw", value: { id, error } } } })
  close(draft, id)
}

const close = (draft: LinkedDraft, id: number): void =>
  answer(draft, { case: "execClientControlMessage", value: { message: { case: "streamClose", value: { id } } } })
