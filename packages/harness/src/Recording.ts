/** A turn as it was on the wire, fit for a bug report: to look into, and to serve again. */
import * as UserJson from "@caretwire/agent/shared/UserJson"
import { ErrorSchema } from "@caretwire/protocol/shared/AiServerV1"
import { ServiceStatus } from "@caretwire/protocol/ServiceStatus"
import type { Scenario } from "@caretwire/simulator/Scenario"
import type { Service as Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { HarnessError } from "./HarnessError.ts"
import { decodeFrame } from "./internal/decodeFrame.ts"
import { makeRecorder } from "./internal/recorder.ts"
import { toReply } from "./internal/replay.ts"

const Frame = Schema.Struct({
  ms: Schema.Finite,
  from: Schema.Literals(["client", "server"]),
  payload: Schema.Uint8Array,
})

const Ending = Schema.Struct({
  /** `open` means that the client left first. */
  how: Schema.Literals(["close", "error", "truncate", "drop", "malformed", "open"]),
  httpStatus: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 200, maximum: 599 }))),
  error: Schema.optional(ServiceStatus),
})

const Recording = Schema.Struct({
  format: Schema.Literal("caretwire-recording"),
  version: Schema.Literal(1),
  clientVersion: Schema.String,
  hasContent: Schema.Boolean,
  attempts: Schema.Array(Schema.Struct({ frames: Schema.Array(Frame), ending: Ending })),
})
const RecordingJson = Schema.toCodecJson(Recording)

/** Each attempt of a turn: its frames in order, and how its stream ended. */
export type Recording = typeof Recording.Type

/** Settings of {@link recorder}. */
export interface RecorderOptions {
  /** Whether prompts, answers, arguments, results and the texts of errors stay in. Default: false. */
  readonly keepsContent?: boolean | undefined
  /** Secrets to remove beside each call's own token. */
  readonly secrets?: ReadonlyArray<string> | undefined
}

/** A transport that records its Run streams. */
export interface Recorder {
  readonly transport: Transport
  /** What it has recorded so far. */
  readonly recording: () => Recording
}

/** Wraps a transport. Headers are never recorded. */
export const recorder = (transport: Transport, options: RecorderOptions = {}): Recorder =>
  makeRecorder(transport, options)

/** The file's text. */
export const toText = (recording: Recording): string =>
  `${JSON.stringify(Schema.encodeSync(RecordingJson)(recording), undefined, 1)}\n`

/** `file` is only for the message of an error. */
export const fromText = (text: string, file: string): Effect.Effect<Recording, HarnessError> =>
  Effect.mapError(
    UserJson.decode(RecordingJson, file, text),
    ({ message }) => new HarnessError({ reason: { _tag: "BadFile" }, message }),
  )

/** A recording, decoded. */
export interface Inspection {
  readonly attempts: ReadonlyArray<{
    readonly frames: ReadonlyArray<{
      readonly ms: number
      readonly from: "client" | "server"
      readonly message: Schema.Json
    }>
    readonly ending: Recording["attempts"][number]["ending"]
  }>
  /** How often each field, variant and error code that our schema does not know occurs. */
  readonly unknown: ReadonlyArray<{ readonly what: string; readonly count: number }>
}

/** Decodes every frame. */
export const inspect = (recording: Recording): Inspection => {
  const counts = new Map<string, number>()
  const note = (what: string): void => void counts.set(what, (counts.get(what) ?? 0) + 1)
  const attempts = recording.attempts.map(({ frames, ending }) => {
    const { kind, unknownCode } = ending.error ?? {}
    if (unknownCode !== undefined) note(`Connect code ${unknownCode}`)
    if (kind !== undefined && !ErrorSchema.values.some(({ name }) => name === `ERROR_${kind}`))
      note(`error code ${kind}`)
    const decoded = frames.map(({ ms, from, payload }) => {
      const { message, unknown } = decodeFrame(from, payload)
      unknown.forEach(note)
      return { ms, from, message }
    })
    return { frames: decoded, ending }
  })
  return { attempts, unknown: [...counts].map(([what, count]) => ({ what, count })) }
}

/** The server's side again, without the pauses. It waits for the client's answers where the recorded one did. */
export const toScenario = ({ attempts }: Recording): Scenario => ({
  replies: attempts.map((attempt, index) => ({
    ...toReply(attempt),
    times: index === attempts.length - 1 ? "always" : 1,
  })),
})
