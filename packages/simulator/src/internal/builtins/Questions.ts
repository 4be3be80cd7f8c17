/** Asks the user a model's questions, and checks the answers, whether they come at once or later. */
import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { QuestionResult } from "../../RunLog.ts"
import { frame } from "../messages.ts"
import type { Peer } from "../Peer.ts"
import type { Call } from "../script.ts"
import type { CallStep } from "./exchanges.ts"
import { broken, failed, type Outcome, refused, succeeded } from "./outcomes.ts"

type QuestionStep = Extract<CallStep, { type: "question" }>
type Answers = QuestionResult["answers"]

const faultsIn = (answers: Answers, { questions }: QuestionStep): Array<string> => [
  ...broken({ "it does not have one answer for each question": answers.length !== questions.length }),
  ...questions.flatMap(({ id, options = [], allowMultiple = false }) => {
    const answer = answers.find(({ questionId }) => questionId === id)
    const chosen = answer?.optionIds ?? []
    return broken({
      [`the question ${id} has no answer`]: answer === undefined,
      [`a choice for ${id} is not an option's id`]: chosen.some(
        (choice) => !options.some((option) => option.id === choice),
      ),
      [`the question ${id} allows one choice`]: chosen.length > 1 && !allowMultiple,
    })
  }),
]

export class Questions {
  readonly #peer: Peer
  /** The questions whose answers were promised for later, by their ids on the wire. */
  readonly #promised = new Map<string, (late: AgentV1.AsyncAskQuestionCompletionAction) => void>()
  readonly #answered = Latch.makeUnsafe(true)

  constructor(peer: Peer) {
    this.#peer = peer
  }

  /** Waits until every promised answer has come. */
  get answered(): Effect.Effect<void> {
    return this.#answered.await
  }

  /** The query's frame. */
  ask(step: QuestionStep, call: Call, conclude: (outcome: Outcome) => void): Buffer {
    const questions = step.questions.map((question) => ({ ...question, options: [...(question.options ?? [])] }))
    const schema = AgentV1.AskQuestionArgsSchema
    const args = toBinary(
      schema,
      create(schema, { title: step.title ?? "", questions, runAsync: step.isAsync ?? false }),
    )
    const settle = (given: AgentV1.AskQuestionResult | undefined, isAsync: boolean): void => {
      const result = given?.result ?? { case: undefined }
      const isSuccess = result.case === "success"
      const answers = (isSuccess ? fromBinary(AgentV1.AskQuestionSuccessSchema, result.value).answers : []).map(
        ({ questionId, selectedOptionIds, freeformText }) => ({
          questionId,
          optionIds: selectedOptionIds,
          text: freeformText,
        }),
      )
      const lines = answers.map(
        ({ questionId, optionIds, text }) => `${questionId}: ${[...optionIds, text].filter(Boolean).join(", ")}`,
      )
      const outcome = isSuccess
        ? succeeded(lines.join("\n"), faultsIn(answers, step))
        : result.case === "async"
          ? failed("async", "", ["it promises a later answer, which the question does not allow"])
          : refused(result)
      this.#peer.log.questions.push({ id: call.id, outcome: outcome.outcome, answers, isAsync })
      conclude(outcome)
    }
    const id = this.#peer.expect("query", (answer) => {
      const response = answer.case === "interactionResponse" ? answer.value.result : undefined
      const result = response?.case === "askQuestionInteractionResponse" ? response.value.result : undefined
      if (!step.isAsync || result?.result.case !== "async") return settle(result, false)
      this.#answered.closeUnsafe()
      this.#promised.set(call.wireId, (late) => {
        if (Buffer.compare(late.originalArgs, args) !== 0)
          this.#peer.log.violations.push(`the late answer to ${call.id} does not repeat the question's args`)
        settle(late.result, true)
      })
    })
    const query = { case: "askQuestionInteractionQuery", value: { args, toolCallId: call.wireId } } as const
    return frame({ case: "interactionQuery", value: { id, query } })
  }

  /** Throws if the bytes are not a late answer. */
  complete(bytes: Uint8Array): void {
    const late = fromBinary(AgentV1.AsyncAskQuestionCompletionActionSchema, bytes)
    const settle = this.#promised.get(late.originalToolCallId)
    if (settle === undefined)
      return void this.#peer.log.violations.push("a late answer came twice, or was never promised")
    this.#promised.delete(late.originalToolCallId)
    settle(late)
    if (this.#promised.size === 0) this.#answered.openUnsafe()
  }
}
