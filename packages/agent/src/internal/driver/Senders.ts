/** Connects a `Steering` handle to a turn, and remembers who waits for each message's fate. */
import type { Inbox, SteeringStatus } from "../machine/steeringInbox.ts"
import type { DriverHandle } from "./DriverHandle.ts"

export class Senders {
  readonly #inbox: Inbox
  readonly #waiting = new Map<number, (status: SteeringStatus) => void>()

  constructor(driver: Pick<DriverHandle, "dispatch">, inbox: Inbox) {
    let count = 0
    this.#inbox = inbox
    inbox.receiver = (text, reply) => {
      this.#waiting.set(++count, reply)
      driver.dispatch({ _tag: "Steer", message: { id: count, text } })
    }
  }

  answer(id: number, status: SteeringStatus): void {
    const reply = this.#waiting.get(id)
    this.#waiting.delete(id)
    reply?.(status)
  }

  close(): void {
    this.#inbox.receiver = undefined
    for (const id of this.#waiting.keys()) this.answer(id, "undelivered")
  }
}
