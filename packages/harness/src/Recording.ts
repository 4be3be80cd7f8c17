/**
 * A turn as it was on the wire, fit for a bug report: record it, see how it differs from the simulator, and make a scenario
 * of it. Only Run streams are recorded, never headers, logins or model lists.
 */
import * as UserJson from "@caretwire/agent/shared/UserJson"
import { ErrorSchema } from "@caretwire/protocol/shared/AiServerV1"
import type { Scenario } from "@caretwire/simulator/Scenario"
import type { Service as Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { HarnessError } from "./HarnessError.ts"
import { decodeFrame } from "./internal/decodeFrame.ts"
import { differencesIn } from "./internal/differences.ts"
import { toNamedSteps } from "./internal/recordedSteps.ts"
import { makeRecorder } from "./internal/recorder.ts"
import { RecordingFile } from "./internal/recordingFile.ts"
import { toReply } from "./internal/replay.ts"

const RecordingJson = Schema.toCodecJson(RecordingFile)

/** Each attempt of a turn: its frames in order, and how its stream ended. */
export type Recording = RecordingFile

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

/**
 * Wraps a transport. Headers are never recorded.
 *
 * ```ts
 * import { Agent, NodeAgent } from "caretwire"
 * import { Recording } from "caretwire/harness"
 * import { Transport } from "caretwire/transport"
 * import { Effect } from "effect"
 *
 * const recorded = Effect.gen(function* () {
 *   const { transport, recording } = Recording.recorder(yield* Transport.Transport)
 *   yield* Agent.run({ prompt: "hi" }).pipe(
 *     Effect.provide(NodeAgent.layerMemory()),
 *     Effect.provideService(Transport.Transport, transport),
 *   )
 *   return Recording.toText(recording())
 * })
 * ```
 */
export const recorder = (transport: Transport, options: RecorderOptions = {}): Recorder =>
  makeRecorder(transport, options.keepsContent ?? false, options.secrets ?? [])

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
  /** How often the server sent a kind or a field, or kept an order, that the simulator does not. */
  readonly differences: ReadonlyArray<{ readonly what: string; readonly count: number }>
}

const tally = (items: ReadonlyArray<string>): Inspection["unknown"] => {
  const counts = new Map<string, number>()
  for (const what of items) counts.set(what, (counts.get(what) ?? 0) + 1)
  return [...counts].map(([what, count]) => ({ what, count }))
}

/**
 * Decodes every frame, and compares the server's with the schema and the simulator.
 *
 * ```ts
 * import { readFileSync } from "node:fs"
 * import { Recording } from "caretwire/harness"
 * import { Effect } from "effect"
 *
 * const recording = await Effect.runPromise(Recording.fromText(readFileSync("turn.json", "utf8"), "turn.json"))
 * for (const { what, count } of Recording.inspect(recording).differences) console.log(count, what)
 * ```
 */
export const inspect = (recording: Recording): Inspection => {
  const notes: Array<string> = []
  const note = (what: string): void => void notes.push(what)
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
  return { attempts, unknown: tally(notes), differences: tally(recording.attempts.flatMap(differencesIn)) }
}

/** The server's very frames again, without the pauses. It waits for the client's answers where the recorded one did. */
export const toScenario = ({ attempts }: Recording): Scenario => ({
  replies: attempts.map((attempt, index) => ({
    ...toReply(attempt),
    times: index === attempts.length - 1 ? "always" : 1,
  })),
})

/**
 * A scenario of named steps, such as `text`, `call` and `read`, for a person to edit. Deltas in a row become one step, and
 * the simulator makes the opening, the announcements and the blobs anew. A frame that no step can say stays as bytes.
 */
export const toEditableScenario = ({ attempts }: Recording): Scenario => toNamedSteps(attempts)
