/** The two ways to answer an exec. Both end with the close that tells the service nothing more will come. */
import type { ExecResult } from "../builtins/ExecResult.ts"
import type { ExecRef } from "./callTypes.ts"
import { answer, type RunDraft } from "./draft.ts"

/** Sends the first parts of an answer. */
export const streamToExec = (draft: RunDraft, { id, execId }: ExecRef, results: ReadonlyArray<ExecResult>): void => {
  for (const message of results) answer(draft, { case: "execClientMessage", value: { id, execId, message } })
}

export const answerExec = (draft: RunDraft, exec: ExecRef, results: ReadonlyArray<ExecResult>): void => {
  streamToExec(draft, exec, results)
  close(draft, exec.id)
}

export type McpResult = NonNullable<Extract<ExecResult, { case: "mcpResult" }>["value"]["result"]>

export const answerToolExec = (draft: RunDraft, exec: ExecRef, result: McpResult): void =>
  answerExec(draft, exec, [{ case: "mcpResult", value: { result } }])

/** For an exec that has no fitting result. The model sees the error and goes on. */
export const throwExec = (draft: RunDraft, { id }: ExecRef, error: string): void => {
  answer(draft, { case: "execClientControlMessage", value: { message: { case: "throw", value: { id, error } } } })
  close(draft, id)
}

const close = (draft: RunDraft, id: number): void =>
  answer(draft, { case: "execClientControlMessage", value: { message: { case: "streamClose", value: { id } } } })
