/**
 * Summaries of history on demand. To have a turn summarise by itself when its history no longer fits, give it the
 * `compaction` option instead.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { Agent } from "./Agent.ts"
import type { AgentError } from "./AgentError.ts"
import type { Compacted } from "./AgentEvent.ts"
import { ConversationStore } from "./ConversationStore.ts"
import { compactTranscript, summaryText } from "./internal/compaction/compact.ts"
import { summarise as summariseText, type Summariser } from "./internal/compaction/summarise.ts"
import { modelView } from "./internal/history/view.ts"
import { replayedBytesOf } from "./internal/turn/plan.ts"
import { cutResults } from "./internal/request/cutResults.ts"
import { guardLease } from "./internal/store/guardLease.ts"
import { type Message, user } from "./Message.ts"
import { translating } from "./shared/HostErrors.ts"
import { resolve } from "./shared/OptionTable.ts"
import * as TurnOptions from "./shared/TurnOptions.ts"
import type * as Turn from "./Turn.ts"

/** The model that writes the summary, and the deadlines, retries and ceiling of its requests. */
export interface Options extends Turn.Settings, Pick<Turn.CompactionOptions, "instructions"> {}

const OPTIONS = { ...TurnOptions.settings, instructions: TurnOptions.summaryOptions.instructions }

const read = (options: Options): Effect.Effect<TurnOptions.Resolved, AgentError> =>
  translating(() => resolve(OPTIONS, TurnOptions.builtIn, options))

const summariser = ({ instructions, ...options }: Options, ceilingBytes: number): Summariser<Agent> => {
  const given: Record<string, unknown> = options
  const own = Object.entries(TurnOptions.settings).filter(([, { heirs }]) => heirs.includes("summary"))
  const settings = { ...Object.fromEntries(own.map(([name]) => [name, given[name]])), [TurnOptions.asSummary]: true }
  return { ask: (prompt) => Agent.use((agent) => agent.run({ ...settings, prompt })), instructions, ceilingBytes }
}

/**
 * Summarises all but the latest messages of a stored conversation. The store keeps every message, and later turns send
 * the summary in place of the older ones. The result is undefined if there was nothing to summarise.
 *
 * ```ts
 * import { Compaction } from "caretwire"
 *
 * const report = Compaction.compact("refactoring", { instructions: "Keep every file name." })
 * ```
 */
export const compact = (
  conversation: string,
  options: Options = {},
): Effect.Effect<Compacted | undefined, AgentError, Agent | ConversationStore> =>
  Effect.gen(function* () {
    const resolved = yield* read(options)
    const { whenBusy, historyCeiling, deadlines } = resolved
    const lease = yield* (yield* ConversationStore).lease(conversation, whenBusy)
    const { messages, wire } = lease.conversation
    const done = yield* compactTranscript(
      cutResults(messages, replayedBytesOf(resolved)),
      historyCeiling,
      summariser(options, historyCeiling.bytes),
    )
    if (done === undefined) return undefined
    // The checkpoint describes the long history, so it goes.
    const at = yield* Clock.currentTimeMillis
    yield* guardLease(conversation, lease, deadlines.store).append({
      at,
      messages: [done.message],
      blobs: [],
      clearsBlobs: true,
      ...(wire && { wire: Struct.omit(wire, ["checkpoint"]) }),
    })
    return done.report
  }).pipe(Effect.scoped)

/**
 * One message that stands for a history of any length. It fits the `compact` option.
 *
 * ```ts
 * import { Agent, Compaction } from "caretwire"
 *
 * const turn = Agent.run({ conversation: "notes", prompt: "Go on.", compact: (older) => Compaction.summarise(older) })
 * ```
 */
export const summarise = (
  history: ReadonlyArray<Message>,
  options: Options = {},
): Effect.Effect<ReadonlyArray<Message>, AgentError, Agent> =>
  Effect.gen(function* () {
    const resolved = yield* read(options)
    const view = cutResults(modelView(history), replayedBytesOf(resolved))
    const { text } = yield* summariseText(view, summariser(options, resolved.historyCeiling.bytes))
    return text ? [user(summaryText(text))] : []
  })
