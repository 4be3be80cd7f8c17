/** What a protocol does: it translates a request to a step, and the step's output back. All else is shared. */
import type { Answer, HostCall, Part } from "@caretwire/agent/shared/HostStep"
import type * as Effect from "effect/Effect"
import type { Refusal } from "./Refusal.ts"
import type { State } from "./State.ts"

/** Writes one step as the text of server-sent events. */
export interface EventWriter {
  /** What comes before any other event. */
  readonly begin: () => string
  readonly write: (part: Part) => string
  readonly keepAlive: () => string
  readonly fail: (refusal: Refusal) => string
  /** Whether clients expect this failure in the stream, even before any output. */
  readonly isAlwaysEvent?: (refusal: Refusal) => boolean
}

export interface Translation extends HostCall {
  /** The model as the client named it. */
  readonly model: string
  /** The reasoning effort as the client named it. Vendors keep adding names, so an unknown one is only a warning. */
  readonly effort: string | null | undefined
  /** The kinds of tools that only the API's vendor can serve, and that were left out. */
  readonly dropped: ReadonlyArray<string>
  /** Present if the client wants a stream. */
  readonly events: EventWriter | undefined
  readonly whole: (answer: Answer) => object
}

export type Protocol = (json: unknown, state: State) => Effect.Effect<Translation, Refusal>
