/** The private link between a `Steering` handle and the turn that it steers. */
import type * as Effect from "effect/Effect"

export type SteeringStatus = "delivered" | "undelivered"

/** Takes a message, and calls `reply` exactly once. */
export type Receiver = (text: string, reply: (status: SteeringStatus) => void) => void

export interface Inbox {
  receiver: Receiver | undefined
  /** The turn's hooks for prompts. They run in the sender's fiber, so that they hold up nothing else. */
  refuses?: ((text: string) => Effect.Effect<boolean>) | undefined
}

export const inbox: unique symbol = Symbol.for("caretwire/agent/Steering/inbox")
