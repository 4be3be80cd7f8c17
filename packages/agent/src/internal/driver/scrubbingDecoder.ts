import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as ServerFrame from "@caretwire/protocol/shared/ServerFrame"
import * as Redacted from "effect/Redacted"
import { MIN_SECRET_LENGTH } from "./KnownSecrets.ts"

const EXEC_TAG = 0x12
const QUERY_TAG = 0x3a

const decoders = new WeakMap<Redacted.Redacted<string>, typeof ServerFrame.decode>()

/** Decodes server frames, and removes the token from any text or call in which the server echoes it. */
export const scrubbingDecoder = (token: Redacted.Redacted<string>): typeof ServerFrame.decode => {
  const decoder = decoders.get(token) ?? makeDecoder(Redacted.value(token))
  decoders.set(token, decoder)
  return decoder
}

const makeDecoder = (secret: string): typeof ServerFrame.decode => {
  if (secret.length < MIN_SECRET_LENGTH) return ServerFrame.decode
  const [scrub, mask] = [Secrets.scrubber([secret]), Secrets.masker([secret], "stand-in")]
  return (bytes, start, end) => {
    // A call's arguments go on to a tool and into the store.
    if (bytes[start] === EXEC_TAG || bytes[start] === QUERY_TAG) mask(bytes.subarray(start, end))
    const frame = ServerFrame.decode(bytes, start, end)
    if (frame.type === "tokens") return frame
    if (frame.type !== "message") {
      const text = scrub(frame.text)
      return text === frame.text ? frame : { type: frame.type, text }
    }
    const { message } = frame.message
    const update = message.case === "interactionUpdate" ? message.value.message : undefined
    if (update?.case === "textDelta") update.value.text = scrub(update.value.text)
    if (update?.case === "summary") update.value.summary = scrub(update.value.summary)
    if (update?.case === "routedModel") update.value.displayName = scrub(update.value.displayName)
    // Arguments may also come in a call's updates alone.
    if (update?.case === "partialToolCall") update.value.argsTextDelta = scrub(update.value.argsTextDelta)
    const tool = update?.value && "toolCall" in update.value ? update.value.toolCall?.tool : undefined
    if (tool?.case !== "mcpToolCall") return frame
    for (const value of Object.values(tool.value.args?.args ?? {}))
      mask(Buffer.from(value.buffer, value.byteOffset, value.length))
    return frame
  }
}
