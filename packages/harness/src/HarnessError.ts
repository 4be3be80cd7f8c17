/** The one error of this package. A counterexample is a result, not an error. */
import * as Schema from "effect/Schema"

/** A check could not be run as it was asked for. */
export class HarnessError extends Schema.TaggedError<HarnessError>()("HarnessError", {
  reason: Schema.TaggedUnion({
    /** The program cannot be started, names a host that is not loopback, or has no simulator to talk to. */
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
