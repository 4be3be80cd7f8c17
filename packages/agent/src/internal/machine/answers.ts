/** Gives a result to each request that waits for it, in the form that the request needs, and has the results that are ours. */
import { create, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { textOf } from "../../Message.ts"
import { type ExecResult, failed, type Note, rejected, variant } from "../builtins/Builtin.ts"
import * as builtins from "../builtins/registry.ts"
import type { Outcome } from "../builtins/registry.ts"
import { toolOutcome } from "../callerTools/toolOutcome.ts"
import { INTERRUPTED, NEVER_STARTED } from "../history/repair.ts"
import type { ExecRef, Settlement, Waiter } from "./callTypes.ts"
import { answer, type RunDraft } from "./draft.ts"

/** A note goes to the open Run alone, and not into the history. */
export const reply = (draft: RunDraft, waiter: Waiter, settlement: Settlement, note?: Note): void => {
  switch (waiter._tag) {
    case "Tool": {
      const { content, isError } = settlement
      const noted = note ? [...content, { type: "text", text: `\n[${note.text}]` } as const] : content
      return answerToolExec(draft, waiter.exec, toolOutcome({ content: noted, isError }))
    }
    case "Builtin":
      return replyToBuiltin(draft, waiter, settlement.builtin ?? fromHistory(settlement), note)
    case "Question":
      return answerQuestion(draft, waiter.queryId, questionResult(settlement))
    case "Proposal":
      return answerProposal(draft, waiter, settlement)
    case "AsyncQuestion": {
      if (draft.run.drainUntil !== undefined) return
      const schema = AgentV1.AsyncAskQuestionCompletionActionSchema
      const result = { result: questionResult(settlement) }
      const fields = { originalToolCallId: waiter.toolCallId, originalArgs: waiter.args, result }
      const action = {
        case: "asyncAskQuestionCompletionAction",
        value: toBinary(schema, create(schema, fields)),
      } as const
      return answer(draft, { case: "conversationAction", value: { action } })
    }
  }
}

type BuiltinWaiter = Extract<Waiter, { _tag: "Builtin" }>

const replyToBuiltin = (draft: RunDraft, waiter: BuiltinWaiter, given: Outcome, note: Note | undefined): void => {
  const { exec, builtin, isLive } = waiter
  const outcome = note ? builtins.withNote(builtin.request, given, note) : given
  if (!isLive) return answerExec(draft, exec, builtins.answer(builtin, outcome))
  const unsent =
    given._tag === "Ran" && outcome._tag === "Ran" ? outcome.result.output.slice(given.result.output.length) : []
  const pieces = unsent.flatMap((piece) => builtins.progress(builtin, piece))
  answerExec(draft, exec, [...pieces, ...builtins.closing(builtin, outcome)])
}

/** A history without memos keeps a result's text, and not the fields that a built-in tool's answer needs. */
const fromHistory = ({ content }: Settlement): Outcome => ({
  _tag: "Failed",
  message: `This call has already been made, so it was not run again. Its result was: ${textOf({ role: "user", content })}`,
})

type QuestionResult = { case: "success" | "async"; value: Uint8Array } | { case: "rejected"; value: { reason: string } }

export const answerQuestion = (draft: RunDraft, id: number, result: QuestionResult): void =>
  answer(draft, {
    case: "interactionResponse",
    value: { id, result: { case: "askQuestionInteractionResponse", value: { result: { result } } } },
  })

const questionResult = ({ answers = [], content }: Settlement): QuestionResult => {
  if (answers.length === 0) return { case: "rejected", value: { reason: textOf({ role: "user", content }) } }
  const success = create(AgentV1.AskQuestionSuccessSchema, {
    answers: answers.map(({ id, selected = [], text = "" }) => ({
      questionId: id,
      selectedOptionIds: [...selected],
      freeformText: text,
    })),
  })
  return { case: "success", value: toBinary(AgentV1.AskQuestionSuccessSchema, success) }
}

const answerProposal = (
  draft: RunDraft,
  { queryId: id, type }: Extract<Waiter, { _tag: "Proposal" }>,
  { isError, content }: Settlement,
): void => {
  const why = textOf({ role: "user", content })
  const toPlan = { result: isError ? failed({ error: why }) : variant("success")({}) }
  const toSwitch = isError ? rejected({ reason: why }) : variant("approved")({})
  const result =
    type === "plan"
      ? ({ case: "createPlanRequestResponse", value: toPlan } as const)
      : ({ case: "switchModeRequestResponse", value: toSwitch } as const)
  answer(draft, { case: "interactionResponse", value: { id, result } })
}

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

/** Tells the service that nothing more will come. */
const close = (draft: RunDraft, id: number): void =>
  answer(draft, { case: "execClientControlMessage", value: { message: { case: "streamClose", value: { id } } } })

export const failure = (text: string): Settlement => ({ content: [{ type: "text", text }], isError: true })

type Why = NonNullable<Settlement["outcome"]>

const stopped = (outcome: Why, text: string, builtin: Outcome): Settlement => ({ ...failure(text), outcome, builtin })

const notRun = (outcome: Why, why: string, isByPerson = false): Settlement => {
  const reason = `The call was not run. ${why}`
  return stopped(outcome, reason, { _tag: "Declined", reason, ...(isByPerson && { isByPerson }) })
}

/** The results that caretwire gives in a call's place. */
export const settlements = {
  declined: (reason: string, isByPerson?: boolean): Settlement => notRun("declined", reason, isByPerson),
  overLimit: (limit: number): Settlement => ({
    ...notRun("over-limit", `The turn has reached its limit of ${limit} calls.`),
    neverStarted: true,
  }),
  neverStarted: {
    ...stopped("interrupted", NEVER_STARTED, { _tag: "Declined", reason: NEVER_STARTED }),
    neverStarted: true,
  },
  /** For an announced edit whose write never came. */
  editNotMade: { ...failure("The edit was not made."), neverStarted: true },
  /** For a call whose process died before its result was stored. */
  lost: failure(INTERRUPTED),
  interrupted: { ...stopped("interrupted", INTERRUPTED, { _tag: "Interrupted" }), isInterrupted: true },
  timedOut: (afterMs: number): Settlement => {
    const text = `The call timed out after ${afterMs} ms and was stopped. It may or may not have taken effect.`
    return { ...stopped("timed-out", text, { _tag: "TimedOut", afterMs }), isInterrupted: true }
  },
}
