/** Sends text into a running turn, to correct it without cancelling it. Images cannot be sent this way. */
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { inbox, type Inbox, type SteeringStatus } from "./internal/machine/steeringInbox.ts"

/** `delivered` means that the model has the message and the history holds it. Otherwise neither does. */
export type Status = SteeringStatus

/** Give it to a turn as the `steering` option. It serves one turn at a time. */
export interface Steering {
  /** Waits until the message's fate is known. While no turn is running, it is undelivered at once. */
  readonly send: (text: string) => Effect.Effect<Status>
  readonly [inbox]: Inbox
}

/**
 * A new handle.
 *
 * ```ts
 * import { Agent, Steering } from "caretwire"
 * import { Effect } from "effect"
 *
 * const steering = Steering.make()
 * const turn = Agent.run({ prompt: "Tidy up the tests.", steering })
 * const correction = Effect.delay(steering.send("Leave the snapshots alone."), "5 seconds")
 * const both = Effect.all([turn, correction], { concurrency: 2 })
 * ```
 */
export const make = (): Steering => {
  const own: Inbox = { receiver: undefined }
  const inOrder = Semaphore.makeUnsafe(1)
  const deliver = (text: string): Effect.Effect<Status> =>
    Effect.callback((resume) => {
      const reply = (status: Status): void => resume(Effect.succeed(status))
      if (own.receiver === undefined || text.trim() === "") reply("undelivered")
      else own.receiver(text, reply)
    })
  return {
    [inbox]: own,
    send: (text) =>
      Effect.suspend(() =>
        own.refuses === undefined || own.receiver === undefined
          ? deliver(text)
          : Effect.flatMap(inOrder.withPermit(own.refuses(text)), (isRefused) =>
              isRefused ? Effect.succeed<Status>("undelivered") : deliver(text),
            ),
      ),
  }
}
