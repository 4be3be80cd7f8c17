/** The network between a Run and its client: it slices the reply, and cuts it off where the scenario says. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Semaphore from "effect/Semaphore"
import type { Reply } from "../Scenario.ts"
import { endStream, type ErrorStep } from "./messages.ts"
import type { Wire } from "./wire.ts"

export const INTERNAL_ERROR = 2

export class Outlet {
  readonly #wire: Wire
  /** Keeps the pieces of two writes from mixing. */
  readonly #lock = Semaphore.makeUnsafe(1)
  readonly #posted: Array<Uint8Array> = []
  readonly #hasPosted = Latch.makeUnsafe(false)
  #shape: Pick<Reply, "chunks" | "cut"> = {}
  #hasResponded = false
  #sent = 0
  #pieces = 0

  constructor(wire: Wire) {
    this.#wire = wire
  }

  /** Applies from the next byte on. */
  shape(shape: Pick<Reply, "chunks" | "cut">): void {
    this.#shape = shape
  }

  get hasResponded(): boolean {
    return this.#hasResponded
  }

  respond(): void {
    if (!this.#hasResponded) this.#wire.respond(200, { "content-type": "application/connect+proto" })
    this.#hasResponded = true
  }

  /** Sends frames without waiting, ahead of any later write. */
  post(...frames: ReadonlyArray<Uint8Array>): void {
    this.#posted.push(...frames)
    this.#hasPosted.openUnsafe()
  }

  /** Sends what is posted while the Run's own fiber waits. */
  get pump(): Effect.Effect<never> {
    return Effect.forever(Effect.andThen(this.#hasPosted.await, this.write(new Uint8Array())))
  }

  /** Never returns once the cut is reached. */
  write(bytes: Uint8Array): Effect.Effect<void> {
    return this.#lock.withPermit(this.#flush(bytes))
  }

  /** Sends the end-stream frame, and ends the body. */
  end(error?: ErrorStep): Effect.Effect<never> {
    return this.#lock.withPermit(Effect.andThen(this.#flush(endStream(error)), this.finish("truncate")))
  }

  #flush(bytes: Uint8Array): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.#hasPosted.closeUnsafe()
      return this.#slice(this.#posted.length === 0 ? bytes : Buffer.concat([...this.#posted.splice(0), bytes]))
    })
  }

  #slice(bytes: Uint8Array): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.respond()
      if (bytes.length === 0) return Effect.void
      const { chunks = [], cut } = this.#shape
      if (cut !== undefined && this.#sent >= cut.afterBytes) return this.finish(cut.how)
      const wanted = chunks[this.#pieces++ % chunks.length] ?? Infinity
      const size = Math.min(bytes.length, wanted, (cut?.afterBytes ?? Infinity) - this.#sent)
      this.#sent += size
      const written = this.#wire.write(bytes.subarray(0, size))
      return size === bytes.length ? written : Effect.andThen(written, this.#slice(bytes.subarray(size)))
    })
  }

  /** The Run's fiber waits here until the exchange closes, which interrupts it. */
  finish(how: NonNullable<Reply["cut"]>["how"], resetCode = INTERNAL_ERROR): Effect.Effect<never> {
    return Effect.suspend(() => {
      this.respond()
      if (how === "truncate") this.#wire.end()
      if (how === "reset") this.#wire.reset(resetCode)
      if (how === "drop") this.#wire.drop()
      return Effect.callback<never>(() => {})
    })
  }
}
