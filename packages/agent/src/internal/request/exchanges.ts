/**
 * Splits a history into exchanges: a user message and what follows it. A store gives the same message objects from turn
 * to turn, so an exchange that has not changed is not normalised, encoded or hashed again.
 */
import type { Message, ToolCallPart } from "../../Message.ts"
import { isBlank, normalise, type Normalised, safeCallId } from "../history/repair.ts"
import type { Blobs } from "./blobs.ts"
import { cutResults } from "./cutResults.ts"
import { historyEntries, type RootEntries } from "./rootMessages.ts"
import { type Naming, replayedName } from "../callerTools/toolNames.ts"
import { turnIds, type TurnsOptions } from "./turns.ts"

/** An exchange in wire form. */
export interface Encoded {
  readonly root: RootEntries
  readonly turns: ReadonlyArray<Uint8Array>
  readonly blobs: Blobs
}

export interface Exchange extends Normalised {
  readonly calls: ReadonlyArray<ToolCallPart>
  /** Its last wire form, and everything else that went into that. */
  cache:
    | { readonly style: string; readonly offset: number; readonly labels: string; readonly encoded: Encoded }
    | undefined
}

const exchangeOf = (source: ReadonlyArray<Message>): Exchange => {
  const { messages, orphans } = normalise(source)
  const calls = messages.flatMap((message) =>
    message.role === "assistant" ? message.content.filter((part) => part.type === "tool-call") : [],
  )
  return { messages, orphans, calls, cache: undefined }
}

/** How a history was last split, by its first message. `ends` has the index that follows each exchange. */
interface Split {
  readonly history: ReadonlyArray<Message>
  readonly exchanges: ReadonlyArray<Exchange>
  readonly ends: ReadonlyArray<number>
}

const splits = new WeakMap<Message, Split>()

/** How many exchanges of the last split still stand: their messages are the same, and so is the one that ends them. */
const countUnchanged = (last: Split, history: ReadonlyArray<Message>): number => {
  let same = 0
  while (same < history.length && history[same] === last.history[same]) same++
  return last.ends.findLastIndex((end) => end < same) + 1
}

/** `isStored` says that the messages are a store's, which nobody changes in place. Only those are remembered. */
export const exchangesOf = (history: ReadonlyArray<Message>, isStored: boolean): Array<Exchange> => {
  const [opening] = history
  if (!isStored || opening === undefined) return [exchangeOf(history)]
  const last = splits.get(opening) ?? { history: [], exchanges: [], ends: [] }
  const unchanged = countUnchanged(last, history)
  const [exchanges, ends] = [last.exchanges.slice(0, unchanged), last.ends.slice(0, unchanged)]
  for (let start = ends.at(-1) ?? 0, end = start + 1; end <= history.length; end++) {
    const next = history[end]
    if (next !== undefined && (next.role !== "user" || next.content.every(isBlank))) continue
    const exchange = exchangeOf(history.slice(start, end))
    // A result may belong to a call in an earlier exchange.
    if (exchange.orphans.length > 0) return [exchangeOf(history)]
    exchanges.push(exchange)
    ends.push((start = end))
  }
  // The caller goes on adding to its array.
  splits.set(opening, { history: history.slice(), exchanges, ends })
  return exchanges
}

export interface EncodeOptions extends TurnsOptions {
  readonly naming: Naming
  readonly replayedBytes: number
}

/** The exchanges of one history in wire form. Throws a `ProtocolError` for arguments that are not JSON. */
export const encodeExchanges = (exchanges: ReadonlyArray<Exchange>, options: EncodeOptions): Array<Encoded> => {
  const style = `${options.parts.join()} ${options.maxValueDepth} ${options.replayedBytes}`
  const uniqueId = uniqueIds()
  let length = 0
  return exchanges.map((exchange) => {
    const offset = length
    length += exchange.messages.length
    const calls = exchange.calls.map((call) => ({ id: uniqueId(call.id), name: replayedName(options.naming, call) }))
    const labels = calls.reduce((text, { id, name }) => `${text}${id} ${name},`, "")
    const { cache } = exchange
    if (cache?.style === style && cache.offset === offset && cache.labels === labels) return cache.encoded
    const messages = cutResults(relabel(exchange.messages, calls), options.replayedBytes)
    const blobs: Blobs = new Map()
    const encoded = { root: historyEntries(messages, blobs), turns: turnIds(messages, offset, blobs, options), blobs }
    exchange.cache = { style, offset, labels, encoded }
    return encoded
  })
}

/** Models that number their calls afresh in each turn would give a history with repeated ids, which is refused. */
const uniqueIds = (): ((id: string) => string) => {
  const uses = new Map<string, number>()
  return (id) => {
    let [unique, count] = [id, uses.get(id) ?? 1]
    while (uses.has(unique)) unique = safeCallId(`${id}_${++count}`)
    uses.set(unique, 1).set(id, count)
    return unique
  }
}

/** In a normalised history the results come in the order of their calls. */
const relabel = (
  messages: ReadonlyArray<Message>,
  labels: ReadonlyArray<Pick<ToolCallPart, "id" | "name">>,
): ReadonlyArray<Message> => {
  if (labels.length === 0) return messages
  let [calls, results] = [0, 0]
  return messages.map((message): Message => {
    if (message.role === "user") return message
    if (message.role === "tool") return { ...message, ...labels[results++] }
    const content = message.content.map((part) => (part.type === "tool-call" ? { ...part, ...labels[calls++] } : part))
    return { role: "assistant", content }
  })
}
