/** The messages that a client sends into a running turn, and the states that it is told. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { Mutable } from "effect/Types"
import type { Injection } from "../RunLog.ts"
import { broken } from "./builtins/outcomes.ts"
import { update } from "./messages.ts"
import type { Outlet } from "./Outlet.ts"
import type { Log } from "./Peer.ts"

const STATES = {
  queued: { case: "queued", value: {} },
  delivered: { case: "delivered", value: {} },
  queued_for_next_turn: { case: "queuedForNextTurn", value: {} },
  cancelled: { case: "cancelled", value: {} },
  rejected: { case: "rejected", value: { reason: "The simulator rejects this message." } },
} as const

export class Steering {
  readonly #log: Log
  readonly #outlet: Outlet
  readonly #runIds: ReadonlyArray<string | undefined>
  readonly #injected: Set<string>
  readonly #ids = new Set<string>()
  readonly #waiting: Array<Mutable<Injection>> = []
  readonly #hasArrived = Latch.makeUnsafe(false)
  #isOver = false

  /** Clients differ on where the Run's id goes, so any of `runIds` passes. `injected` collects the delivered texts. */
  constructor(log: Log, outlet: Outlet, runIds: ReadonlyArray<string | undefined>, injected: Set<string>) {
    this.#log = log
    this.#outlet = outlet
    this.#runIds = runIds
    this.#injected = injected
  }

  receive({ injectionId: id, expectedRunId, payload }: AgentV1.InjectContextAction): void {
    const text = (payload.case === "userContext" ? payload.value.userMessage?.text : payload.value?.content) ?? ""
    const faults = broken({
      "a steering message has no fresh injection_id": id === "" || this.#ids.has(id),
      "a steering message's expected_run_id is not this Run's":
        expectedRunId === "" || !this.#runIds.includes(expectedRunId),
      "a steering message has no content": payload.case === undefined,
    })
    const injection: Mutable<Injection> = { id, text, state: "queued" }
    this.#ids.add(id)
    this.#log.injections.push(injection)
    this.#log.violations.push(...faults)
    if (faults.length > 0) return this.#tell(injection, "rejected")
    if (this.#isOver) return this.#tell(injection, "queued_for_next_turn")
    this.#tell(injection, "queued")
    this.#waiting.push(injection)
    this.#hasArrived.openUnsafe()
  }

  /** Waits for the next message, gives it this state, and returns its text. */
  take(state: Injection["state"]): Effect.Effect<string> {
    return Effect.suspend(() => {
      const injection = this.#waiting.shift()
      if (injection === undefined) {
        this.#hasArrived.closeUnsafe()
        return Effect.andThen(this.#hasArrived.await, this.take(state))
      }
      if (state !== "queued") this.#tell(injection, state)
      return Effect.succeed(injection.text)
    })
  }

  /** Gives every waiting message this state, and returns whether there was one. */
  takeAll(state: Injection["state"]): boolean {
    const waiting = this.#waiting.splice(0)
    if (state !== "queued") for (const injection of waiting) this.#tell(injection, state)
    return waiting.length > 0
  }

  /** The model has finished, so no message can reach it. */
  end(): void {
    this.#isOver = true
    this.takeAll("queued_for_next_turn")
  }

  #tell(injection: Mutable<Injection>, state: Injection["state"]): void {
    injection.state = state
    if (state === "delivered") this.#injected.add(injection.text)
    this.#outlet.post(
      update({ case: "contextInjectionState", value: { injectionId: injection.id, state: { state: STATES[state] } } }),
    )
  }
}
