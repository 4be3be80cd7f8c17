/**
 * The login as a private file that many processes share. A lock lets one of them refresh it at a time. The file is
 * readable only by its owner, and is not encrypted.
 */
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { AuthError } from "./AuthError.ts"
import * as FileLock from "./shared/FileLock.ts"
import * as PrivateFile from "./shared/PrivateFile.ts"
import { type Service, type Tokens, TokenStore } from "./TokenStore.ts"

const Stored = Schema.fromJsonString(
  Schema.Struct({
    version: Schema.Literal(1),
    accessToken: Schema.NonEmptyString,
    refreshToken: Schema.String,
    origin: Schema.optional(Schema.String),
  }),
)

/** Longer than a refresh can take, so only a holder that is stuck outlasts it. */
const LOCK_WAIT = "90 seconds"

const unavailable = (why: string, cause?: unknown): AuthError =>
  new AuthError({
    reason: { _tag: "StoreUnavailable" },
    message: `The stored login cannot be reached: ${why}`,
    code: "failed_precondition",
    isRetryable: false,
    cause,
  })

const orUnavailable = Effect.mapError((error: PrivateFile.FileError) => unavailable(error.message, error.cause))

const read = Effect.fnUntraced(function* (path: string): Effect.fn.Return<Tokens | undefined, AuthError> {
  const bytes = yield* orUnavailable(PrivateFile.ifPresent(() => readFile(path)))
  if (bytes === undefined) return undefined
  // The decoder's own error is dropped, because it would quote the tokens.
  const stored = Option.getOrUndefined(Schema.decodeOption(Stored)(new TextDecoder().decode(bytes)))
  if (stored !== undefined)
    return {
      accessToken: Redacted.make(stored.accessToken),
      refreshToken: Redacted.make(stored.refreshToken),
      origin: stored.origin,
    }
  return yield* new AuthError({
    reason: { _tag: "StoreDamaged" },
    message: `${path} is damaged, or was written by a newer caretwire. It was left as it is. Run \`caretwire logout\`, then log in again.`,
    code: "data_loss",
    isRetryable: false,
  })
})

const write = (path: string, { accessToken, refreshToken, origin }: Tokens): Effect.Effect<void, AuthError> => {
  const stored = {
    version: 1,
    accessToken: Redacted.value(accessToken),
    refreshToken: Redacted.value(refreshToken),
    origin,
  }
  return orUnavailable(PrivateFile.write(path, `${JSON.stringify(stored)}\n`))
}

/** Settings of {@link layer}. */
export interface Options {
  /** The folder of `login.json`. Default: the user's usual one for settings. */
  readonly directory?: string | undefined
}

/**
 * The store. It touches the disk only when it is used.
 *
 * ```ts
 * import { FileTokenStore, TokenStore } from "caretwire/auth"
 * import { Effect } from "effect"
 *
 * export const isLoggedIn = TokenStore.TokenStore.use((store) => store.read).pipe(
 *   Effect.map((tokens) => tokens !== undefined),
 *   Effect.provide(FileTokenStore.layer({ directory: "/var/lib/my-app" })),
 * )
 * ```
 */
export const layer = ({ directory }: Options = {}): Layer.Layer<TokenStore> => {
  const file = Effect.map(
    directory === undefined ? orUnavailable(PrivateFile.userDirectory("config")) : Effect.succeed(directory),
    (folder) => join(folder, "login.json"),
  )
  const locked = Effect.tap(file, (path) =>
    Effect.timeoutOrElse(orUnavailable(FileLock.hold(path, "wait")), {
      duration: LOCK_WAIT,
      orElse: () => Effect.fail(unavailable(`another process keeps ${path} locked.`)),
    }),
  )
  return Layer.succeed(TokenStore, {
    read: Effect.flatMap(file, read),
    update: Effect.fnUntraced(function* (change: Parameters<Service["update"]>[0]) {
      const path = yield* locked
      const stored = yield* read(path)
      const next = yield* change(stored)
      if (next !== stored) yield* write(path, next)
      return next
    }, Effect.scoped),
    remove: Effect.scoped(Effect.flatMap(locked, (path) => orUnavailable(PrivateFile.remove(path)))),
  })
}
