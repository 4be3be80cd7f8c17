/** Turns the model's questions into a call, so that the history holds the answers and a resume does not ask twice. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Option from "effect/Option"
import { takeAnnouncement } from "./announcements.ts"
import { beginCall, refuseCall, repeatCall } from "./calls.ts"
import type { Waiter } from "./callTypes.ts"
import type { RunDraft } from "./draft.ts"
import { identify, madeUpId } from "./repeats.ts"
import { answerQuestion } from "./replies.ts"

const NAME = "ask_question"

const parse = Option.liftThrowable((bytes: Uint8Array) => fromBinary(AgentV1.AskQuestionArgsSchema, bytes))

export const receiveQuestion = (
  draft: RunDraft,
  queryId: number,
  { args: encoded = new Uint8Array(), toolCallId }: AgentV1.AskQuestionInteractionQuery,
): void => {
  takeAnnouncement(draft, toolCallId)
  const sent = Option.getOrUndefined(parse(encoded))
  let waiter: Waiter = { _tag: "Question", queryId }
  if (sent === undefined || sent.questions.length === 0) return refuseCall(draft, waiter, NAME, "It holds no question.")
  if (sent.runAsync) {
    answerQuestion(draft, queryId, { case: "async", value: new Uint8Array() })
    waiter = { _tag: "AsyncQuestion", toolCallId, args: encoded }
  }
  const questions = sent.questions.map(({ id, prompt, options, allowMultiple }) => ({
    id,
    prompt,
    options: options.map(({ id, label }) => ({ id, label })),
    allowsMultiple: allowMultiple,
  }))
  const form = { title: sent.title, questions }
  const wireId = toolCallId || madeUpId(draft.turn, `query ${queryId}`, { name: NAME, args: form })
  const { repeated, freshId } = identify(draft, { wireId, name: NAME, args: form })
  if (repeated !== undefined) return repeatCall(draft, repeated, waiter)
  const call = { type: "tool-call", id: freshId, name: NAME, args: form } as const
  beginCall(draft, { call, job: { _tag: "Question", form }, waiter })
}
