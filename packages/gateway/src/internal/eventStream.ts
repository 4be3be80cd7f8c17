/** A step as server-sent events, with backpressure and keep-alives. */
import type { Part } from "@caretwire/agent/shared/HostStep"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { EventWriter } from "./Protocol.ts"
import type { Refusal } from "./Refusal.ts"

/** A keep-alive follows one whole tick without a write, so no gap is longer than two. */
const TICK = "4 seconds"

/** A delta's event is some fifty times its text, so a backlog is written out only as fast as the client takes it. */
const PARTS_PER_WRITE = 256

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
  // A Queue would wake the reader on the next turn of the event loop, which costs more than the delta itself.
  const [written, taken] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  let pending = ""
  let hasEnded = false
  let hasBegun = false
  let hasFinished = false
  let isQuiet = false

  const send = (events: () => string): Effect.Effect<void> =>
    Effect.suspend(() => {
      // The step may take a while to close, and no keep-alive or error may follow the last event.
      if (hasFinished) return Effect.void
      const text = (hasBegun ? "" : writer.begin()) + events()
      if (text === "") return Effect.void
      hasBegun = true
      isQuiet = false
      pending += text
      taken.closeUnsafe()
      written.openUnsafe()
      return taken.await
    })

  const write = (part: Part): string => {
    const text = writer.write(part)
    hasFinished = part.type === "finish"
    return text
  }

  const sendParts = (parts: ReadonlyArray<Part>, start = 0): Effect.Effect<void> => {
    const end = start + PARTS_PER_WRITE
    const sent = send(() => parts.slice(start, end).map(write).join(""))
    return end < parts.length ? Effect.flatMap(sent, () => sendParts(parts, end)) : sent
  }

  const keepAlive = Effect.sleep(TICK).pipe(
    Effect.flatMap(() => (isQuiet ? send(writer.keepAlive) : Effect.void)),
    Effect.map(() => (isQuiet = true)),
    Effect.forever,
  )

  const producer = yield* produce(sendParts).pipe(
    Effect.raceFirst(keepAlive),
    // In mid-stream a failure must be an event, because clients take a stream that is merely cut for a success.
    Effect.catch((refusal) =>
      hasBegun || writer.isAlwaysEvent?.(refusal) ? send(() => writer.fail(refusal)) : Effect.fail(refusal),
    ),
    Effect.ensuring(
      Effect.sync(() => {
        hasEnded = true
        written.openUnsafe()
      }),
    ),
    Effect.forkScoped,
  )

  const take = (): Effect.Effect<readonly [Uint8Array], Refusal | Cause.Done> => {
    if (pending === "") {
      if (hasEnded) return Effect.andThen(Fiber.join(producer), Cause.done())
      written.closeUnsafe()
      return Effect.flatMap(written.await, take)
    }
    const bytes = Buffer.from(pending)
    pending = ""
    taken.openUnsafe()
    return Effect.succeed([bytes])
  }

  yield* written.await
  if (!hasBegun) yield* Fiber.join(producer)
  return Stream.fromPull(Effect.succeed(Effect.suspend(take)))
})

/** An event that is named by its `type`, as both Responses and Messages have them. */
export const named = (event: { readonly type: string; readonly [field: string]: unknown }): string =>
  `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`
