/** Makes a history that does not fit shorter: by a summary that joins the transcript, or by the caller's own function. */
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { AgentError } from "../../AgentError.ts"
import type { Compacted } from "../../AgentEvent.ts"
import { type Message, textOf, user, type UserMessage } from "../../Message.ts"
import { inherit, selectionOf } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import { amend, describe } from "../errors/own.ts"
import { startOfLastTurn } from "../history/repair.ts"
import { cutResults } from "../request/cutResults.ts"
import { shorten } from "../text/shorten.ts"
import type { TurnContext } from "../turn/TurnContext.ts"
import { summarise, type Summariser } from "./summarise.ts"
import { isSummary, modelView, type Size, sizeOf, split } from "../history/view.ts"

/** The latest messages stay word for word, up to this share of the history and of the ceiling. */
const RECENT_SHARE = 1 / 4
const MAX_PROMPT_BYTES = 16_000

const roomIn = (view: ReadonlyArray<Message>, ceiling: Size): Size => {
  const size = sizeOf(view)
  return {
    entries: Math.min(size.entries, ceiling.entries) * RECENT_SHARE,
    bytes: Math.min(size.bytes, ceiling.bytes) * RECENT_SHARE,
  }
}

export const summaryText = (summary: string): string =>
  `The earlier part of this conversation was summarised to save space.\n\n<summary>\n${summary}\n</summary>`

export interface NewSummary {
  /** To be added at the end of the transcript. */
  readonly message: UserMessage
  readonly report: Compacted
}

/** A summary of all but the latest messages, or undefined if there is nothing older. */
export const compactTranscript = Effect.fnUntraced(function* <R>(
  transcript: ReadonlyArray<Message>,
  ceiling: Size,
  summariser: Omit<Summariser<R>, "ceilingBytes">,
): Effect.fn.Return<NewSummary | undefined, AgentError, R> {
  const view = modelView(transcript)
  const { older, recent, keeps } = split(view, roomIn(view, ceiling))
  if (older.every(isSummary)) return undefined
  const { text, requests, usage } = yield* summarise(older, { ...summariser, ceilingBytes: ceiling.bytes })
  // In the middle of a long turn, the task itself is among the older messages.
  const isMidTurn = view.at(-1)?.role === "tool" && !recent.some(({ role }) => role === "user")
  const task = isMidTurn ? transcript.findLast((message) => message.role === "user" && !isSummary(message)) : undefined
  const taskText = task && shorten(textOf(task), Math.min(MAX_PROMPT_BYTES, ceiling.bytes / 8))
  const reminder = taskText ? `\n\nCarry on with the user's latest request, which was:\n\n${taskText}` : ""
  const counts = { summarisedMessages: older.length, keptMessages: recent.length, requests }
  return {
    message: { ...user(summaryText(text) + reminder), summary: { keeps } },
    report: { type: "compaction", summary: text, ...counts, usage },
  }
})

/** Compacts a running turn's history. If it cannot, the turn fails with `overflow`. */
export const compact = (turn: TurnContext, overflow: AgentError): Effect.Effect<Compacted | undefined, AgentError> => {
  const failed = (cause: unknown): Effect.Effect<never, AgentError> =>
    Effect.fail(amend(overflow, { message: `${overflow.message} Compacting it failed: ${describe(cause)}`, cause }))
  const { compaction } = turn.plan.options
  return Effect.suspend(() =>
    compaction
      ? bySummary(turn, compaction === true ? {} : compaction)
      : Effect.as(byCaller(turn, overflow), undefined),
  ).pipe(Effect.catch(failed), Effect.catchDefect(failed))
}

const bySummary = (
  { services, plan, journal, runAside }: TurnContext,
  { model, instructions }: Turn.CompactionOptions,
): Effect.Effect<Compacted | undefined, unknown> => {
  const { options, ownSelection } = plan
  // Another model has none of this one's variants.
  const defaults = { ...inherit("summary", options), ...(model && selectionOf({ model })) }
  const ask: Summariser<never>["ask"] = (prompt) =>
    runAside(
      services,
      { ...(!model && ownSelection), prompt },
      !model && ownSelection ? { ...defaults, model: undefined } : defaults,
    )
  const transcript = cutResults(journal.transcript, plan.replayedBytes)
  return Effect.flatMap(compactTranscript(transcript, options.historyCeiling, { ask, instructions }), (done) => {
    if (done === undefined) return Effect.fail("There is nothing older than the prompt to summarise.")
    journal.addSummary(done.message)
    return Effect.succeed(done.report)
  })
}

const byCaller = ({ plan, journal }: TurnContext, overflow: AgentError): Effect.Effect<void, unknown> => {
  const view = modelView(journal.transcript).map((message) =>
    isSummary(message) && message.role === "user" ? Struct.omit(message, ["summary"]) : message,
  )
  const start = startOfLastTurn(view)
  const [prompt, ...calls] = view.slice(start)
  // A turn that takes more than half the room by itself gives up its older calls too. Its prompt stays.
  const [own, whole] = [sizeOf(calls), sizeOf(view)]
  const ceiling = plan.options.historyCeiling
  const isLong = 2 * own.entries > Math.min(whole.entries, ceiling.entries) + 2 || 2 * own.bytes > ceiling.bytes
  const cut = isLong ? Math.max(start, split(view, roomIn(view, ceiling)).older.length) : start
  return Effect.map(plan.options.compact?.(view.slice(0, cut), overflow) ?? Effect.fail(overflow), (earlier) => {
    const lacksPrompt = prompt !== undefined && cut > start && !earlier.includes(prompt)
    journal.replaceTranscript([...earlier, ...(lacksPrompt ? [prompt] : []), ...view.slice(cut)])
  })
}
