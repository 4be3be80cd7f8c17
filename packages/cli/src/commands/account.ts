import * as Account from "@caretwire/auth/Account"
import * as Credentials from "@caretwire/auth/Credentials"
import * as Login from "@caretwire/auth/Login"
import { TokenStore } from "@caretwire/auth/TokenStore"
import { Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { offerLink } from "../browser.ts"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { print, printJson, warn } from "../output/print.ts"
import { table } from "../output/table.ts"
import { withServices } from "../services.ts"

const STANDING = `caretwire is unofficial, and has been tested against simulators and published captures only.
Cursor does not document or support this API. Its terms (section 1.5) forbid reverse engineering, and its staff
are reported to have said that unofficial clients break those terms and can get an account banned. Its supported
routes are the Cursor CLI, @cursor/sdk and the Cloud Agents API.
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
    yield* offerLink(args, pending.url)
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

const dollars = (cents: number): string => `$${(cents / 100).toFixed(2)}`
const percent = (figure: number | undefined): string | undefined =>
  figure === undefined ? undefined : `${Number(figure.toFixed(1))}% used`

const usageRows = ({ plan, resetsAt, since, buckets }: Account.Usage): Array<[string, string]> => {
  const rows: Array<[string, string | undefined]> = [
    ["plan", percent(plan?.percentUsed)],
    // Protobuf's JSON leaves out a figure that is zero.
    [
      "included spend",
      plan?.limitCents ? `${dollars(plan.spentCents ?? 0)} of ${dollars(plan.limitCents)}` : undefined,
    ],
    ["Cursor's models", percent(plan?.autoPercentUsed)],
    ["other models", percent(plan?.apiPercentUsed)],
    ["resets", resetsAt],
    ["use since", since],
    ...buckets.map(({ name, used, limit }): [string, string] => [
      name,
      `${used}${limit === undefined ? "" : ` of ${limit}`} requests`,
    ]),
  ]
  return rows.flatMap(([label, value]) => (value === undefined ? [] : [[label, value]]))
}

export const status: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const usage = yield* Effect.result(Account.usage())
    if (Result.isFailure(usage) && !["RequestFailed", "BadReply"].includes(usage.failure.reason._tag))
      return yield* usage.failure
    const token = yield* Credentials.Credentials.use((credentials) => credentials.token)
    const { account, source } = token
    const { teamId } = (yield* Transport).endpoint
    const expiresAt = token.expiresAt === undefined ? undefined : new Date(token.expiresAt).toISOString()
    const problem = Result.isFailure(usage) ? usage.failure.message : undefined
    const use = Result.getOrUndefined(usage)
    if (args.has("json")) return yield* printJson({ account, source, teamId, expiresAt, usage: use, problem })
    return yield* print(
      table([
        ["account", account],
        ...(teamId === undefined ? [] : [["team", teamId]]),
        ["credentials", source],
        ["token expires", expiresAt ?? "unknown"],
        ...(use === undefined ? [["use", problem ?? ""]] : usageRows(use)),
      ]),
    )
  }),
)
