/** The network between a Run and its client: it slices the reply, and cuts it off where the scenario says. */
import * as Effect from "effect/Effect"
import type { Reply } from "../Scenario.ts"
import type { Wire } from "./wire.ts"

export const INTERNAL_ERROR = 2

export class Outlet {
  readonly #wire: Wire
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

  respond(): void {
    if (!this.#hasResponded) this.#wire.respond(200, { "content-type": "application/connect+proto" })
    this.#hasResponded = true
  }

  /** Never returns once the cut is reached. */
  write(bytes: Uint8Array): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.respond()
      if (bytes.length === 0) return Effect.void
      const { chunks = [], cut } = this.#shape
      if (cut !== undefined && this.#sent >= cut.afterBytes) return this.finish(cut.how)
      const wanted = chunks[this.#pieces++ % chunks.length] ?? Infinity
      const size = Math.min(bytes.length, wanted, (cut?.afterBytes ?? Infinity) - this.#sent)
      this.#sent += size
      const written = this.#wire.write(bytes.subarray(0, size))
      return size === bytes.length ? written : Effect.andThen(written, this.write(bytes.subarray(size)))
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
