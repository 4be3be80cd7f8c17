/** Who may use the gateway. Any web page can reach a loopback port, and so can the machine's other users. */
import { hash, timingSafeEqual } from "node:crypto"
import * as Effect from "effect/Effect"
import type { Headers } from "effect/http/Headers"
import * as Redacted from "effect/Redacted"
import type { Settings } from "../Settings.ts"
import { type Refusal, refusal } from "./Refusal.ts"

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"]

/** Digests have one length, so the comparison shows neither the key's bytes nor its length. */
const isSame = (a: string, b: string): boolean =>
  timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"))

export const admit = (headers: Headers, { apiKey, allowedHosts = [] }: Settings): Effect.Effect<void, Refusal> => {
  const { host = "", origin, authorization = "", "x-api-key": plainKey = "" } = headers
  // Any port, so that a tunnel works. A rebound DNS name is what this keeps out.
  const name = host.replace(/:\d+$/, "").toLowerCase()
  if (![...LOOPBACK, ...allowedHosts].some((allowed) => allowed.toLowerCase() === name)) {
    return Effect.fail(refusal(403, "foreign_host", "Address this server as 127.0.0.1 or localhost."))
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    return Effect.fail(refusal(403, "foreign_origin", "This server takes no requests from web pages."))
  }
  const [, bearer = ""] = /^bearer +(.+)$/i.exec(authorization) ?? []
  if ([bearer, plainKey].some((key) => isSame(key, Redacted.value(apiKey)))) return Effect.void
  const message = "Send this server's own key, as the bearer token or as x-api-key."
  return Effect.fail(refusal(401, "invalid_api_key", message, { "www-authenticate": "Bearer" }))
}
