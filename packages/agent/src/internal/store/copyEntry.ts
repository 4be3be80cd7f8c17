/** Copies all of an entry that can be changed in place. Strings are shared, so a copy of text costs little. */
import type { Json, JsonObject } from "effect/Schema"
import type { Entry } from "../../Conversation.ts"
import type { Content, Message } from "../../Message.ts"

const isList = (value: Json): value is ReadonlyArray<Json> => Array.isArray(value)

/** An instance of a class is left for the encoder to judge. */
const copyObject = (object: JsonObject): JsonObject =>
  [Object.prototype, null].includes(Object.getPrototypeOf(object))
    ? Object.fromEntries(Object.entries(object).map(([key, value]) => [key, copyJson(value)]))
    : object

const copyJson = (value: Json): Json =>
  isList(value) ? value.map(copyJson) : typeof value === "object" && value !== null ? copyObject(value) : value

/** A Buffer's own `slice` shares its memory. */
const copyBytes = (bytes: Uint8Array): Uint8Array => Uint8Array.prototype.slice.call(bytes)

const copyContent = (content: Content): Content =>
  content.map((part) => (part.type === "image" ? { ...part, data: copyBytes(part.data) } : { ...part }))

const copyMemo = <Memo extends JsonObject>({ memo }: { readonly memo?: Memo }): { memo?: Memo } =>
  memo === undefined ? {} : { memo: { ...memo, ...copyObject(memo) } }

const copyMessage = (message: Message): Message =>
  message.role === "assistant"
    ? {
        ...message,
        ...copyMemo(message),
        content: message.content.map((part) =>
          part.type === "tool-call" ? { ...part, args: copyObject(part.args), ...copyMemo(part) } : { ...part },
        ),
      }
    : message.role === "tool"
      ? { ...message, content: copyContent(message.content), ...copyMemo(message) }
      : { ...message, content: copyContent(message.content), ...copyMemo(message) }

export const copyEntry = ({ messages, blobs, wire, turns, ...rest }: Entry): Entry => ({
  ...rest,
  messages: messages.map(copyMessage),
  blobs: blobs.map(([id, data]) => [id, copyBytes(data)]),
  ...(turns && { turns: structuredClone(turns) }),
  ...(wire && { wire: { ...wire, ...(wire.checkpoint && { checkpoint: copyBytes(wire.checkpoint) }) } }),
})
