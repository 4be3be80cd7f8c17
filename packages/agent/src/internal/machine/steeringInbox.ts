/** The private link between a `Steering` handle and the turn that it steers. */

export type SteeringStatus = "delivered" | "undelivered"

/** Takes a message, and calls `reply` exactly once. */
export type Receiver = (text: string, reply: (status: SteeringStatus) => void) => void

export interface Inbox {
  receiver: Receiver | undefined
}

export const inbox: unique symbol = Symbol.for("caretwire/agent/Steering/inbox")
