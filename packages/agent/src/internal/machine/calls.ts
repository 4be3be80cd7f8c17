/** The life of a call to one of the caller's tools. An id runs at most once, however often the service asks. */
import { isDeepStrictEqual } from "node:util"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import type { JsonObject } from "effect/Schema"
import type { Content, ToolCallPart, ToolMessage } from "../../Message.ts"
import { digest } from "../digest.ts"
import { interrupted, safeCallId } from "../history.ts"
import { PROVIDER } from "../request/offer.ts"
import { toolOutcome } from "../toolOutcome.ts"
import { takeAnnouncement } from "./announcements.ts"
import { readArguments } from "./arguments.ts"
import { type Draft, type LinkedDraft, notify, recordOpenPart } from "./draft.ts"
import { answerExec, type ExecResult } from "./execAnswers.ts"
import { EXEC_HEARTBEAT_MS } from "./timers.ts"
import type { ExecRef, Turn } from "./types.ts"
import { reportUsage } from "./usage.ts"

type McpResult = NonNullable<Extract<ExecResult, { case: "mcpResult" }>["value"]["result"]>

const answerCall = (draft: LinkedDraft, exec: ExecRef, result: McpResult): void =>
  answerExec(draft, exec, { case: "mcpResult", value: { result } })

export const receiveCall = (draft: LinkedDraft, exec: ExecRef, call: AgentV1.McpArgs): void => {
  const { turn, link } = draft
  const { tools, maxValueDepth, seed } = turn.config
  const name = call.toolName || call.name
  const tool = tools.get(name) ?? tools.get(name.replace(`mcp_${PROVIDER}_`, ""))
  if (call.smartModeApprovalOnly) {
    const refusal = { case: "rejected", value: { reason: "There is no such tool." } } as const
    return answerCall(draft, exec, tool === undefined ? refusal : { case: "approved", value: {} })
  }
  if (tool === undefined) {
    notify(draft, "refusal", `The model called ${name}, which is not among its tools.`)
    return answerCall(draft, exec, { case: "toolNotFound", value: { name, availableTools: [...tools.keys()] } })
  }

  const args = readArguments(call.args, takeAnnouncement(draft, call.toolCallId), tool.parameters, maxValueDepth)
  const given = call.toolCallId || `call_${digest(`${seed}:${turn.attempt}:${exec.id}:${exec.execId}`).slice(0, 24)}`
  const id = ownId(turn, given, tool.name, Result.getOrUndefined(args) ?? {})
  const remembered = HashMap.get(turn.results, id)
  if (Option.isSome(remembered)) return answerCall(draft, exec, toolOutcome(remembered.value))
  const running = HashMap.get(turn.running, id)
  if (Option.isSome(running)) {
    turn.running = HashMap.set(turn.running, id, { ...running.value, execs: [...running.value.execs, exec] })
    return
  }

  if (Result.isSuccess(args) && link.drainUntil === undefined)
    return startCall(draft, exec, { type: "tool-call", id, name: tool.name, args: args.success })
  const error = `The call to ${tool.name} was not run. ${Result.isFailure(args) ? args.failure : "The turn had already ended."}`
  notify(draft, "refusal", error)
  answerCall(draft, exec, { case: "error", value: { error } })
}

/**
 * Some models number their calls afresh in each batch. An id that comes again with another tool or other arguments is a
 * new call, and gets an id of its own. A repeat may lack arguments that were only announced.
 */
const ownId = ({ calls }: Turn, given: string, name: string, args: JsonObject): string => {
  for (let count = 1; ; count++) {
    const id = safeCallId(count === 1 ? given : `${given}_${count}`)
    const known = Option.getOrUndefined(HashMap.get(calls, id))
    const isRepeat =
      known?.name === name && Object.entries(args).every(([key, value]) => isDeepStrictEqual(value, known.args[key]))
    if (known === undefined || isRepeat) return id
  }
}

const startCall = (draft: LinkedDraft, exec: ExecRef, call: ToolCallPart): void => {
  const { turn } = draft
  if (HashMap.isEmpty(turn.running)) draft.link.execHeartbeatAt = draft.now + EXEC_HEARTBEAT_MS
  turn.running = HashMap.set(turn.running, call.id, { name: call.name, execs: [exec] })
  turn.calls = HashMap.set(turn.calls, call.id, call)
  turn.hasOutput = true
  turn.isMidText = false
  recordOpenPart(draft)
  if (turn.estimate !== turn.reportedEstimate) reportUsage(draft)
  draft.events.push(call)
  draft.commands.push({ _tag: "Record", message: { role: "assistant", content: [call] } }, { _tag: "RunTool", call })
}

/** A tool has finished. `open` is the same draft while there is a stream to answer on. */
export const settleCall = (
  draft: Draft,
  open: LinkedDraft | undefined,
  id: string,
  content: Content,
  isError: boolean,
): void => {
  const running = HashMap.get(draft.turn.running, id)
  if (Option.isNone(running)) return
  draft.turn.isMidText = false
  conclude(draft, open, running.value.execs, { role: "tool", id, name: running.value.name, content, isError })
}

/** Stops every running tool. `open` is as for {@link settleCall}. */
export const interruptCalls = (draft: Draft, open: LinkedDraft | undefined): void => {
  for (const [id, { name, execs }] of draft.turn.running) {
    draft.commands.push({ _tag: "StopTool", id })
    conclude(draft, open, execs, interrupted({ id, name }))
  }
}

/** The service no longer wants this exec's result. Its tool is stopped unless another exec waits for it. */
export const withdrawExec = (draft: LinkedDraft, withdrawn: number): void => {
  for (const [id, { name, execs }] of draft.turn.running) {
    const others = execs.filter((exec) => exec.id !== withdrawn)
    if (others.length === 0) {
      draft.commands.push({ _tag: "StopTool", id })
      conclude(draft, draft, execs, interrupted({ id, name }))
    } else if (others.length < execs.length) {
      draft.turn.running = HashMap.set(draft.turn.running, id, { name, execs: others })
      for (const exec of execs)
        if (exec.id === withdrawn) answerCall(draft, exec, toolOutcome(interrupted({ id, name })))
    }
  }
}

const conclude = (
  draft: Draft,
  open: LinkedDraft | undefined,
  execs: ReadonlyArray<ExecRef>,
  result: ToolMessage,
): void => {
  const { turn } = draft
  const { id, name, content, isError } = result
  turn.running = HashMap.remove(turn.running, id)
  turn.results = HashMap.set(turn.results, id, result)
  recordOpenPart(draft)
  draft.events.push({ type: "tool-result", id, name, content, isError })
  draft.commands.push({ _tag: "Record", message: result })
  if (open !== undefined) for (const exec of execs) answerCall(open, exec, toolOutcome(result))
}
