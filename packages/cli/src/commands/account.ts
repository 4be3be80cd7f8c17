import * as Account from "@caretwire/auth/Account"
import * as Credentials from "@caretwire/auth/Credentials"
import * as Login from "@caretwire/auth/Login"
import { TokenStore } from "@caretwire/auth/TokenStore"
import { Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { print, printJson, warn } from "../output/print.ts"
import { table } from "../output/table.ts"
import { withServices } from "../services.ts"

const STANDING = `caretwire is unofficial, and has been tested against simulators only. Cursor does not document or
support this API. Its terms (section 1.5) forbid reverse engineering, and its staff are reported to have said
that unofficial clients break those terms and can get an account banned. Its supported routes are the Cursor CLI,
@cursor/sdk and the Cloud Agents API.
`

const warnOfOverride = Effect.suspend(() => {
  const name = ["CURSOR_ACCESS_TOKEN", "CURSOR_API_KEY"].find((variable) => process.env[variable]?.trim())
  return name === undefined ? Effect.void : warn(`${name} is set, and is used before any stored login.`)
})

export const login: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const store = yield* TokenStore
    // A store that cannot take the login should say so before the user has done their part.
    const stored = yield* store.read
    if (stored !== undefined && !Login.isFor(stored, (yield* Transport).endpoint.baseUrl))
      return yield* misuse(`The stored login is for ${stored.origin}. To replace it, run \`caretwire logout\` first.`)
    const pending = yield* Login.begin()
    yield* warn(`${STANDING}\nTo log in, open this link:`)
    yield* print(pending.url)
    // The link is on the screen, so a browser that fails to open costs nothing.
    if (!args.has("no-browser") && process.stdout.isTTY)
      yield* Effect.ignore(Effect.tryPromise(async () => (await import("open")).default(pending.url)))
    const tokens = yield* pending.tokens
    yield* store.update(() => Effect.succeed(tokens))
    yield* warn(`Logged in as ${(yield* Credentials.describe(tokens.accessToken, "login")).account}.`)
    return yield* warnOfOverride
  }),
)

export const logout: Command = withServices(
  Effect.fnUntraced(function* () {
    const wasThere = yield* TokenStore.use((store) => store.remove)
    yield* print(wasThere ? "The stored login was deleted." : "There was no stored login.")
    yield* warnOfOverride
  }),
)

export const status: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const usage = yield* Effect.result(Account.usage())
    if (Result.isFailure(usage) && !["RequestFailed", "BadReply"].includes(usage.failure.reason._tag))
      return yield* usage.failure
    const token = yield* Credentials.Credentials.use((credentials) => credentials.token)
    const { account, source } = token
    const expiresAt = token.expiresAt === undefined ? undefined : new Date(token.expiresAt).toISOString()
    const problem = Result.isFailure(usage) ? usage.failure.message : undefined
    const use = Result.getOrUndefined(usage)
    if (args.has("json")) return yield* printJson({ account, source, expiresAt, usage: use, problem })
    const buckets = use?.buckets.map(({ name, used, limit }) => [
      name,
      `${used}${limit === undefined ? "" : ` of ${limit}`} requests`,
    ])
    return yield* print(
      table([
        ["account", account],
        ["credentials", source],
        ["token expires", expiresAt ?? "unknown"],
        ...(use?.since === undefined ? [] : [["use since", use.since]]),
        ...(buckets ?? [["use", problem ?? ""]]),
      ]),
    )
  }),
)
