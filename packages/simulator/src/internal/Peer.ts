/** The client as one Run sees it: it keeps the log, and holds each answer against the request that it is for. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { CallResult, RunLog } from "../RunLog.ts"
import type { Head } from "./wire.ts"

export type Log = {
  -readonly [Key in keyof RunLog]: RunLog[Key] extends ReadonlyArray<infer Item> ? Array<Item> : RunLog[Key]
}

type Answer = AgentV1.AgentClientMessage["message"]
type Kind = "exec" | "blob" | "query"

export class Peer {
  readonly log: Log
  readonly opening = Deferred.makeUnsafe<AgentV1.AgentRunRequest>()

  readonly #open = new Map<string, (answer: Answer) => void>()
  /** Execs that may get no answer or several: those that were withdrawn, and shell streams. */
  readonly #lenient = new Set<string>()
  readonly #settled = Latch.makeUnsafe(true)
  #lastId = 0

  constructor(head: Head) {
    const open = this.#open
    this.log = {
      requestId: head.headers["x-request-id"] ?? "",
      httpVersion: head.version,
      conversationId: "",
      model: "",
      parameters: {},
      prompt: "",
      isResume: false,
      images: [],
      history: [],
      rules: [],
      tools: [],
      said: "",
      results: [],
      get unanswered() {
        return [...open.keys()]
      },
      violations: [],
      played: [],
      heartbeats: 0,
      hasEndedTurn: false,
      isCancelled: false,
      isOpen: true,
    }
  }

  /** The id for a new request. */
  expect(kind: Kind, onAnswer?: (answer: Answer) => void): number {
    this.expectNamed(`${kind} ${++this.#lastId}`, onAnswer)
    return this.#lastId
  }

  expectNamed(key: string, onAnswer: (answer: Answer) => void = () => {}): void {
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
    else if (message.case === "conversationAction")
      this.log.isCancelled ||= message.value.action.case === "cancelAction"
    else if (message.case === "kvClientMessage") this.#answer(`blob ${message.value.id}`, message)
    else if (message.case === "interactionResponse") this.#answer(`query ${message.value.id}`, message)
    else if (message.case === "execClientControlMessage") {
      const control = message.value.message
      if (control.case === "throw") this.#answer(`exec ${control.value.id}`, message)
    } else if (message.case === "execClientMessage") {
      const { id, execId, message: result } = message.value
      if (id <= this.#lastId && execId !== `exec-${id}`)
        this.log.violations.push(`the answer to exec ${id} does not echo its exec_id`)
      if (result.case === "shellStream") this.#lenient.add(`exec ${id}`)
      this.#answer(`exec ${id}`, message)
    }
  }

  #answer(key: string, answer: Answer): void {
    const onAnswer = this.#open.get(key)
    if (onAnswer === undefined) {
      if (!this.#lenient.has(key)) this.log.violations.push(`${key} was answered twice, or was never asked`)
      return
    }
    onAnswer(answer)
    this.#close(key)
  }

  #close(key: string): void {
    this.#open.delete(key)
    if (this.#open.size === 0) this.#settled.openUnsafe()
  }
}

export const toCallResult = (id: string, answer: Answer): CallResult => {
  const exec = answer.case === "execClientMessage" ? answer.value.message : undefined
  const result = exec?.case === "mcpResult" ? exec.value.result : undefined
  if (result?.case !== "success")
    return {
      id,
      text: result?.case === "error" ? result.value.error : (result?.case ?? "thrown"),
      images: [],
      isError: true,
    }
  const items = result.value.content.map((item) => item.content)
  return {
    id,
    text: items.map((item) => (item.case === "text" ? item.value.text : "")).join(""),
    images: items.flatMap((item) =>
      item.case === "image" ? [{ mediaType: item.value.mimeType, data: item.value.data }] : [],
    ),
    isError: result.value.isError,
  }
}
