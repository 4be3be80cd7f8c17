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
import { orMissing } from "./internal/systemErrors.ts"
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

const readText = (path: string): Promise<string | undefined> =>
  orMissing(readFile(path).then((bytes) => new TextDecoder().decode(bytes)))

const load = (path: string): Effect.Effect<string | undefined, AuthError> =>
  orUnavailable(PrivateFile.attempt(() => readText(path)))

const parse = Effect.fnUntraced(function* (
  path: string,
  text: string | undefined,
): Effect.fn.Return<Tokens | undefined, AuthError> {
  if (text === undefined) return undefined
  // The decoder's own error is dropped, because it would quote the tokens.
  const stored = Option.getOrUndefined(Schema.decodeOption(Stored)(text))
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

/**
 * Guarded by the text that was read and not by the lock. A holder that has lost its lock may have the only copy of the
 * next refresh token, so it may still store that if nobody has logged in or out since.
 */
const write = (
  path: string,
  before: string | undefined,
  { accessToken, refreshToken, origin }: Tokens,
): Effect.Effect<void, AuthError> => {
  const stored = {
    version: 1,
    accessToken: Redacted.value(accessToken),
    refreshToken: Redacted.value(refreshToken),
    origin,
  }
  const confirm = async (): Promise<void> => {
    if ((await readText(path)) !== before) throw new Error("another process has changed it meanwhile. Try again.")
  }
  return orUnavailable(PrivateFile.attempt(() => PrivateFile.replace(path, `${JSON.stringify(stored)}\n`, confirm)))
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
 * import { FileTokenStore, TokenStore } from "caretwire"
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
    read: Effect.flatMap(file, (path) => Effect.flatMap(load(path), (text) => parse(path, text))),
    update: Effect.fnUntraced(function* (change: Parameters<Service["update"]>[0]) {
      const path = yield* locked
      const text = yield* load(path)
      const stored = yield* parse(path, text)
      const next = yield* change(stored)
      if (next !== stored) yield* write(path, text, next)
      return next
    }, Effect.scoped),
    remove: Effect.scoped(Effect.flatMap(locked, (path) => orUnavailable(PrivateFile.remove(path)))),
  })
}
