/** OAuth logins: one private file for each server's address, so that a slow renewal holds up no other server. */
import { hash } from "node:crypto"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

const VERSION = 1

const Login = Schema.Struct({
  accessToken: Schema.String,
  refreshToken: Schema.optional(Schema.String),
  /** In milliseconds since 1970. */
  expiresAt: Schema.optional(Schema.Finite),
  clientId: Schema.String,
  /** Only that of a client that caretwire registered. A config file's is not copied. */
  clientSecret: Schema.optional(Schema.String),
  /** Fixed at the login, so that the MCP server cannot later name another place for the refresh token. */
  tokenEndpoint: Schema.String,
  authMethods: Schema.Array(Schema.String),
  resource: Schema.optional(Schema.String),
})
export type Login = typeof Login.Type

const readVersion = Schema.decodeOption(Schema.fromJsonString(Schema.Struct({ version: Schema.Int })))
const readLogin = Schema.decodeOption(
  Schema.fromJsonString(Schema.Struct({ version: Schema.Literal(VERSION), login: Login })),
)

const pathOf = (url: URL): Effect.Effect<string, Error> =>
  Effect.map(PrivateFile.userDirectory("data"), (folder) =>
    join(folder, "mcp-logins", `${hash("sha256", url.origin + url.pathname + url.search)}.json`),
  )

const textAt = Effect.fnUntraced(function* (path: string): Effect.fn.Return<string | undefined, Error> {
  const text = yield* PrivateFile.ifPresent(() => readFile(path, "utf8"))
  return Option.exists(readVersion(text ?? ""), ({ version }) => version > VERSION)
    ? yield* Effect.fail(new Error(`${path} was written by a newer caretwire. Upgrade this one.`))
    : text
})

/** A damaged file counts as no login, since a new login is its only cure. */
export const read = (url: URL): Effect.Effect<Login | undefined, Error> =>
  Effect.map(Effect.flatMap(pathOf(url), textAt), (text) => Option.getOrUndefined(readLogin(text ?? ""))?.login)

/** Processes take turns, because a refresh token may work only once. `undefined` deletes the login. */
export const update = (
  url: URL,
  change: (login: Login | undefined) => Effect.Effect<Login | undefined, Error>,
): Effect.Effect<Login | undefined, Error> =>
  Effect.gen(function* () {
    const path = yield* pathOf(url)
    yield* FileLock.hold(path, "wait")
    const before = yield* read(url)
    const login = yield* change(before)
    if (login === undefined) yield* PrivateFile.remove(path)
    else if (login !== before) yield* PrivateFile.write(path, `${JSON.stringify({ version: VERSION, login })}\n`)
    return login
  }).pipe(Effect.scoped)
