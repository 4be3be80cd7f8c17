/** The one error of this package. Its codecs are synchronous, so they throw it, and they throw nothing else. */
import * as Schema from "effect/Schema"
import type { Code } from "./Code.ts"

/** What was wrong with the bytes or the value. */
export const Reason = Schema.TaggedUnion({
  FrameTooLarge: { limit: Schema.Number },
  BadFrame: {},
  BadMessage: {},
  BadEndStream: {},
  BadValue: {},
})
export type Reason = typeof Reason.Type

/**
 * Bytes that break the wire format, or a value that it cannot carry.
 *
 * ```ts
 * import { Value } from "caretwire/protocol"
 * import { ProtocolError } from "caretwire/protocol/ProtocolError"
 *
 * try {
 *   Value.encode([[["too deep"]]], 1)
 * } catch (error) {
 *   if (error instanceof ProtocolError) console.log(error.reason._tag)
 * }
 * ```
 */
export class ProtocolError extends Schema.TaggedError<ProtocolError>()("ProtocolError", {
  reason: Reason,
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {
  readonly isRetryable: boolean = false

  get code(): Code {
    return this.reason._tag === "FrameTooLarge" ? "resource_exhausted" : "internal"
  }
}
