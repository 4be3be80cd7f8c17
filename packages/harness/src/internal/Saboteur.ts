/** Plays the moves in which a service under the client goes wrong: a slow or refused connection, breakdowns and kills. */
import { AgentError } from "@caretwire/agent/AgentError"
import type * as ConversationStore from "@caretwire/agent/ConversationStore"
import type * as Transport from "@caretwire/transport/Transport"
import { TransportError } from "@caretwire/transport/TransportError"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { find, type Move, type MoveOf } from "./moves.ts"
import type { Pace } from "./pace.ts"
import type { Pulse } from "./Pulse.ts"

/** A turn may end in a crash with this message. */
export const DEFECT = "The checker caused this defect."

const refusal = (): TransportError =>
  new TransportError({
    reason: { _tag: "Refused", address: "127.0.0.1" },
    message: "The connection was refused.",
    code: "unavailable",
    isRetryable: true,
  })

const fullDisk = (): AgentError =>
  new AgentError({
    reason: { _tag: "StoreUnavailable" },
    message: "The disk is full.",
    code: "unavailable",
    isRetryable: false,
  })

export class Saboteur {
  readonly #pace: Pace
  readonly #pulse: Pulse
  #connect: MoveOf<"connect"> | undefined
  #breakdown: MoveOf<"breakdown"> | undefined
  #uses = 0

  constructor(pace: Pace, pulse: Pulse) {
    this.#pulse = pulse
    this.#pace = pace
  }

  beginTurn(moves: ReadonlyArray<Move>): void {
    this.#connect = find(moves, "connect")
    this.#breakdown = find(moves, "breakdown")
    this.#uses = 0
    this.#pulse.revive()
  }

  #isDue(kind: MoveOf<"breakdown">["kind"]): boolean {
    return this.#breakdown?.kind === kind && this.#uses++ >= this.#breakdown.count
  }

  #dieIfDue(kind: "store-dies" | "transport-dies"): Effect.Effect<void> {
    return Effect.suspend(() => (this.#isDue(kind) ? Effect.die(new Error(DEFECT)) : Effect.void))
  }

  /** It is used once for each connection and once for each message. */
  transport(real: Transport.Service): Transport.Service {
    return {
      ...real,
      duplex: (call) =>
        Effect.flatMap(this.#pulse.ifAlive(Effect.void), () => {
          const [move, use] = [this.#connect, this.#dieIfDue("transport-dies")]
          this.#connect = undefined
          const mortal = Effect.map(real.duplex(call), (duplex) => ({
            ...duplex,
            send: (payloads: ReadonlyArray<Uint8Array>) =>
              this.#pulse.unlessDead(Effect.suspend(() => duplex.send(payloads))),
          }))
          const open = move?.isRefused ? Effect.fail(refusal()) : mortal
          const connected = move === undefined ? open : Effect.delay(open, move.ms * this.#pace.scale)
          if (this.#breakdown?.kind !== "transport-dies") return connected
          return Effect.map(Effect.andThen(use, connected), (duplex) => ({
            ...duplex,
            messages: Stream.tap(duplex.messages, () => use),
          }))
        }),
    }
  }

  /** It is used once for each save. */
  store(real: ConversationStore.Service): ConversationStore.Service {
    const use = Effect.suspend(() =>
      this.#isDue("store-fails") ? Effect.fail(fullDisk()) : this.#dieIfDue("store-dies"),
    )
    return {
      ...real,
      lease: (name, whenBusy) =>
        Effect.map(real.lease(name, whenBusy), (lease) => ({
          ...lease,
          append: (entry) => this.#pulse.save(Effect.flatMap(use, () => lease.append(entry))),
        })),
    }
  }
}
