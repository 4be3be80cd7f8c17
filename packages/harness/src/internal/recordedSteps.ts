/** A recorded attempt as a reply of named steps, which a person can read and edit. */
import { fromBinary, toJson } from "@bufbuild/protobuf"
import { WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import type { Reply, Scenario, Step } from "@caretwire/simulator/Scenario"
import { execs, type NamedRequests, queries } from "@caretwire/simulator/shared/NamedRequests"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { answeredBy, readClient, readServer } from "./decodeFrame.ts"
import type { Attempt } from "./recordingFile.ts"
import { httpOf, lastSteps } from "./replay.ts"

const GREP_MODES = ["content", "files_with_matches", "count"] as const

/** A value that is not a protobuf `Value` is text, as the service sometimes sends it. */
const argumentOf = (bytes: Uint8Array): Schema.Json =>
  Option.getOrElse(Option.liftThrowable(Value.decode)(bytes), () => Buffer.from(bytes).toString()) ?? null

/** The step for a call that has one of its own. `isForced` plays it whatever the next client's headers allow. */
const callStep = ({ id: execId, message }: AgentV1.ExecServerMessage): Extract<Step, { id?: string }> | undefined => {
  const id =
    (Predicate.hasProperty(message.value, "toolCallId") && String(message.value.toolCallId ?? "")) || `call_${execId}`
  const base = { id, isForced: true }
  switch (message.case) {
    case "mcpArgs": {
      const { toolName, name, args, smartModeApprovalOnly } = message.value
      const entries = Object.entries(args).map(([key, bytes]) => [key, argumentOf(bytes)])
      return smartModeApprovalOnly
        ? undefined
        : { type: "call", id, name: toolName || name, args: Object.fromEntries(entries) }
    }
    case "readArgs": {
      const { path, offset, limit } = message.value
      return {
        type: "read",
        ...base,
        path,
        ...(offset !== undefined && { offset }),
        ...(limit !== undefined && { limit }),
      }
    }
    case "lsArgs":
      return { type: "ls", ...base, path: message.value.path }
    case "deleteArgs":
      return { type: "delete", ...base, path: message.value.path }
    case "writeArgs": {
      const { path, fileText: text, fileBytes } = message.value
      return fileBytes.length > 0 ? undefined : { type: "write", ...base, path, text, form: "direct" }
    }
    case "grepArgs": {
      const { pattern, path, glob, outputMode, caseInsensitive, context, headLimit, offset } = message.value
      const common = { ...base, ...(path && { path }) }
      if (pattern === "" && glob) return { type: "glob", ...common, pattern: glob }
      const mode = GREP_MODES.find((known) => known === outputMode) ?? "content"
      const options = { ...(glob && { glob }), ...(caseInsensitive && { ignoreCase: true }) }
      const numbers = { ...(context && { context }), ...(headLimit && { limit: headLimit }), ...(offset && { offset }) }
      return { type: "grep", ...common, pattern, mode, ...options, ...numbers }
    }
    case "shellArgs":
    case "shellStreamArgs": {
      const { command, workingDirectory: cwd, timeout } = message.value
      const form = message.case === "shellArgs" ? "plain" : "stream"
      return { type: "shell", ...base, command, form, ...(cwd && { cwd }), ...(timeout > 0 && { timeoutMs: timeout }) }
    }
    default:
      return undefined
  }
}

const questionStep = ({ args = new Uint8Array(), toolCallId }: AgentV1.AskQuestionInteractionQuery): Step => {
  const { title, questions, runAsync } = fromBinary(AgentV1.AskQuestionArgsSchema, args)
  return {
    type: "question",
    ...(toolCallId && { id: toolCallId }),
    isForced: true,
    title,
    isAsync: runAsync,
    questions: questions.map(({ id, prompt, options, allowMultiple }) => ({
      id,
      prompt,
      allowMultiple,
      options: options.map((option) => ({ id: option.id, label: option.label })),
    })),
  }
}

/** Any other request goes by its name, or by its field number if the schema lacks it. */
const requestStep = (
  type: "exec" | "query",
  named: NamedRequests,
  request: AgentV1.ExecServerMessage | AgentV1.InteractionQuery,
): Step | undefined => {
  const schema = type === "exec" ? AgentV1.ExecServerMessageSchema : AgentV1.InteractionQuerySchema
  const { case: variant } = "query" in request ? request.query : request.message
  const field = schema.fields.find(({ localName }) => localName === variant)
  const name = field && named.nameOf(field.number)
  if (field === undefined || name === undefined) {
    const unknown = request.$unknown?.find(({ wireType }) => wireType === WireType.LengthDelimited)
    return unknown && (type === "exec" ? { type, field: unknown.no } : { type, field: unknown.no })
  }
  const json = toJson(schema, request)
  const args = Predicate.isObject(json) ? json[field.jsonName] : undefined
  const rest: { name: string; args?: Schema.JsonObject } = Schema.is(Schema.JsonObject)(args)
    ? { name, args }
    : { name }
  return type === "exec" ? { type, ...rest } : { type, ...rest }
}

const endTurnStep = ({ inputTokens, outputTokens, cacheReadTokens }: AgentV1.TurnEndedUpdate): Step => ({
  type: "end-turn",
  ...(inputTokens !== undefined && { inputTokens: Number(inputTokens) }),
  ...(outputTokens !== undefined && { outputTokens: Number(outputTokens) }),
  ...(cacheReadTokens !== undefined && { cacheReadTokens: Number(cacheReadTokens) }),
})

/** Collects an attempt's steps. It drops what the simulator adds by itself: announcements, token deltas, blobs, the opening. */
class Transcriber {
  readonly steps: Array<Step> = []
  callCount: Reply["callCount"]
  routedModel: string | undefined
  hasEndedTurn = false

  /** Where each call's step is, by its id, and each open exec's call. */
  readonly #places = new Map<string, number>()
  readonly #open = new Map<string, string>()
  /** Without completion updates, only the client's answers show where a batch ends. */
  readonly #hasCompletions: boolean
  #isInBatch = false

  constructor(hasCompletions: boolean) {
    this.#hasCompletions = hasCompletions
  }

  answer(request: string): void {
    if (this.#open.delete(request) && !this.#hasCompletions) this.#endBatch()
  }

  /** Returns false if no named step says it. */
  add({ message }: AgentV1.AgentServerMessage): boolean {
    switch (message.case) {
      case "interactionUpdate":
        return this.#update(message.value.message)
      case "execServerMessage":
        return this.#exec(message.value)
      case "interactionQuery": {
        const { query } = message.value
        const isQuestion = query.case === "askQuestionInteractionQuery"
        return this.#push(isQuestion ? questionStep(query.value) : requestStep("query", queries, message.value))
      }
      case "execServerControlMessage": {
        const id = this.#open.get(`exec ${message.value.message.value?.id}`)
        return this.#push(id === undefined ? undefined : { type: "withdraw", id })
      }
      case "conversationCheckpointUpdate": {
        const { usedTokens = 0, maxTokens = 0 } = message.value.tokenDetails ?? {}
        return this.#push({ type: "checkpoint", usedTokens, maxTokens })
      }
      default:
        return message.case === "kvServerMessage"
    }
  }

  #push(step: Step | undefined): boolean {
    if (step !== undefined) this.steps.push(step)
    return step !== undefined
  }

  #endBatch(): void {
    if (!this.#isInBatch || this.#open.size > 0) return
    this.#isInBatch = false
    this.steps.push({ type: "await" })
  }

  #say(type: "text" | "thinking" | "notice", text: string): void {
    const last = this.steps.at(-1)
    if (type !== "notice" && last?.type === type) this.steps[this.steps.length - 1] = { type, text: last.text + text }
    else this.steps.push({ type, text })
  }

  #update(update: AgentV1.InteractionUpdate["message"]): boolean {
    if (update.case === "textDelta") this.#say(update.value.isServerNotice ? "notice" : "text", update.value.text)
    if (update.case === "thinkingDelta") this.#say("thinking", update.value.text)
    if (update.case === "toolCallCompleted") this.#endBatch()
    if (update.case === "routedModel") this.routedModel = update.value.displayName
    if (update.case === "toolRequestsListed") this.callCount ??= this.#places.size === 0 ? "early" : "late"
    if (update.case === "turnEnded") this.hasEndedTurn = this.#push(endTurnStep(update.value))
    return update.case !== undefined
  }

  #exec(exec: AgentV1.ExecServerMessage): boolean {
    if (exec.message.case === "requestContextArgs" || exec.message.case === "mcpStateExecArgs") return true
    const step = callStep(exec)
    if (step?.id === undefined) return this.#push(requestStep("exec", execs, exec))
    this.#open.set(`exec ${exec.id}`, step.id)
    const place = this.#places.get(step.id) ?? -1
    // An edit is a read and a write under one id, which one step plays.
    if (step.type === "write" && this.steps[place]?.type === "read") {
      const { form: _, ...whole } = step
      this.steps[place] = whole
      return true
    }
    this.#isInBatch = true
    this.#places.set(step.id, this.steps.length)
    return this.#push(step)
  }
}

const endingSteps = (ending: Attempt["ending"], hasEndedTurn: boolean): Array<Step> => {
  const { how, error } = ending
  if (hasEndedTurn && (how === "close" || how === "open")) return [{ type: "close" }]
  // An error step has no place for these two, so they go as the recorded bytes.
  if (how !== "error" || error === undefined || error.unknownCode !== undefined || error.retryAfterMs !== undefined)
    return lastSteps(ending)
  const { code, message, kind, title, detail, isRetryable, additionalInfo, suggestedModel } = error
  const texts = {
    ...(message && { message }),
    ...(kind && { kind }),
    ...(title && { title }),
    ...(detail && { detail }),
  }
  const facts = { ...(additionalInfo && { additionalInfo }), ...(suggestedModel && { suggestedModel }) }
  return [{ type: "error", code, ...texts, ...facts, ...(isRetryable !== undefined && { isRetryable }) }]
}

const transcribe = ({ frames }: Attempt): Transcriber => {
  const messages = frames.map(({ from, payload }) => (from === "server" ? readServer(payload) : undefined))
  const transcriber = new Transcriber(
    messages.some(
      (one) => one?.message.case === "interactionUpdate" && one.message.value.message.case === "toolCallCompleted",
    ),
  )
  const add = Option.liftThrowable((message: AgentV1.AgentServerMessage) => transcriber.add(message))
  for (const [index, { from, payload }] of frames.entries()) {
    const message = messages[index]
    if (from === "client") transcriber.answer(answeredBy(readClient(payload)) ?? "")
    else if (message === undefined || !Option.contains(add(message), true))
      transcriber.steps.push({ type: "frame", base64: Buffer.from(payload).toString("base64") })
  }
  return transcriber
}

export const toNamedSteps = (attempts: ReadonlyArray<Attempt>): Scenario => {
  let routedModel: string | undefined
  const replies = attempts.map((attempt, index): Reply => {
    const { steps, callCount = "absent", hasEndedTurn, routedModel: routed } = transcribe(attempt)
    routedModel ??= routed
    return {
      ...httpOf(attempt.ending),
      ...(index === attempts.length - 1 && { times: "always" }),
      ...(index > 0 && { repeatsCalls: true }),
      callCount,
      steps: [...steps, ...endingSteps(attempt.ending, hasEndedTurn)],
    }
  })
  return { ...(routedModel !== undefined && { routedModel }), replies }
}
