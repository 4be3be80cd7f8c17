/** Who may use the server. Any web page can reach a loopback port, and so can the machine's other users. */
import { hash, timingSafeEqual } from "node:crypto"
import type { IncomingHttpHeaders } from "node:http"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { type Refusal, refusal } from "./Refusal.ts"

/** Any port, so that a tunnel works. A rebound DNS name is what this keeps out. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

/** Digests have one length, so the comparison shows neither the key's bytes nor its length. */
const isSame = (a: string, b: string): boolean =>
  timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"))

export const admit = (
  { host = "", origin, authorization = "" }: IncomingHttpHeaders,
  apiKey: Redacted.Redacted<string>,
): Effect.Effect<void, Refusal> => {
  if (!LOOPBACK_HOST.test(host)) {
    return Effect.fail(refusal(403, "foreign_host", "Address this server as 127.0.0.1 or localhost."))
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    return Effect.fail(refusal(403, "foreign_origin", "This server takes no requests from web pages."))
  }
  const [, key = ""] = /^bearer +(.+)$/i.exec(authorization) ?? []
  if (isSame(key, Redacted.value(apiKey))) return Effect.void
  const message = "Send this server's own key as the bearer token."
  return Effect.fail(refusal(401, "invalid_api_key", message, { "www-authenticate": "Bearer" }))
}
