/** Divides a turn's token counts among its steps, and follows the size of its context between checkpoints. */
import type { Usage } from "../../AgentEvent.ts"
import type { Finish } from "./types.ts"

export class TokenCount {
  /** How far the service's latest figure was above our estimate of the same context. Its own prompt is most of that. */
  correction: number

  #usage: Usage = { outputTokens: 0 }
  #reportedOutput = 0
  #modelCalls = 1
  /** Our estimates of the current step's request, and of what the service has seen so far. */
  #requested = 0
  #seen: number | undefined

  /** `correction` is the one with which the chat's last turn ended. */
  constructor(correction: number) {
    this.correction = correction
  }

  beginStep(estimate: number): void {
    this.#requested = estimate
    this.#seen ??= estimate
  }

  /** The model is called again, after a result or a refusal. A checkpoint from here on includes the step's request. */
  noteModelCall(): void {
    this.#modelCalls++
    this.#seen = Math.max(this.#seen ?? 0, this.#requested)
  }

  noteOutput(estimate: number): void {
    this.#seen = (this.#seen ?? 0) + estimate
  }

  noteUsage(usage: Usage): void {
    const { contextTokens, inputTokens } = usage
    if (contextTokens && contextTokens !== this.#usage.contextTokens)
      this.correction = contextTokens - (this.#seen ?? 0)
    // Billed input adds up the model calls of a turn, so it is the size of the context only if there was one call.
    else if (!contextTokens && inputTokens && this.#modelCalls === 1) this.correction = inputTokens - this.#requested
    this.#usage = usage
  }

  /** `leastOutput` stands in for the service's count, which never comes for a turn that is cancelled. */
  endStep(leastOutput = 0): Pick<Finish, "usage" | "promptTokens"> {
    const outputTokens = Math.max(leastOutput, this.#usage.outputTokens - this.#reportedOutput)
    this.#reportedOutput += outputTokens
    const promptTokens = Math.max(1, this.#usage.contextTokens ?? 0, Math.round(this.#requested + this.correction))
    return { usage: { ...this.#usage, outputTokens }, promptTokens }
  }
}
