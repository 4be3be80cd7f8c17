/**
 * The turn's own credentials, where a workspace's files, its output or the server's frames hold them. The model, the events
 * and the history get a stand-in, and a write to a file that holds the secret gets the secret back.
 */
import type { AccessToken } from "@caretwire/auth/Credentials"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as ServerFrame from "@caretwire/protocol/shared/ServerFrame"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"

/** A shorter secret is a test's placeholder, and would match ordinary words. */
const MIN_SECRET_LENGTH = 20

/** A copy of plain data, with each string changed. */
export function mapStrings<A>(data: A, change: (text: string) => string): A
export function mapStrings(data: unknown, change: (text: string) => string): unknown {
  if (typeof data === "string") return change(data)
  if (Array.isArray(data)) return data.map((item) => mapStrings(item, change))
  if (!Predicate.isObject(data) || Object.getPrototypeOf(data) !== Object.prototype) return data
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, mapStrings(value, change)]))
}

export class KnownSecrets {
  #tokens: ReadonlyArray<AccessToken> | undefined
  #standIns: ReadonlyArray<Secrets.StandIn> | undefined

  /** A token that was replaced stays a secret. */
  add(token: AccessToken | undefined): void {
    if (token === undefined || token === this.#tokens?.at(-1)) return
    this.#tokens = [...(this.#tokens ?? []), token]
    this.#standIns = undefined
  }

  get #all(): ReadonlyArray<Secrets.StandIn> {
    return (this.#standIns ??= Secrets.standIns(
      (this.#tokens ?? [])
        .flatMap(({ value, apiKey }) => (apiKey ? [value, apiKey] : [value]).map(Redacted.value))
        .filter((secret) => secret.length >= MIN_SECRET_LENGTH),
    ))
  }

  conceal<A>(data: A): A {
    return mapStrings(data, (text) =>
      this.#all.reduce((rest, { secret, standIn }) => rest.replaceAll(secret, standIn), text),
    )
  }

  /** Only into a file that has the secret, so that the model cannot put it anywhere else. */
  restore(text: string, file: string): string {
    return this.#all.reduce(
      (rest, { secret, standIn }) => (file.includes(secret) ? rest.replaceAll(standIn, () => secret) : rest),
      text,
    )
  }
}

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
