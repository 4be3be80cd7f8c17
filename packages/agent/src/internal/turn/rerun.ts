/** What it means to run a turn in a stored conversation: it begins, resumes, gives its stored result, or is refused. */
import * as Result from "effect/Result"
import type { AgentError } from "../../AgentError.ts"
import type { Conversation } from "../../Conversation.ts"
import type { Decision } from "../../Policy.ts"
import { holdsUp, type TurnRecord, undecided } from "../../TurnRecord.ts"
import * as errors from "../errors/turns.ts"
import { storedError } from "../history/results.ts"
import { isSummary } from "../history/view.ts"
import { shapeOf } from "../machine/repeats.ts"

/** What the caller has given. */
export interface Wish {
  readonly id: string | undefined
  /** Whether there is a prompt or a history. */
  readonly hasInput: boolean
  readonly promptDigest: string | undefined
  readonly decisions: ReadonlyArray<readonly [id: string, decision: Decision]>
}

export type Move =
  | { readonly _tag: "Begin" }
  | { readonly _tag: "Resume" | "Replay"; readonly record: TurnRecord }
  | { readonly _tag: "Refuse"; readonly error: AgentError }

const refuse = (error: AgentError): Move => ({ _tag: "Refuse", error })

/** The lease is held, so no turn of the conversation is running. */
export const moveFor = (conversation: Conversation, wish: Wish): Move => {
  const { id, hasInput, promptDigest, decisions } = wish
  const { messages, turns } = conversation
  const waiting = [...turns.values()].findLast(holdsUp)
  const known = id === undefined ? meantBy(conversation, wish, waiting) : turns.get(id)
  if (known === undefined) {
    if (id !== undefined && !hasInput) return refuse(errors.unknownTurn(id))
    if (waiting) return refuse(errors.heldUp(waiting.id, undecided(waiting)))
    return decisions[0] ? refuse(errors.unknownCall(decisions[0][0], [])) : { _tag: "Begin" }
  }
  if (promptDigest !== undefined && promptDigest !== known.promptDigest) return refuse(errors.otherPrompt(known.id))
  const isOver = known.status !== "finished" && !errors.canResume(known)
  if (isOver) return refuse(storedError(known, messages))
  const decided = withDecisions(known, decisions)
  if (Result.isFailure(decided)) return refuse(decided.failure)
  const record = decided.success
  if (record.status === "finished") return { _tag: "Replay", record }
  if (record.hasOutput && !isAtEnd(conversation, record))
    return refuse(storedError(record, messages, errors.superseded(record.id)))
  if (waiting && waiting !== known) return refuse(errors.heldUp(waiting.id, undecided(waiting)))
  if (record.status === "suspended" && !record.waiting?.some(({ answer }) => answer))
    return refuse(storedError(record, messages, errors.suspended(record.id, undecided(record))))
  const lacksInput = !record.hasOutput && !record.prompt && record.promptDigest !== undefined && !hasInput
  return lacksInput ? refuse(errors.lostInput(record.id)) : { _tag: "Resume", record }
}

const isAtEnd = ({ messages }: Conversation, { span }: TurnRecord): boolean =>
  span !== undefined && span.to <= messages.length && messages.slice(span.to).every(isSummary)

/** Without an id, a prompt begins a turn. So does a bare run after a turn that is over for good: it continues the history. */
const meantBy = (conversation: Conversation, wish: Wish, waiting: TurnRecord | undefined): TurnRecord | undefined => {
  const decides = wish.decisions.length > 0
  if (wish.hasInput && !decides) return undefined
  const records = [...conversation.turns.values()]
  const newest = records.at(-1)
  const last =
    waiting ?? (newest?.prompt && !newest.hasOutput ? newest : records.findLast((one) => isAtEnd(conversation, one)))
  return last && (decides || last.status === "finished" || errors.canResume(last)) ? last : undefined
}

/** All of the decisions are taken, or none. The first for a call stands, and the same one again changes nothing. */
const withDecisions = (record: TurnRecord, decisions: Wish["decisions"]): Result.Result<TurnRecord, AgentError> => {
  if (decisions.length === 0) return Result.succeed(record)
  const waiting = new Map(record.waiting?.map((call) => [call.id, call]))
  const decided = new Map(record.decided?.map((call) => [call.id, call]))
  for (const [id, decision] of decisions) {
    const [call, earlier, isAllowed] = [waiting.get(id), decided.get(id), decision._tag === "Allow"]
    if (call?.asked !== undefined) {
      const { asked, ...rest } = call
      waiting.set(id, { ...rest, answer: { decision, needs: asked.needs, shape: shapeOf(asked) } })
      decided.set(id, { id, isAllowed })
    } else if (earlier === undefined) return Result.fail(errors.unknownCall(id, undecided(record)))
    else if (earlier.isAllowed !== isAllowed) return Result.fail(errors.decidedOtherwise(id, earlier.isAllowed))
  }
  return Result.succeed({ ...record, waiting: [...waiting.values()], decided: [...decided.values()] })
}
