/**
 * Turns the service's execs and questions into calls, or finds that they repeat one. Every exec gets exactly one answer,
 * because one without an answer would stall the turn for good.
 */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { Proposal } from "../../Planning.ts"
import { lookUp } from "../builtins/Builtin.ts"
import { inquiries } from "../builtins/inquiries.ts"
import { answer, type BuiltinCall, decode, refuse } from "../builtins/registry.ts"
import { asEdit } from "../builtins/tools/edit.ts"
import { asRead, basisOf, mayBeginEdit } from "../builtins/tools/read.ts"
import { readArguments } from "../callerTools/arguments.ts"
import { linesOf, longOutputKey } from "../project/longOutputs.ts"
import { answerExec, answerQuestion, answerToolExec, throwExec } from "./answers.ts"
import { announcedFor, countToolCall, hasStarted, takeAnnouncement, UNANNOUNCED } from "./batches.ts"
import {
  beginCall,
  countFutileRequest,
  countRefusal,
  isPoll,
  markRepeated,
  type NewCall,
  refuseCall,
  repeatCall,
} from "./calls.ts"
import type { ExecRef, Hold, KnownCall, OpenCall, PastCall, Waiter, WholeRead } from "./callTypes.ts"
import { notify, type RunDraft } from "./draft.ts"
import {
  correctRead,
  countWrite,
  formerShapes,
  keepRead,
  readFor,
  repeatedOutOfOrder,
  repeatedThrough,
  useRead,
} from "./edits.ts"
import { allowsMore } from "./planning.ts"
import { isUnannounced, releaseReads } from "./records.ts"
import { editOf, fileKey, isPast, repeatedBy, shapeOf, takeId, unannounced, wireIdOf } from "./repeats.ts"
import type { Announcement, Config } from "./types.ts"
import { serversOf } from "./waiting.ts"

export const receiveExec = (draft: RunDraft, sent: AgentV1.ExecServerMessage): void => {
  const { id, execId, message } = sent
  const exec = { id, execId }
  if (message.case === "mcpArgs") return receiveToolCall(draft, exec, message.value)
  const { config } = draft.turn
  const builtin = decode(sent, serversOf(config))
  const facts = message.case === undefined || builtin ? [] : lookUp(inquiries, message, config.context)
  if (facts.length > 0) return answerExec(draft, exec, facts)

  if (builtin !== undefined && isAwaitedWrite(draft, builtin))
    return receiveWorkspaceCall(draft, exec, builtin, UNANNOUNCED)
  if (builtin?.request._tag === "Write") {
    const key = longOutputKey(builtin.request.path)
    if (key !== undefined) return keepLongOutput(draft, exec, builtin, key, builtin.request.content)
  }
  const announced = takeAnnouncement(
    draft,
    callIdOf(message.value) || announcedFor(draft, builtin),
    builtin?.wireId === undefined ? undefined : builtin.kinds,
  )
  if (builtin !== undefined) return receiveWorkspaceCall(draft, exec, builtin, announced)

  const reason = `This built-in tool is not available here. ${adviceFor(config)}`
  const refusal = refuse(sent, reason)
  const kind = message.case?.replace(/Args$/, "") ?? "unknown kind"
  // A read that succeeded starts the count of refusals afresh, once it is reported.
  releaseReads(draft, isUnannounced)
  notify(draft, "refusal", `Declined a built-in request of the service: ${kind}.`)
  draft.run.moves += 1
  countRefusal(draft)
  if (refusal.length > 0) answerExec(draft, exec, refusal)
  else throwExec(draft, exec, reason)
}

/** The write of an edit must leave the next edit's announcement alone. After a start, the write is that next call. */
const isAwaitedWrite = (draft: RunDraft, { request, wireId }: BuiltinCall): boolean => {
  if (request._tag !== "Write" || !wireId || hasStarted(draft, wireId, "editToolCall")) return false
  return draft.run.unwritten.some((edit) => edit.wireId === wireIdOf(wireId))
}

/** How a call with an id may have been announced. */
const callIdOf = (args: unknown): string =>
  Predicate.hasProperty(args, "toolCallId") && Predicate.isString(args.toolCallId) ? args.toolCallId : ""

/** Models give up when a refusal points to tools that they were not offered. */
const adviceFor = ({ context: { tools }, workspaceAllows }: Config): string => {
  if (workspaceAllows !== undefined) return "Use your other tools instead."
  if (tools.length === 0) return "Answer without tools."
  return `Use one of these tools instead: ${tools.map(({ name }) => name).join(", ")}.`
}

const placeOf = (announced: Announcement): number | undefined =>
  announced === UNANNOUNCED ? undefined : announced.order

const nameOf = ({ id, execId }: ExecRef): string => `${id}:${execId}`

/** It is the service's own write and not the model's, so it is no call. */
const keepLongOutput = (
  draft: RunDraft,
  exec: ExecRef,
  sent: BuiltinCall,
  key: string,
  content: string | Uint8Array,
): void => {
  const data = Buffer.from(content)
  draft.commands.push({ _tag: "KeepBlob", blobId: Buffer.from(key, "hex"), data })
  const result = { diff: "", totalLines: linesOf(data).length, bytes: data.length }
  answerExec(draft, exec, answer(sent, { _tag: "Written", result }))
}

const receiveToolCall = (draft: RunDraft, exec: ExecRef, sent: AgentV1.McpArgs): void => {
  const { turn } = draft
  const { tools, context, maxValueDepth } = turn.config
  const wireName = sent.toolName || sent.name
  const tool = tools.get(wireName)
  if (sent.smartModeApprovalOnly) {
    const refusal = { case: "rejected", value: { reason: "There is no such tool." } } as const
    return answerToolExec(draft, exec, tool === undefined ? refusal : { case: "approved", value: {} })
  }
  const announced = takeAnnouncement(draft, sent.toolCallId, ["mcpToolCall"])
  if (tool === undefined) {
    countToolCall(draft)
    draft.run.moves += 1
    countFutileRequest(draft)
    notify(draft, "refusal", `The model called ${wireName}, which is not among its tools.`)
    const availableTools = context.tools.map(({ name }) => name)
    return answerToolExec(draft, exec, { case: "toolNotFound", value: { name: wireName, availableTools } })
  }

  const { name } = tool
  const waiter = { _tag: "Tool", exec } as const
  const read = readArguments(sent.args, announced, tool.parameters, maxValueDepth)
  if (Result.isFailure(read)) {
    countToolCall(draft)
    return refuseCall(draft, waiter, name, read.failure)
  }
  const args = read.success
  const [wireId, shape] = [wireIdOf(sent.toolCallId), shapeOf({ name, args })]
  const shapes = announced === UNANNOUNCED ? [shape, unannounced(shape)] : [shape]
  const repeated = repeatedBy(draft, { kind: "tool", wireId, shapes })
  if (repeated === undefined || isPast(repeated)) countToolCall(draft)
  if (repeated !== undefined) return repeatCall(draft, repeated, waiter)
  beginCall(draft, {
    call: { type: "tool-call", id: takeId(draft, wireId, nameOf(exec)), name, args },
    job: { _tag: "Tool" },
    waiter,
    wireId,
    order: placeOf(announced),
    shape,
    announcedOnly: Object.keys(args).filter((key) => !Object.hasOwn(sent.args, key)),
  })
}

/** The service makes an edit as a whole read and then a whole write under one id. The two are reported as one call. */
const receiveWorkspaceCall = (draft: RunDraft, exec: ExecRef, sent: BuiltinCall, announced: Announcement): void => {
  const { request } = sent
  const wireId = wireIdOf(sent.wireId)
  if (isPoll(draft.turn.config, { _tag: "Builtin", builtin: sent }))
    return beginCall(draft, { ...newCall(exec, sent, takeId(draft, wireId, nameOf(exec))), order: placeOf(announced) })
  if (wireId !== null && (request._tag === "Write" || request._tag === "Edit")) countWrite(draft, wireId)
  const isHalf = request._tag === "Write" || (request._tag === "Read" && mayBeginEdit(sent))
  const key = wireId !== null && isHalf ? fileKey(wireId, request.path) : undefined
  if (key !== undefined && request._tag === "Read")
    return receiveWholeRead(draft, exec, sent, announced, key, request.path)
  const read = key === undefined ? undefined : readFor(draft, key, sent)
  if (key !== undefined && read !== undefined) return receiveEditsWrite(draft, exec, sent, announced, read, key)
  const repeated = repeatedBy(draft, { kind: "builtin", wireId, shapes: [shapeOf(sent)] })
  if (repeated !== undefined && canAnswer(repeated, sent)) return repeatCall(draft, repeated, waiterOf(exec, sent))
  beginCall(draft, { ...newCall(exec, sent, takeId(draft, wireId, nameOf(exec))), order: placeOf(announced) })
}

const waiterOf = (exec: ExecRef, builtin: BuiltinCall, order?: number): Waiter => ({
  _tag: "Builtin",
  exec,
  builtin,
  isLive: false,
  order,
})

const newCall = (exec: ExecRef, builtin: BuiltinCall, id: string): Omit<NewCall, "order"> => ({
  call: { type: "tool-call", id, name: builtin.name, args: builtin.args },
  job: { _tag: "Builtin", builtin },
  waiter: waiterOf(exec, builtin),
  wireId: wireIdOf(builtin.wireId),
})

/** A read does no harm, so it is made again if the history has no exact copy of its result. */
const canAnswer = ({ ended }: KnownCall | PastCall, { access }: BuiltinCall): boolean =>
  ended === undefined || ended.settlement.builtin !== undefined || access !== "read"

const holdOf = ({ kind }: Announcement): Hold | undefined => {
  if (kind === undefined) return "may-be-edit"
  return kind === "editToolCall" ? "announced-edit" : undefined
}

const openWrite = ({ turn }: RunDraft, wireId: string | null, path: string): OpenCall | undefined =>
  HashMap.toValues(turn.open).find(
    ({ job, facts, call }) =>
      facts.wireId === wireId &&
      job._tag === "Builtin" &&
      job.builtin.request._tag === "Write" &&
      call.args["path"] === path,
  )

const receiveWholeRead = (
  draft: RunDraft,
  exec: ExecRef,
  sent: BuiltinCall,
  announced: Announcement,
  key: string,
  path: string,
): void => {
  const [wireId, hold, order] = [wireIdOf(sent.wireId), holdOf(announced), placeOf(announced)]
  const read = { id: undefined, wireId, hold, order }
  const edit = hold && repeatedBy(draft, { kind: "builtin", wireId, shapes: [editOf(path)] })
  const past = edit && isPast(edit) ? edit : undefined
  if (past) markRepeated(draft, past)
  const open = hold && openWrite(draft, wireId, path)
  const basis = past === undefined ? open?.facts.basis : past.basis()
  // The file holds this edit, or soon will, so the service would make it a second time if it read the file afresh.
  if (basis !== undefined) {
    const repeats = past ?? (open && Option.getOrUndefined(HashMap.get(draft.run.calls, open.call.id)))
    keepRead(draft, key, { ...read, basis, repeats })
    return answerExec(draft, exec, answer(sent, asRead(path, basis)))
  }
  // A read and an edit are different tools. A request without an announcement may be either.
  const isOfEdit = (call: KnownCall | PastCall): boolean =>
    Option.exists(HashMap.get(draft.turn.open, call.id), (open) => open.hold === "announced-edit")
  const isOfTool = (call: KnownCall | PastCall): boolean =>
    hold === "may-be-edit" || isOfEdit(call) === (hold === "announced-edit")
  const repeated = repeatedBy(draft, { kind: "builtin", wireId, shapes: [shapeOf(sent)] }, isOfTool)
  if (repeated === undefined || !canAnswer(repeated, sent))
    return beginCall(draft, { ...newCall(exec, sent, takeId(draft, wireId, nameOf(exec))), order, hold, fileKey: key })
  const outcome = repeated.ended?.settlement.builtin
  if (outcome !== undefined) keepRead(draft, key, { ...read, basis: basisOf(outcome), repeats: undefined })
  repeatCall(draft, repeated, waiterOf(exec, sent, order))
}

const receiveEditsWrite = (
  draft: RunDraft,
  exec: ExecRef,
  sent: BuiltinCall,
  announced: Announcement,
  read: WholeRead,
  key: string,
): void => {
  const { turn } = draft
  const [wireId, edit] = [wireIdOf(sent.wireId), asEdit(sent, read.basis)]
  const shape = shapeOf(edit)
  const isAwaited = read.hold === "announced-edit" && !read.isUsed
  const isAnnounced = announced.kind === "editToolCall"
  // An edit is started once, so a write with a start of its own leaves that edit's read to the edit.
  const isOwnCall = isAnnounced && announced.isStarted && (isAwaited || read.isUsed)
  // A read is taken for the first past edit of its file. If its write repeats a later one, that had another basis.
  const isBasisSure = isAwaited && !isOwnCall && !(read.repeats && isPast(read.repeats))
  const shapes = [shape, ...(isBasisSure ? [] : formerShapes(draft, sent))]
  const through = repeatedThrough(draft, read, shape)
  const repeated =
    through ??
    repeatedBy(draft, { kind: "builtin", wireId, shapes }) ??
    (isOwnCall ? undefined : repeatedOutOfOrder(draft, key, read, sent))
  if (repeated !== undefined && isPast(repeated) && !isOwnCall) correctRead(draft, key, read, repeated)
  const held = turn.heldReads.find(({ call }) => call.id === read.id)
  // While the write that took the read is still open, either of the two may be the one that was made from it.
  const isContested = openWrite(draft, wireId, String(sent.args["path"])) !== undefined
  // A write that is announced after a plain read is a call of its own, and no half of an edit.
  const isRewrite = isOwnCall || (read.isUsed && !isContested) || (read.hold === undefined && isAnnounced)
  if (repeated !== undefined) repeatCall(draft, repeated, waiterOf(exec, edit))
  else if (isRewrite)
    beginCall(draft, { ...newCall(exec, sent, takeId(draft, wireId, nameOf(exec))), order: placeOf(announced) })
  else {
    if (held !== undefined) {
      turn.heldReads = turn.heldReads.filter((other) => other !== held)
      turn.streak = held.streak
    }
    beginCall(draft, {
      ...newCall(exec, edit, held?.call.id ?? takeId(draft, wireId, nameOf(exec))),
      // A read that was reported as one has given up its place.
      order: held !== undefined || (read.id === undefined && !read.isUsed) ? read.order : undefined,
      basis: read.basis,
      replacesRead: held !== undefined,
      readInBatch: read.batch,
      // Another call of the batch may have had it reported as a read. Only text shows that the model went on from it.
      ownRead: read.hold && read.batch === draft.run.batchNumber && turn.openPart === undefined ? read.id : undefined,
    })
  }
  if (!isOwnCall || through !== undefined) useRead(draft, key, read)
}

/** `proposal` is a text if the query holds none. */
export const receiveProposal = (
  draft: RunDraft,
  waiter: Extract<Waiter, { _tag: "Proposal" }>,
  toolCallId: string,
  proposal: Proposal | string,
): void => {
  const announced = takeAnnouncement(draft, toolCallId)
  const name = waiter.type === "plan" ? "create_plan" : "switch_mode"
  if (typeof proposal === "string") return refuseCall(draft, waiter, name, proposal)
  const { type: _, ...args } = proposal
  const wireId = wireIdOf(toolCallId)
  const repeated = repeatedBy(draft, { kind: "question", wireId, shapes: [shapeOf({ name, args })] })
  // A history is no authority: an approval in it that is not in force is asked for again.
  const isInForce = proposal.type === "switch" ? proposal.mode === draft.turn.mode : !allowsMore(draft.turn, proposal)
  if (repeated !== undefined && (isInForce || repeated.ended?.settlement.isError !== false))
    return repeatCall(draft, repeated, waiter)
  const call = { type: "tool-call", id: takeId(draft, wireId, `query ${waiter.queryId}`), name, args } as const
  beginCall(draft, { call, job: { _tag: "Proposal", proposal }, waiter, wireId, order: placeOf(announced) })
}

const QUESTION = "ask_question"

const parse = Option.liftThrowable((bytes: Uint8Array) => fromBinary(AgentV1.AskQuestionArgsSchema, bytes))

/** Questions are a call too, so that the history holds the answers and a resume does not ask twice. */
export const receiveQuestion = (
  draft: RunDraft,
  queryId: number,
  { args: encoded = new Uint8Array(), toolCallId }: AgentV1.AskQuestionInteractionQuery,
): void => {
  const announced = takeAnnouncement(draft, toolCallId)
  const sent = Option.getOrUndefined(parse(encoded))
  let waiter: Waiter = { _tag: "Question", queryId }
  if (sent === undefined || sent.questions.length === 0)
    return refuseCall(draft, waiter, QUESTION, "It holds no question.")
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
  const wireId = wireIdOf(toolCallId)
  const repeated = repeatedBy(draft, { kind: "question", wireId, shapes: [shapeOf({ name: QUESTION, args: form })] })
  if (repeated !== undefined) return repeatCall(draft, repeated, waiter)
  const call = { type: "tool-call", id: takeId(draft, wireId, `query ${queryId}`), name: QUESTION, args: form } as const
  beginCall(draft, { call, job: { _tag: "Question", form }, waiter, wireId, order: placeOf(announced) })
}
