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
import { compactTranscript, summarySettings, summaryText } from "./internal/compaction/compact.ts"
import { summarise as summariseText, type Summariser } from "./internal/compaction/summarise.ts"
import { modelView } from "./internal/compaction/view.ts"
import { DEFAULT_CEILING } from "./internal/plan.ts"
import { type Message, user } from "./Message.ts"
import type * as Turn from "./Turn.ts"

/** The model that writes the summary, and the deadlines, retries and ceiling of its requests. */
export interface Options extends Turn.Settings, Pick<Turn.CompactionOptions, "instructions"> {}

const summariser = (options: Options): Summariser<Agent> => ({
  // The agent's defaults are for its real work, so the summary gets no workspace and cannot compact in its turn.
  ask: (prompt) =>
    Agent.use((agent) =>
      agent.run({ ...summarySettings(options, undefined), prompt, system: "", workspace: false, compaction: false }),
    ),
  instructions: options.instructions,
  ceilingBytes: (options.historyCeiling ?? DEFAULT_CEILING).bytes,
})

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
    const lease = yield* (yield* ConversationStore).lease(conversation, options.whenBusy ?? "wait")
    const { messages, wire } = lease.conversation
    const done = yield* compactTranscript(messages, options.historyCeiling ?? DEFAULT_CEILING, summariser(options))
    if (done === undefined) return undefined
    // The checkpoint describes the long history, so it goes.
    const at = yield* Clock.currentTimeMillis
    yield* lease.append({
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
  Effect.map(summariseText(modelView(history), summariser(options)), ({ text }) =>
    text ? [user(summaryText(text))] : [],
  )
