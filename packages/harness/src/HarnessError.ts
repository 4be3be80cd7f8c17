/** The one error of this package. A counterexample is a result, not an error. */
import * as Schema from "effect/Schema"

/**
 * A check could not be run as it was asked for.
 *
 * ```ts
 * import type { HarnessError } from "caretwire/harness/HarnessError"
 *
 * const isClientBroken = ({ reason }: HarnessError) => reason._tag === "BadTarget"
 * ```
 */
export class HarnessError extends Schema.TaggedError<HarnessError>()("HarnessError", {
  reason: Schema.TaggedUnion({
    /** The client cannot be started, fails a plain turn, is given a host other than loopback, or has no simulator. */
    BadTarget: {},
    UnknownProperty: {},
    /** A recording or a saved counterexample cannot be read. */
    BadFile: {},
  }),
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {
  readonly code = "invalid_argument"
  readonly isRetryable: boolean = false
}
