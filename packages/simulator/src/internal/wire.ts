/** The server's side of one HTTP exchange. Memory and sockets both implement it. */
import type * as Effect from "effect/Effect"

export type Headers = Readonly<Record<string, string | undefined>>

export interface Head {
  readonly method: string
  readonly url: URL
  readonly headers: Headers
  readonly version: "http2" | "http1"
}

export interface Wire {
  readonly respond: (status: number, headers: Readonly<Record<string, string>>) => void
  /** Succeeds when the bytes have left. */
  readonly write: (bytes: Uint8Array) => Effect.Effect<void>
  readonly end: (last?: Uint8Array) => void
  readonly reset: (code: number) => void
  readonly goAway: (code: number) => void
  readonly drop: () => void
}

/** What the client does. */
export interface Listener {
  readonly data: (bytes: Uint8Array) => void
  readonly end: () => void
  /** The exchange is over, for whatever reason. */
  readonly close: () => void
}

export const sendJson = (wire: Wire, status: number, json: unknown): void => {
  wire.respond(status, { "content-type": "application/json" })
  wire.end(Buffer.from(JSON.stringify(json)))
}

const MAX_BODY_BYTES = 256 * 1024 * 1024

/** Calls `handle` with the whole request body. */
export const withBody = (wire: Wire, handle: (body: Buffer) => void, close = (): void => {}): Listener => {
  const chunks: Array<Uint8Array> = []
  let size = 0
  return {
    data: (bytes) => ((size += bytes.length) > MAX_BODY_BYTES ? wire.drop() : void chunks.push(bytes)),
    end: () => {
      handle(Buffer.concat(chunks))
    },
    close,
  }
}
