/** The calls that a host has not been given yet, and when their batch ends. */
import type { ToolCall } from "../../AgentEvent.ts"
import type { BatchStatus } from "../machine/types.ts"

/** The quiet after which a batch ends. */
const QUIET_MS: Readonly<Record<BatchStatus, number>> = { complete: 0, awaiting: 1000, unknown: 250 }

export class CallBatch {
  status: BatchStatus = "unknown"
  #calls: Array<ToolCall> = []
  readonly #windowMs: number | undefined

  /** `windowMs` replaces both quiet times. */
  constructor(windowMs: number | undefined) {
    this.#windowMs = windowMs
  }

  add(call: ToolCall): void {
    this.#calls.push(call)
    this.status = "unknown"
  }

  /** Removes a call, and says whether it was still held. */
  withdraw(id: string): boolean {
    const index = this.#calls.findIndex((call) => call.id === id)
    if (index >= 0) this.#calls.splice(index, 1)
    return index >= 0
  }

  /** How long to wait for another event, or undefined while there is no call to hand over. */
  quietMs(isParallel: boolean): number | undefined {
    if (this.#calls.length === 0) return undefined
    return !isParallel || this.status === "complete" ? 0 : (this.#windowMs ?? QUIET_MS[this.status])
  }

  take(isParallel: boolean): Array<ToolCall> {
    return this.#calls.splice(0, isParallel ? Infinity : 1)
  }
}
