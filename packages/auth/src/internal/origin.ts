import * as Effect from "effect/Effect"
import type { AuthError } from "../AuthError.ts"
import type { Tokens } from "../TokenStore.ts"
import { noCredentials } from "./errors.ts"

/** Simulators take a new port each time, so all of loopback counts as one. */
const siteOf = (url: string): string | undefined =>
  URL.parse(url)?.origin.replace(/^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/, "loopback")

/** The stored login, if it is for this URL. A simulator must never get a real one, nor replace it by its refresh. */
export const loginFor = (baseUrl: string, stored: Tokens | undefined): Effect.Effect<Tokens, AuthError> => {
  if (stored === undefined) return Effect.fail(noCredentials())
  return stored.origin === undefined || siteOf(stored.origin) === siteOf(baseUrl)
    ? Effect.succeed(stored)
    : Effect.fail(noCredentials(`The stored login is for ${stored.origin}, and is not sent to another base URL.`))
}
