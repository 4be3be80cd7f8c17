/**
 * One assistant message, built up as pi's stream of events. It stands in for pi's own stream class, which pi and its forks
 * publish under different package names.
 */
import { Readable } from "node:stream"
import { AgentError } from "@caretwire/agent/AgentError"
import type * as Pi from "@earendil-works/pi-ai"
import { factsOf } from "@caretwire/agent/shared/HostErrors"
import type { End, Part } from "@caretwire/agent/shared/HostStep"
import { toUsage } from "./usage.ts"

/** What pi uses of an `AssistantMessageEventStream`. */
export interface Events extends AsyncIterable<Pi.AssistantMessageEvent> {
  result(): Promise<Pi.AssistantMessage>
}

/** pi decides from an error's words whether to compact, to try again or to give up. */
const inPiWords = ({ reason, message, isRetryable }: AgentError): string => {
  if (reason._tag === "ContextOverflow") return `context_length_exceeded: ${message}`
  if (reason._tag === "QuotaExceeded") return `Quota exceeded: ${message}`
  if (reason._tag === "Unauthenticated") return `${message} In pi, use /login.`
  // It takes a status such as 429 for a passing fault.
  return isRetryable
    ? `${message} You can retry your request.`
    : message.replace(/ \(HTTP \d+\)| Its status was \d+\./g, "")
}

export class Reply implements Events {
  readonly #message: Pi.AssistantMessage
  /** pi's streams have no backpressure: a caller may await the result and never read. */
  readonly #events = new Readable({ objectMode: true, read: () => {} })
  readonly #result: Promise<Pi.AssistantMessage>
  #resolve: (message: Pi.AssistantMessage) => void = () => {}

  constructor(model: Pi.Model<Pi.Api>) {
    this.#result = new Promise((resolve) => (this.#resolve = resolve))
    this.#message = {
      role: "assistant",
      content: [],
      api: model.api,
      provider: model.provider,
      model: model.id,
      usage: toUsage({ promptTokens: 0, usage: { outputTokens: 0 } }),
      stopReason: "pending",
      timestamp: Date.now(),
    }
  }

  [Symbol.asyncIterator](): AsyncIterator<Pi.AssistantMessageEvent> {
    return this.#events[Symbol.asyncIterator]()
  }

  result(): Promise<Pi.AssistantMessage> {
    return this.#result
  }

  start(): void {
    this.#emit({ type: "start", partial: this.#message })
  }

  add(part: Part): void {
    const partial = this.#message
    if (part.type === "finish") return this.#finish(part)
    if (part.type === "tool-call") {
      // pi's hooks may change the arguments in place, and Steps keeps them for a step that is sent again.
      const toolCall: Pi.ToolCall = {
        type: "toolCall",
        id: part.id,
        name: part.name,
        arguments: structuredClone(part.args),
      }
      const contentIndex = partial.content.push(toolCall) - 1
      this.#emit({ type: "toolcall_start", contentIndex, partial })
      this.#emit({ type: "toolcall_delta", contentIndex, delta: JSON.stringify(part.args), partial })
      return this.#emit({ type: "toolcall_end", contentIndex, toolCall, partial })
    }
    if (part.type === "text-start") partial.content.push({ type: "text", text: "" })
    if (part.type === "reasoning-start") partial.content.push({ type: "thinking", thinking: "" })
    const contentIndex = partial.content.length - 1
    const block = partial.content[contentIndex]
    if (block === undefined || block.type === "toolCall") return
    if ("delta" in part) {
      if (block.type === "text") block.text += part.delta
      else block.thinking += part.delta
      this.#emit({ type: `${block.type}_delta`, contentIndex, delta: part.delta, partial })
    } else if (part.type.endsWith("-start")) {
      this.#emit({ type: `${block.type}_start`, contentIndex, partial })
    } else {
      const content = block.type === "text" ? block.text : block.thinking
      this.#emit({ type: `${block.type}_end`, contentIndex, content, partial })
      // Emptied and not removed, since pi's readers know the later blocks by their index.
      if ("isDropped" in part && block.type === "thinking") block.thinking = ""
    }
  }

  fail(error: unknown, reason: "error" | "aborted"): void {
    const message = this.#message
    if (message.stopReason !== "pending") return
    message.stopReason = reason
    message.errorMessage = error instanceof Error ? error.message : String(error)
    if (error instanceof AgentError) {
      message.errorMessage = inPiWords(error)
      this.#note("cursor_error", factsOf(error))
    }
    this.#end({ type: "error", reason, error: message })
  }

  #finish({ reason: ending, notices, routedModel, ...counts }: End): void {
    const message = this.#message
    const reason = ending === "stop" ? "stop" : "toolUse"
    message.stopReason = reason
    message.usage = toUsage(counts)
    if (routedModel !== undefined) message.responseModel = routedModel
    for (const notice of notices) this.#note("cursor_notice", notice)
    this.#end({ type: "done", reason, message })
  }

  #note(type: string, details: Pi.JsonObject): void {
    ;(this.#message.diagnostics ??= []).push({ type, timestamp: Date.now(), details })
  }

  #emit(event: Pi.AssistantMessageEvent): void {
    this.#events.push(event)
  }

  #end(event: Pi.AssistantMessageEvent): void {
    this.#emit(event)
    this.#events.push(null)
    this.#resolve(this.#message)
  }
}
