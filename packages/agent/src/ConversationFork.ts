/** Copies a stored conversation up to a turn, so that it can go on another way. The original stays as it is. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { AgentError } from "./AgentError.ts"
import type { Conversation, Entry } from "./Conversation.ts"
import { ConversationStore } from "./ConversationStore.ts"
import { invalidInput } from "./internal/errors/own.ts"
import { isPrompt, resultsOfWaiting } from "./internal/history/repair.ts"
import { TODOS_BLOB } from "./internal/history/todos.ts"
import { hex } from "./internal/text/digest.ts"
import { type Names, unknownOption } from "./shared/Nearest.ts"
import type { TurnRecord } from "./TurnRecord.ts"

/** A turn, as a part of its conversation's history. Its messages are `messages.slice(from, to)`. */
export interface Place {
  readonly from: number
  readonly to: number
  /** Absent for a turn that was imported, or stored by release 0.1. */
  readonly record: TurnRecord | undefined
}

/** The turns that left messages in the history, oldest first. Where no record says more, each prompt begins one. */
export const turnsOf = ({ messages, turns }: Pick<Conversation, "messages" | "turns">): ReadonlyArray<Place> => {
  const recordAt = new Map<number, TurnRecord>()
  for (const record of turns.values())
    if (record.span && record.span.from < record.span.to) recordAt.set(record.span.from, record)
  const starts: Array<Omit<Place, "to">> = []
  let covered = 0
  messages.forEach((message, from) => {
    const record = recordAt.get(from)
    if (record || from === 0 || (from >= covered && isPrompt(message))) starts.push({ from, record })
    covered = Math.max(covered, record?.span?.to ?? 0)
  })
  return starts.map((start, index) => ({ ...start, to: starts[index + 1]?.from ?? messages.length }))
}

/** Settings of {@link fork}. */
export interface Options {
  /** The name of the copy. No conversation may have it yet. */
  readonly name: string
  /**
   * The last turn to copy: its id, or its number from 1. With `-1` the last turn is left out, with `-2` the last two, and
   * so on. Default: every turn is copied.
   */
  readonly upTo?: string | number | undefined
}

const OPTIONS: Names<Options> = { name: true, upTo: true }

/** How many of the turns are copied, or undefined if `upTo` names none. */
const countOf = (turns: ReadonlyArray<Place>, upTo: Options["upTo"] = turns.length): number | undefined => {
  if (typeof upTo === "string") return turns.findIndex(({ record }) => record?.id === upTo) + 1 || undefined
  if (!Number.isInteger(upTo) || Math.abs(upTo) > turns.length) return undefined
  return upTo < 0 ? turns.length + upTo : upTo
}

/** A turn that could go on in both conversations would run its waiting calls twice. */
const ended = (record: TurnRecord): TurnRecord =>
  record.status === "finished"
    ? record
    : { ...Struct.pick(record, ["id", "startedAt", "updatedAt", "usage", "span", "promptDigest"]), status: "cancelled" }

/** The checkpoint describes the whole history, so the copy has none. Nor is an earlier state of the todo list known. */
const copyOf = (source: Conversation, end: number): Omit<Entry, "at"> => {
  const isWhole = end === source.messages.length
  const todos = source.blobs.get(hex(TODOS_BLOB))
  const isCopied = ({ span, status }: TurnRecord): boolean =>
    span === undefined ? status === "finished" : span.from < end && span.to <= end
  return {
    messages: [...source.messages.slice(0, end), ...(isWhole ? resultsOfWaiting(source) : [])],
    blobs: isWhole && todos ? [[hex(TODOS_BLOB), todos]] : [],
    turns: [...source.turns.values()].filter(isCopied).map(ended),
  }
}

/**
 * Copies a conversation's first turns to a new name, and gives their number. It does not wait for a running turn, and
 * changes no file of a workspace. A turn that has not finished is `cancelled` in the copy.
 *
 * ```ts
 * import { Agent, ConversationFork } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const secondTry = Effect.andThen(
 *   ConversationFork.fork("trip", { name: "trip-by-train", upTo: -1 }),
 *   Agent.run({ conversation: "trip-by-train", prompt: "What if we take the train?" }),
 * )
 * ```
 */
export const fork = (conversation: string, options: Options): Effect.Effect<number, AgentError, ConversationStore> =>
  Effect.gen(function* () {
    const mistake = typeof options?.name === "string" ? unknownOption(options, OPTIONS) : "Give the copy a name."
    if (mistake !== undefined) return yield* invalidInput(mistake)
    const store = yield* ConversationStore
    const source = yield* store.read(conversation)
    if (source === undefined) return yield* invalidInput(`There is no conversation ${JSON.stringify(conversation)}.`)
    const turns = turnsOf(source)
    const count = countOf(turns, options.upTo)
    if (count === undefined)
      return yield* invalidInput(
        `The history of ${JSON.stringify(conversation)} has no turn ${JSON.stringify(options.upTo)}. Give a turn's id, or a number up to ${turns.length}.`,
      )
    const lease = yield* store.lease(options.name, "fail")
    if (lease.conversation.messages.length > 0 || lease.conversation.turns.size > 0)
      return yield* invalidInput(
        `There already is a conversation ${JSON.stringify(options.name)}. Choose another name.`,
      )
    yield* lease.append({ at: yield* Clock.currentTimeMillis, ...copyOf(source, turns[count - 1]?.to ?? 0) })
    return count
  }).pipe(Effect.scoped)
