/** The export document, written and read one message at a time. */
import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import { assistant, Message, user } from "../../Message.ts"
import { bytesOf } from "../../shared/EntrySum.ts"
import * as UserJson from "../../shared/UserJson.ts"
import { TurnRecord } from "../../TurnRecord.ts"
import { invalidInput } from "../errors/own.ts"
import { DocumentSplitter, type Piece, placeAfter } from "./DocumentSplitter.ts"

const FORMAT = "caretwire-conversation"
/** Version 2 added turns, and the memos of messages. */
const VERSION = 2
const Version = Schema.Literals([1, VERSION])
const MAX_PIECE_MIB = 256
const CHUNK_LENGTH = 64 * 1024

const MessageJson = Schema.toCodecJson(Message)
const Messages = Schema.Array(MessageJson)
const TurnJson = Schema.toCodecJson(TurnRecord)
const Head = Schema.Struct({
  format: Schema.optionalKey(Schema.Literal(FORMAT)),
  version: Schema.optionalKey(Version),
})
const Document = Schema.Struct({
  format: Schema.Literal(FORMAT),
  version: Version,
  name: Schema.String,
  messages: Messages,
  turns: Schema.optionalKey(Schema.Array(TurnJson)),
})
type Document = typeof Document.Type

const decodeMessage = Schema.decodeOption(MessageJson)
const parseJson = Option.liftThrowable((text: string): Schema.Json => JSON.parse(text))

/** Messages of one text come by the hundred thousand, and the Schema's garbage for them would outweigh the import. */
const asOneText = (json: unknown): Option.Option<Message> => {
  if (!Predicate.isObject(json) || !Array.isArray(json["content"])) return Option.none()
  const part: unknown = json["content"][0]
  if (!Predicate.isObject(part) || typeof part["text"] !== "string") return Option.none()
  const message = (json["role"] === "user" ? user : assistant)(part["text"])
  return isDeepStrictEqual(message, json) ? Option.some(message) : Option.none()
}

const parseMessage = (text: string): Option.Option<Message> =>
  Option.flatMap(parseJson(text), (json) => Option.orElse(asOneText(json), () => decodeMessage(json)))

/** The quick way. `JSON.parse` takes deeper arguments than a store can measure or write, so those go the slow way. */
const decodePlain = (text: string): Option.Option<Message> =>
  Option.filter(parseMessage(text), (message) => Result.isSuccess(Result.try(() => bytesOf([message]))))

/** A field of the document that holds a list, from the comma before it, in chunks that end between items. */
const writeList = <A>(
  key: string,
  items: ReadonlyArray<A>,
  codec: Schema.Codec<A, Schema.Json>,
): Stream.Stream<string, AgentError> => {
  if (items.length === 0) return Stream.succeed(`,\n  "${key}": []`)
  const encode = Schema.encodeResult(codec)
  return Stream.paginate(0, (from) => {
    let text = from === 0 ? `,\n  "${key}": [` : ""
    let next = from
    for (let item; text.length < CHUNK_LENGTH && (item = items[next]) !== undefined; next++) {
      const json = encode(item)
      if (Result.isFailure(json))
        return Effect.fail(invalidInput(`One of the conversation's ${key} cannot be exported.`, json.failure))
      text += `${next === 0 ? "" : ","}\n    ${JSON.stringify(json.success, undefined, 2).replaceAll("\n", "\n    ")}`
    }
    return Effect.succeed(next < items.length ? [[text], Option.some(next)] : [[`${text}\n  ]`], Option.none()])
  })
}

/** The text of `JSON.stringify(document, undefined, 2)` and a line end, in chunks. */
export const writeDocument = (
  name: string,
  messages: ReadonlyArray<Message>,
  turns: ReadonlyArray<TurnRecord>,
): Stream.Stream<string, AgentError> =>
  Stream.succeed(JSON.stringify({ format: FORMAT, version: VERSION, name }, undefined, 2).slice(0, -"\n}".length)).pipe(
    Stream.concat(writeList("messages", messages, MessageJson)),
    Stream.concat(turns.length === 0 ? Stream.empty : writeList("turns", turns, TurnJson)),
    Stream.concat(Stream.succeed("\n}\n")),
  )

/** The slow way, for a message that has comments or a mistake. `index` is its place among the messages. */
const decodeAsSaved = (
  file: string,
  piece: Piece,
  index: number,
): Effect.Effect<ReadonlyArray<Message>, AgentError> => {
  const { kind, text, place } = piece
  // The piece is read as an array, with the comma that ended it, so that the parser finds what is missing.
  const ending = kind === "unclosed" ? "" : kind === "message" ? ",]" : "]"
  return UserJson.decode(Messages, file, `[${text}${ending}`, (offset, path) => ({
    ...placeAfter(place, text.slice(0, offset === 0 ? text.search(/\S|$/) : offset - 1)),
    path: path.length === 0 ? [] : ["messages", index, ...path.slice(1)],
  }))
}

const decodeAround = (file: string, head: string, rest: Piece): Effect.Effect<Document, AgentError> =>
  UserJson.decode(Document, file, head + rest.text, (offset, path) => ({
    ...(offset < head.length
      ? placeAfter({ line: 1, column: 1 }, head.slice(0, offset))
      : placeAfter(rest.place, rest.text.slice(0, offset - head.length))),
    path,
  }))

const toText = <E, R>(
  source: Stream.Stream<string | Uint8Array, E, R>,
  file: string,
): Stream.Stream<string, E | AgentError, R> =>
  Stream.suspend(() => {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true })
    const notText = (): AgentError =>
      invalidInput(`${file} is not UTF-8 text. If it is UTF-16 or another encoding, save it again as UTF-8.`)
    // The empty string at the end flushes the decoder.
    return Stream.mapEffect(Stream.concat(source, Stream.succeed("")), (chunk) =>
      Effect.try({
        try: () => (typeof chunk === "string" ? decoder.decode() + chunk : decoder.decode(chunk, { stream: true })),
        catch: notText,
      }).pipe(Effect.filterOrFail((text) => !text.includes("\0"), notText)),
    )
  })

/** It holds the messages, and of the text only one message at a time. `file` is for errors. */
export const readDocument = Effect.fnUntraced(function* <E, R>(
  source: Stream.Stream<string | Uint8Array, E, R>,
  file: string,
): Effect.fn.Return<Pick<Document, "name" | "messages" | "turns">, E | AgentError, R> {
  const splitter = new DocumentSplitter()
  const messages: Array<Message> = []
  let head = ""
  let isAtStart = true
  const take = Effect.fnUntraced(function* (chunk: string) {
    for (const piece of splitter.push(isAtStart ? chunk.replace(/^\uFEFF/, "") : chunk)) {
      if (piece.kind === "head") {
        head = piece.text
        // Another version may have other messages, so the version is the first thing to complain of.
        yield* UserJson.decode(Head, file, `${head}]}`)
        continue
      }
      const plain = decodePlain(piece.text)
      messages.push(...(Option.isSome(plain) ? [plain.value] : yield* decodeAsSaved(file, piece, messages.length)))
    }
    isAtStart &&= chunk === ""
    if (splitter.text.length <= MAX_PIECE_MIB * 1024 * 1024) return
    const { line, column } = splitter.place
    return yield* invalidInput(
      `${file}:${line}:${column}: this is too large; the limit is ${MAX_PIECE_MIB} MiB for a message, and for all turns together.`,
    )
  })
  yield* Stream.runForEach(toText(source, file), take)
  const rest = splitter.end()
  if (rest.kind === "unclosed") yield* decodeAsSaved(file, rest, messages.length)
  const around = yield* decodeAround(file, head, rest)
  // The splitter passes over a key that is spelled with escapes, or that comes a second time.
  return around.messages.length > 0 ? around : { ...around, messages }
})
