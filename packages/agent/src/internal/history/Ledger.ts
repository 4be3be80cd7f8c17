/** A running turn's record, and what its entries do to the records of the turns before it. */
import { isDeepStrictEqual } from "node:util"
import type { AgentError } from "../../AgentError.ts"
import type { Conversation } from "../../Conversation.ts"
import type { Message } from "../../Message.ts"
import type { Status, TurnRecord } from "../../TurnRecord.ts"
import { canResume, superseded } from "../errors/turns.ts"
import { storedFinish } from "./results.ts"

/** An optional field that is undefined is removed. */
export type Changes = {
  readonly [Name in keyof TurnRecord]?: TurnRecord[Name] | (object extends Pick<TurnRecord, Name> ? undefined : never)
}

export const changed = (record: TurnRecord, changes: Changes): TurnRecord => {
  const next = Object.assign({ ...record }, changes)
  for (const [name, value] of Object.entries(changes)) if (value === undefined) Reflect.deleteProperty(next, name)
  return next
}

/** The changes that end a turn. One that is over for good drops what only a resume would need. */
export const endedAs = (status: Status, error?: AgentError): Changes => {
  const stored = error && {
    reason: error.reason,
    message: error.message,
    code: error.code,
    isRetryable: error.isRetryable,
  }
  return {
    status,
    error: status === "failed" || status === "cancelled" ? stored : undefined,
    ...(!canResume({ status, error }) && {
      prompt: undefined,
      seed: undefined,
      waiting: undefined,
      awaitsReview: undefined,
    }),
  }
}

/** The record once `transcript` has been replaced. A finished turn keeps its answer. */
export const withoutMessages = (record: TurnRecord, transcript: ReadonlyArray<Message>): TurnRecord => {
  if (record.status !== "finished" || record.span === undefined) return changed(record, { span: undefined })
  const { answer, text } = storedFinish(record, transcript)
  return changed(record, { span: undefined, result: { answer, ...(text !== answer && { text }) } })
}

/** Where the turn lies in the transcript once an entry is stored, and whether that entry replaces the transcript. */
export interface Placement {
  readonly span: NonNullable<TurnRecord["span"]>
  readonly clearsMessages: boolean
}

export class Ledger {
  record: TurnRecord

  readonly #before: Conversation
  #saved: TurnRecord | undefined
  #hasPlaced = false

  constructor(record: TurnRecord, before: Conversation) {
    this.record = record
    this.#before = before
  }

  update(changes: Changes): void {
    this.record = changed(this.record, changes)
  }

  /** The records for the next entry, and what to call once it is stored. Without a placement it has no messages. */
  recordsFor(at: number, placement: Placement | undefined): readonly [Array<TurnRecord>, onStored: () => void] {
    if (placement) this.update({ span: placement.span, hasOutput: true, prompt: undefined })
    const { record } = this
    const others = placement && (placement.clearsMessages || !this.#hasPlaced) ? this.#overtaken(at, placement) : []
    const own = isDeepStrictEqual(record, this.#saved) ? [] : [{ ...record, updatedAt: at }]
    const onStored = (): void => {
      this.#saved = record
      this.#hasPlaced ||= placement !== undefined
    }
    return [[...others, ...own], onStored]
  }

  /** A turn can only be resumed at the end of the transcript. A finished one keeps its answer if its messages go. */
  #overtaken(at: number, { clearsMessages }: Placement): Array<TurnRecord> {
    const { turns, messages } = this.#before
    const gone = clearsMessages && { span: undefined }
    return [...turns.values()].flatMap((other) => {
      // A prompt that has had no answer can still be sent later.
      if (other.id === this.record.id || (!other.hasOutput && other.promptDigest !== undefined)) return []
      if (canResume(other))
        return changed(other, { ...endedAs("failed", superseded(other.id)), updatedAt: at, ...gone })
      return gone && other.status === "finished" && other.span ? withoutMessages(other, messages) : []
    })
  }
}
