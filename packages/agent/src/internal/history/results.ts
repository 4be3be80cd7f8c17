/** A turn's result, from its messages or from its record. */
import { AgentError, type Progress } from "../../AgentError.ts"
import type { Finish } from "../../AgentEvent.ts"
import { type Message, textOf } from "../../Message.ts"
import type { TurnRecord } from "../../TurnRecord.ts"
import { amend } from "../errors/own.ts"
import { cancelled } from "../errors/turns.ts"
import { merge } from "./repair.ts"

export const textIn = (messages: ReadonlyArray<Message>): string =>
  messages.map((message) => (message.role === "assistant" ? textOf(message) : "")).join("")

/** The text that ends the model's last message. A late result or steering message may stand after that. */
export const answerIn = (messages: ReadonlyArray<Message>): string => {
  const parts = messages.findLast((message) => message.role === "assistant")?.content ?? []
  return textOf({
    role: "assistant",
    content: parts.slice(parts.findLastIndex(({ type }) => type === "tool-call") + 1),
  })
}

const progressOf = ({ span, usage, changedFiles }: TurnRecord, transcript: ReadonlyArray<Message>): Progress => {
  const messages = span ? merge(transcript.slice(span.from, span.to)) : []
  return { text: textIn(messages), messages, usage, ...(changedFiles && { changedFiles }) }
}

export const storedFinish = (record: TurnRecord, transcript: ReadonlyArray<Message>): Finish => {
  const { id, requestId = "", mode, result } = record
  const progress = progressOf(record, transcript)
  const answer = result?.answer ?? answerIn(progress.messages)
  const text = result ? (result.text ?? answer) : progress.text
  return { type: "finish", ...progress, text, answer, requestId, turn: id, ...(mode && { mode: mode.to }) }
}

/** The turn's own error, or `error`, with what it has produced. A fork or an import cancels without an error. */
export const storedError = (
  record: TurnRecord,
  transcript: ReadonlyArray<Message>,
  error = record.error ? new AgentError(record.error) : cancelled(record.id),
): AgentError => amend(error, { requestId: record.requestId, partial: progressOf(record, transcript) })
