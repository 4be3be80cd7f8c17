/** The layout of a recording's file. */
import { ServiceStatus } from "@caretwire/protocol/ServiceStatus"
import * as Schema from "effect/Schema"

const Frame = Schema.Struct({
  ms: Schema.Finite,
  from: Schema.Literals(["client", "server"]),
  payload: Schema.Uint8Array,
})
export type Frame = typeof Frame.Type

const Ending = Schema.Struct({
  /** `open` means that the client left first. */
  how: Schema.Literals(["close", "error", "truncate", "drop", "malformed", "open"]),
  httpStatus: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 200, maximum: 599 }))),
  error: Schema.optional(ServiceStatus),
})

export const RecordingFile = Schema.Struct({
  format: Schema.Literal("caretwire-recording"),
  version: Schema.Literal(1),
  clientVersion: Schema.String,
  hasContent: Schema.Boolean,
  attempts: Schema.Array(Schema.Struct({ frames: Schema.Array(Frame), ending: Ending })),
})
export type RecordingFile = typeof RecordingFile.Type
export type Attempt = RecordingFile["attempts"][number]
