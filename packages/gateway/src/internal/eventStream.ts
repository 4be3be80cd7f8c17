/** A step as server-sent events, with backpressure and keep-alives. */
import type { Part } from "@caretwire/agent/shared/HostStep"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Pull from "effect/Pull"
import * as Queue from "effect/Queue"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { EventWriter } from "./Protocol.ts"
import type { Refusal } from "./Refusal.ts"

/** A keep-alive follows one whole tick without a write, so no gap is longer than two. */
const TICK = "4 seconds"

/** Runs a step, and hands each batch of its output to `send`. */
export type Producer<R> = (send: (parts: ReadonlyArray<Part>) => Effect.Effect<void>) => Effect.Effect<void, Refusal, R>

/**
 * Waits for the first output or keep-alive, so that a failure before either still gets its own HTTP status. Closing the
 * scope cancels the step.
 */
export const eventStream = Effect.fnUntraced(function* <R>(
  produce: Producer<R>,
  writer: EventWriter,
): Effect.fn.Return<Stream.Stream<Uint8Array, Refusal>, Refusal, R | Scope.Scope> {
  const queue = yield* Queue.bounded<Uint8Array, Refusal | Cause.Done>(1)
  let hasBegun = false
  let isQuiet = false

  const send = (events: () => string): Effect.Effect<void> =>
    Effect.suspend(() => {
      const text = (hasBegun ? "" : writer.begin()) + events()
      if (text === "") return Effect.void
      hasBegun = true
      isQuiet = false
      return Effect.asVoid(Queue.offer(queue, Buffer.from(text)))
    })

  const keepAlive = Effect.sleep(TICK).pipe(
    Effect.flatMap(() => (isQuiet ? send(writer.keepAlive) : Effect.void)),
    Effect.map(() => (isQuiet = true)),
    Effect.forever,
  )

  yield* produce((parts) => send(() => parts.map(writer.write).join(""))).pipe(
    Effect.raceFirst(keepAlive),
    // In mid-stream a failure must be an event, because clients take a stream that is merely cut for a success.
    Effect.catch((refusal) =>
      hasBegun || writer.isAlwaysEvent?.(refusal) ? send(() => writer.fail(refusal)) : Effect.fail(refusal),
    ),
    Queue.into(queue),
    Effect.forkScoped,
  )
  yield* Pull.catchDone(Queue.peek(queue), () => Effect.void)
  return Stream.fromQueue(queue)
})

/** An event that is named by its `type`, as both Responses and Messages have them. */
export const named = (event: { readonly type: string; readonly [field: string]: unknown }): string =>
  `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`
