import type * as Effect from "effect/Effect"
import type { Service } from "../../Sandbox.ts"

/** One kind of sandbox, before the probe has shown that it works. */
export interface Backend {
  readonly spawn: Service["spawn"]
  /** Ends what it keeps running between commands. */
  readonly close: Effect.Effect<void>
}
