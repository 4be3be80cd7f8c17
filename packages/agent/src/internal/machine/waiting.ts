/**
 * Calls that outlive their process. One that has not started is stored in the turn's record, and a resume takes it up
 * before any Run. That is how a turn is suspended, and how one that was stopped or killed loses no call.
 */
import * as HashMap from "effect/HashMap"
import type { AgentError } from "../../AgentError.ts"
import type { ToolCallPart } from "../../Message.ts"
import type { Call } from "../../Policy.ts"
import type { WaitingCall } from "../../TurnRecord.ts"
import { fromArgs } from "../builtins/registry.ts"
import { cannotRun } from "../errors/turns.ts"
import { applySplice, spliceOf } from "../text/splice.ts"
import { settlements } from "./answers.ts"
import { presumed } from "./approvals.ts"
import { accessOf } from "./batches.ts"
import { keepCall, reopenCall } from "./calls.ts"
import type { Basis, Job, OpenCall } from "./callTypes.ts"
import { type Draft, NONE } from "./draft.ts"
import { reportResult } from "./records.ts"
import { kindOf, shapeOf, withoutResults } from "./repeats.ts"
import type { Config, TurnState } from "./types.ts"

const unstarted = ({ open, runningCount, kept }: TurnState): ReadonlyArray<OpenCall> =>
  HashMap.size(open) === runningCount
    ? kept
    : HashMap.toValues(open)
        .filter(({ phase }) => phase !== "running")
        .sort((a, b) => a.place.order - b.place.order)

/** A question is simply asked again. */
const isWork = ({ job }: OpenCall): boolean => job._tag === "Tool" || job._tag === "Builtin"

/** The calls that have not started. */
export const waitingIds = (turn: TurnState): ReadonlyArray<string> => unstarted(turn).map(({ call }) => call.id)

/** The calls that wait for a decision, in the order in which the model asked for them. */
export const askedIn = (turn: TurnState): Array<Call> => unstarted(turn).flatMap(({ asked }) => asked ?? [])

/** For the turn's record. A read that is held back is not in the transcript yet. */
export const waitingIn = (turn: TurnState): Array<WaitingCall> =>
  unstarted(turn)
    .filter((open) => isWork(open) && open.hold === undefined)
    .map(({ call: { id }, job, place: { order }, asked, answer }) => ({
      id,
      order,
      ...(asked && { asked }),
      ...(answer && { answer }),
      ...storedRequest(job),
    }))

const storedRequest = (job: Job): Pick<WaitingCall, "request" | "content"> => {
  if (job._tag !== "Builtin") return {}
  const { request, args } = job.builtin
  if (request._tag !== "Write" || args["content"] === request.content) return { request: request._tag }
  const { content, basis } = request
  return {
    request: "Write",
    content: typeof content === "string" ? spliceOf(basis ?? "", content) : { bytes: content },
  }
}

/** For an ending that can be resumed. The read of an announced edit is of no use without its Run, so that edit fails. */
export const keepWaiting = (draft: Draft): void => {
  for (const open of unstarted(draft.turn))
    if (isWork(open) && (open.hold !== "announced-edit" || open.asked)) keepCall(draft, open)
}

const EVERY_SERVER = { workspace: true, subagents: true, mcp: true }

export const serversOf = (config: Config): typeof EVERY_SERVER => ({
  workspace: config.workspaceAllows !== undefined,
  subagents: config.servesTasks,
  mcp: config.hasResources,
})

const jobOf = (
  call: ToolCallPart,
  { request, content }: WaitingCall,
  basis: Basis,
  has = EVERY_SERVER,
): Job | undefined => {
  if (request === undefined) return { _tag: "Tool" }
  const written = content && { content: "bytes" in content ? content.bytes : applySplice(basis ?? "", content) }
  const builtin = fromArgs(call, request, { ...written, ...(basis !== undefined && { basis }) }, has)
  return builtin && { _tag: "Builtin", builtin }
}

interface Stored {
  readonly open: OpenCall
  /** Whether this turn has the call's tool. */
  readonly canRun: boolean
}

const storedCalls = (
  config: Config,
  recorded: TurnState["recorded"],
  waiting: ReadonlyArray<WaitingCall>,
): Array<Stored> => {
  const calls = waiting.length > 0 ? withoutResults(recorded) : undefined
  return waiting.flatMap((stored): Array<Stored> => {
    const found = calls?.get(stored.id)
    const job = found && jobOf(found.call, stored, found.basis)
    if (found === undefined || job === undefined) return []
    const [{ id, name, args }, { order, asked, answer }] = [found.call, stored]
    const open: OpenCall = {
      call: { type: "tool-call", id, name, args },
      job,
      // The call is recorded already, and has its result before a Run opens, so these are not read.
      facts: { kind: kindOf(job), batch: 0, wireId: null, announcedOnly: NONE, basis: undefined },
      shape: shapeOf(found.call),
      place: { order, access: accessOf(job) },
      waiters: NONE,
      assessment: presumed(config, job),
      phase: asked ? "suspended" : "deciding",
      asked,
      answer,
      dueAt: Infinity,
      hold: undefined,
      fileKey: undefined,
      ownRead: undefined,
    }
    const canRun =
      job._tag === "Tool"
        ? config.tools.has(name)
        : jobOf(found.call, stored, found.basis, serversOf(config)) !== undefined
    return [{ open, canRun }]
  })
}

/** An approval must not be spent on a turn that was given the wrong tools. */
export const whyNotResume = (...given: Parameters<typeof storedCalls>): AgentError | undefined => {
  const stuck = storedCalls(...given).find(({ open, canRun }) => !canRun && open.answer?.decision._tag === "Allow")
  return stuck && cannotRun(stuck.open.call.name, stuck.open.call.id)
}

/** A call that was running when its process died gets the result that it would have got at a stop. */
export const endCutOff = (draft: Draft, waiting: ReadonlyArray<WaitingCall>): void => {
  const cutOff = withoutResults(draft.turn.recorded)
  for (const { id } of waiting) cutOff.delete(id)
  for (const { call } of cutOff.values()) reportResult(draft, call, settlements.interrupted)
}

export const takeUp = (draft: Draft, waiting: ReadonlyArray<WaitingCall>): void => {
  const { turn } = draft
  const calls = storedCalls(turn.config, turn.recorded, waiting)
  turn.approvedReads = calls.flatMap(({ open }) => (open.place.access === "read" && open.answer) || [])
  for (const { open, canRun } of calls) reopenCall(draft, open, canRun)
}
