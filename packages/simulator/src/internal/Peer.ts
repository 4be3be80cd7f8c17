/** The client as one Run sees it: it keeps the log, and holds each answer against the request that it is for. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { RunLog } from "../RunLog.ts"
import { execIdOf } from "./messages.ts"
import type { Head } from "./wire.ts"

export type Log = {
  -readonly [Key in keyof RunLog]: RunLog[Key] extends ReadonlyArray<infer Item> ? Array<Item> : RunLog[Key]
}

export type Answer = AgentV1.AgentClientMessage["message"]
type Action = AgentV1.ConversationAction["action"]
type Kind = "exec" | "blob" | "query"
type OnAnswer = (answer: Answer) => void

/** Side requests are numbered apart, so that they do not shift the ids of a scenario's own requests. */
const FIRST_SIDE_ID = 1_000_000

export const execResultOf = (answer: Answer): AgentV1.ExecClientMessage["message"] | undefined =>
  answer.case === "execClientMessage" ? answer.value.message : undefined

const namesIn = (header: string | undefined): Array<string> | undefined =>
  header?.match(/[^\s,]+/g) ?? (header === undefined ? undefined : [])

export class Peer {
  readonly log: Log
  readonly opening = Deferred.makeUnsafe<AgentV1.AgentRunRequest>()

  readonly #open = new Map<string, OnAnswer>()
  readonly #side = new Map<string, OnAnswer>()
  /** Open execs whose answer is a series of messages, up to a throw or a stream_close. */
  readonly #streams = new Set<string>()
  /** Execs that may get no answer or several: those that were withdrawn, and shell streams that nobody reads. */
  readonly #lenient = new Set<string>()
  readonly #settled = Latch.makeUnsafe(true)
  readonly #excludedTools: ReadonlyArray<string>
  /** Actions may come in the same read as the request, before anything listens. */
  readonly #earlyActions: Array<Action> = []
  #onAction = (action: Action): void => void this.#earlyActions.push(action)
  #lastId = 0
  #lastSideId = FIRST_SIDE_ID

  constructor({ headers, version }: Head) {
    const open = this.#open
    this.#excludedTools = namesIn(headers["x-cursor-agent-exclude-tools"]) ?? []
    this.log = {
      requestId: headers["x-request-id"] ?? "",
      httpVersion: version,
      conversationId: "",
      model: "",
      parameters: {},
      isMaxMode: false,
      prompt: "",
      isResume: false,
      mode: undefined,
      images: [],
      history: [],
      rules: [],
      instructions: [],
      workspacePaths: [],
      terminalsFolder: "",
      allowedTools: namesIn(headers["x-cursor-agent-allowed-tools"]),
      tools: [],
      said: "",
      calls: [],
      results: [],
      builtins: [],
      questions: [],
      injections: [],
      answers: [],
      get unanswered() {
        return [...open.keys()]
      },
      violations: [],
      refusal: undefined,
      played: [],
      heartbeats: 0,
      hasEndedTurn: false,
      isCancelled: false,
      isOpen: true,
    }
  }

  /** Passes on each steering message and each late answer to a question. */
  listen(onAction: (action: Action) => void): void {
    this.#onAction = onAction
    for (const action of this.#earlyActions.splice(0)) onAction(action)
  }

  /** Whether the headers let the model see a tool, such as `read_tool_call`. */
  allows(tool: string): boolean {
    return (this.log.allowedTools?.includes(tool) ?? true) && !this.#excludedTools.includes(tool)
  }

  /** The id for a new request. */
  expect(kind: Kind, onAnswer?: OnAnswer): number {
    this.expectNamed(`${kind} ${++this.#lastId}`, onAnswer)
    return this.#lastId
  }

  /** The id for a new exec. `onAnswer` hears every message of its answer, the closing one too. */
  expectStream(onAnswer: OnAnswer): number {
    const id = this.expect("exec", onAnswer)
    this.#streams.add(`exec ${id}`)
    return id
  }

  /** The id for a request that the scenario did not ask for. Nothing waits for it, so a client may leave it unanswered. */
  expectAside(kind: Kind, onAnswer: OnAnswer = () => {}): number {
    this.#side.set(`${kind} ${++this.#lastSideId}`, onAnswer)
    return this.#lastSideId
  }

  expectNamed(key: string, onAnswer: OnAnswer = () => {}): void {
    this.#open.set(key, onAnswer)
    this.#settled.closeUnsafe()
  }

  withdraw(execId: number): void {
    this.#lenient.add(`exec ${execId}`)
    this.#close(`exec ${execId}`)
  }

  /** Waits until no request is open. */
  get settled(): Effect.Effect<void> {
    return this.#settled.await
  }

  /** Throws if the bytes are not a client message. */
  receive(bytes: Uint8Array): void {
    const { message } = fromBinary(AgentV1.AgentClientMessageSchema, bytes)
    if (message.case === "runRequest") {
      if (!Deferred.doneUnsafe(this.opening, Effect.succeed(message.value)))
        this.log.violations.push("a second run_request")
    } else if (message.case === "clientHeartbeat") this.log.heartbeats++
    else if (message.case === "conversationAction") {
      if (message.value.action.case === "cancelAction") this.log.isCancelled = true
      else this.#onAction(message.value.action)
    } else if (message.case === "kvClientMessage") this.#answer(`blob ${message.value.id}`, message)
    else if (message.case === "interactionResponse") this.#answer(`query ${message.value.id}`, message)
    else if (message.case === "execClientControlMessage") {
      const control = message.value.message
      const key = `exec ${control.value?.id}`
      if (control.case === "throw" || (control.case === "streamClose" && this.#streams.has(key)))
        this.#answer(key, message)
    } else if (message.case === "execClientMessage") {
      const { id, execId, message: result } = message.value
      const key = `exec ${id}`
      if (id <= this.#lastId && execId !== execIdOf(id))
        this.log.violations.push(`the answer to exec ${id} does not echo its exec_id`)
      if (this.#streams.has(key)) return this.#open.get(key)?.(message)
      if (result.case === "shellStream") this.#lenient.add(key)
      this.#answer(key, message)
    }
  }

  #answer(key: string, answer: Answer): void {
    const onAnswer = this.#open.get(key) ?? this.#side.get(key)
    if (onAnswer === undefined) {
      if (!this.#lenient.has(key)) this.log.violations.push(`${key} was answered twice, or was never asked`)
      return
    }
    onAnswer(answer)
    this.#close(key)
  }

  #close(key: string): void {
    for (const requests of [this.#open, this.#side, this.#streams]) requests.delete(key)
    if (this.#open.size === 0) this.#settled.openUnsafe()
  }
}
