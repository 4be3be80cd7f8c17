/** The errors of stored turns, and the status in which each error leaves its turn. */
import type { AgentError } from "../../AgentError.ts"
import type { Call } from "../../Policy.ts"
import type { Status } from "../../TurnRecord.ts"
import { invalidInput, ownError } from "./own.ts"

const quoted = (text: string): string => JSON.stringify(text)
const listed = (calls: ReadonlyArray<Call>): string => calls.map(({ id, name }) => `${name} (${id})`).join(", ")

export const suspended = (turn: string, calls: ReadonlyArray<Call>): AgentError =>
  ownError(
    { _tag: "Suspended", turn, calls },
    `The turn ${quoted(turn)} is suspended until these calls are decided: ${listed(calls)}. Run it again with decisions, or cancel it.`,
  )

/** For another turn of the conversation. With no `calls`, all are decided and some have yet to run. */
export const heldUp = (turn: string, calls: ReadonlyArray<Call>): AgentError =>
  ownError(
    { _tag: "Suspended", turn, calls },
    `The conversation takes no new prompt, because its turn ${quoted(turn)} ${
      calls.length > 0
        ? `waits for decisions on these calls: ${listed(calls)}. Decide them`
        : "has yet to act on its decisions. Run it again"
    }, or cancel that turn.`,
  )

export const cancelled = (turn: string): AgentError =>
  ownError({ _tag: "Cancelled" }, `The turn ${quoted(turn)} was cancelled. Use a new id to start again.`)

export const superseded = (turn: string): AgentError =>
  ownError(
    { _tag: "Superseded" },
    `The turn ${quoted(turn)} cannot be resumed, because its conversation has gone on without it. Continue the conversation with a new turn.`,
  )

export const unknownTurn = (turn: string): AgentError =>
  invalidInput(`The conversation has no turn ${quoted(turn)}. Check the id, or give a prompt to begin that turn.`)

export const otherPrompt = (turn: string): AgentError =>
  invalidInput(`The turn ${quoted(turn)} was begun with another prompt. Use a new id, or leave the prompt out.`)

export const lostInput = (turn: string): AgentError =>
  invalidInput(`The turn ${quoted(turn)} stopped before its history was stored. Give its history and prompt again.`)

export const unknownCall = (id: string, calls: ReadonlyArray<Call>): AgentError =>
  invalidInput(
    `No call with the id ${quoted(id)} waits for a decision. ${calls.length > 0 ? `These do: ${listed(calls)}.` : "None does."}`,
  )

export const decidedOtherwise = (id: string, isAllowed: boolean): AgentError =>
  invalidInput(`The call ${quoted(id)} has already been ${isAllowed ? "approved" : "declined"}, and that stands.`)

export const cannotRun = (name: string, id: string): AgentError =>
  invalidInput(
    `The approved call to ${name} (${id}) cannot run, because this turn lacks its tool or workspace. Give the turn the tools, workspace and MCP servers that it began with.`,
  )

export const nowhereToWait = (): AgentError =>
  invalidInput(
    "The policy answered suspend, but a turn can only wait in a stored conversation. Give it a conversation.",
  )

/** A subagent that its parent stops has only lost its reader. */
export const statusAfter = ({ reason, code }: Pick<AgentError, "reason" | "code">): Status => {
  if (reason._tag === "Suspended") return "suspended"
  if (reason._tag === "Cancelled") return "cancelled"
  return reason._tag === "Incomplete" && code === "canceled" ? "interrupted" : "failed"
}

/** These say nothing about the turn, which can go on once a person has mended the cause. */
const MENDABLE: ReadonlyArray<AgentError["reason"]["_tag"]> = ["Unauthenticated", "StoreUnavailable"]

/** Whether a turn with this ending goes on when it is run again. */
export const canResume = ({
  status,
  error,
}: {
  readonly status: Status
  readonly error?: Pick<AgentError, "reason" | "isRetryable"> | undefined
}): boolean =>
  status === "failed"
    ? error !== undefined && (error.isRetryable || MENDABLE.includes(error.reason._tag))
    : status !== "finished" && status !== "cancelled"
