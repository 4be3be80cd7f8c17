/** Gives a call's result to a request that waits for it, in the form that the request needs. */
import { create, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { textOf } from "../../Message.ts"
import * as builtinAnswer from "../builtins/answer.ts"
import type { Outcome } from "../builtins/Call.ts"
import { toolOutcome } from "../toolOutcome.ts"
import type { Settlement, Waiter } from "./callTypes.ts"
import { answer, type RunDraft } from "./draft.ts"
import { answerExec, answerToolExec } from "./execAnswers.ts"

export const reply = (draft: RunDraft, waiter: Waiter, settlement: Settlement): void => {
  switch (waiter._tag) {
    case "Tool":
      return answerToolExec(draft, waiter.exec, toolOutcome(settlement))
    case "Builtin": {
      const encode = waiter.isLive ? builtinAnswer.closing : builtinAnswer.answer
      return answerExec(draft, waiter.exec, encode(waiter.builtin, settlement.builtin ?? fromHistory(settlement)))
    }
    case "Question":
      return answerQuestion(draft, waiter.queryId, questionResult(settlement))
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

/** The history keeps a result's text, and not the fields that a built-in tool's answer needs. */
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
