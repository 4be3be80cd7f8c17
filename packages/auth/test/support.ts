import * as Transport from "@caretwire/transport/Transport"
import { Clock, Effect, Layer, Redacted } from "effect"
import type { TokenStore } from "../src/index.ts"

export const MINUTE = 60_000

export const jwt = (claims: unknown) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.signature`

export const expiring = (atMs: number) => jwt({ sub: "auth0|user", exp: atMs / 1000 })

export const tokens = (access: string, refresh = "refresh-1"): TokenStore.Tokens => ({
  accessToken: Redacted.make(access),
  refreshToken: Redacted.make(refresh),
})

export const reveal = (stored: TokenStore.Tokens | undefined) =>
  stored && [Redacted.value(stored.accessToken), Redacted.value(stored.refreshToken)]

export interface Request {
  readonly url: URL
  readonly bearer: string | undefined
  readonly at: number
  body: string
  isOpen: boolean
}

/** A status and a body, which is sent as JSON unless it is text. */
export type Answer = readonly [number, unknown]

/** The real transport on a service that is a function of the request and its number. It opens no socket. */
export const service = (answer: (request: Request, index: number) => Answer | Effect.Effect<Answer>) => {
  const requests: Array<Request> = []
  const open = Effect.fnUntraced(function* ({ url, headers }) {
    const bearer = headers["authorization"]?.replace("Bearer ", "")
    const request = { url: new URL(url), bearer, at: yield* Clock.currentTimeMillis, body: "", isOpen: true }
    const index = requests.push(request) - 1
    yield* Effect.addFinalizer(() => Effect.sync(() => (request.isOpen = false)))
    const chunks: Array<Buffer> = []
    const response = Effect.gen(function* () {
      const given = answer(request, index)
      const [status, body] = Effect.isEffect(given) ? yield* given : given
      chunks.push(Buffer.from(typeof body === "string" ? body : JSON.stringify(body)))
      return { status, headers: { "content-type": typeof body === "string" ? "text/html" : "application/json" } }
    })
    const write = (bytes: Uint8Array) => Effect.sync(() => void (request.body += Buffer.from(bytes).toString()))
    return { write, response, read: Effect.sync(() => chunks.shift()), trailers: () => ({}) }
  })
  return {
    requests,
    layer: Layer.effect(Transport.Transport, Transport.make({ open }, { baseUrl: "http://127.0.0.1" })),
  }
}
