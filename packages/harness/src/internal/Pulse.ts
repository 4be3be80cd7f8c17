/**
 * Whether the client's process lives. A fiber cannot be killed, so a dead process is cut off instead: the store, the
 * network, the tools and the caller all ask here before they let it have an effect.
 */
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { MoveOf } from "./moves.ts"

export class Pulse {
  /** The clock's milliseconds at the kill. */
  diedAt: number | undefined

  #death = Deferred.makeUnsafe<void>()
  #fate: MoveOf<"kill"> | undefined
  #saves = 0

  get isDead(): boolean {
    return this.diedAt !== undefined
  }

  /** Ends when the process is killed. */
  get death(): Effect.Effect<void> {
    return Deferred.await(this.#death)
  }

  get kill(): Effect.Effect<void> {
    return Effect.flatMap(Clock.currentTimeMillis, (now) => {
      this.diedAt ??= now
      return Effect.asVoid(Deferred.succeed(this.#death, undefined))
    })
  }

  /** A new process lives, until the save that `fate` names. Saves are counted from the last kill. */
  revive(fate?: MoveOf<"kill">): void {
    if (this.isDead || fate !== this.#fate) this.#saves = 0
    this.diedAt = undefined
    this.#death = Deferred.makeUnsafe()
    this.#fate = fate
  }

  /** A dead process waits here until it is swept away. */
  ifAlive<A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> {
    return Effect.suspend(() => (this.isDead ? Effect.interruptible(Effect.never) : effect))
  }

  /** A dead process is not told that its writes go nowhere, so it shows which calls it was about to start. */
  unlessDead<E>(write: Effect.Effect<void, E>): Effect.Effect<void, E> {
    return Effect.suspend(() => (this.isDead ? Effect.void : write))
  }

  /** Makes one save, and dies just before or just after it if its time has come. */
  save<E>(append: Effect.Effect<void, E>): Effect.Effect<void, E> {
    return this.unlessDead(
      Effect.suspend(() => {
        if (++this.#saves !== this.#fate?.save) return append
        return this.#fate.when === "before" ? this.kill : Effect.andThen(append, this.kill)
      }),
    )
  }
}
