/** Where the browser login is kept. API keys, and the tokens that they are exchanged for, are never stored. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import * as Semaphore from "effect/Semaphore"
import type { AuthError } from "./AuthError.ts"

/** A browser login. */
export interface Tokens {
  readonly accessToken: Redacted.Redacted<string>
  readonly refreshToken: Redacted.Redacted<string>
  /** The origin that issued it, and the only one that gets it. Without one, any base URL does. */
  readonly origin?: string | undefined
}

/** What a {@link TokenStore} does. */
export interface Service {
  /** The stored login, if there is one. */
  readonly read: Effect.Effect<Tokens | undefined, AuthError>
  /**
   * Locks out every other writer, reads the login afresh, and stores what `change` makes of it. If that fails, the login
   * stays as it was.
   */
  readonly update: (
    change: (stored: Tokens | undefined) => Effect.Effect<Tokens, AuthError>,
  ) => Effect.Effect<Tokens, AuthError>
  /** Deletes the login, even a damaged one, and says whether there was one. */
  readonly remove: Effect.Effect<boolean, AuthError>
}

/**
 * The store of the login.
 *
 * ```ts
 * import { TokenStore } from "caretwire"
 *
 * const logOut = TokenStore.TokenStore.use((store) => store.remove)
 * ```
 */
export class TokenStore extends Context.Service<TokenStore, Service>()("caretwire/auth/TokenStore") {}

/** A store that lasts as long as its Layer. */
export const layerMemory = (initial?: Tokens): Layer.Layer<TokenStore> =>
  Layer.sync(TokenStore, () => {
    const lock = Semaphore.makeUnsafe(1)
    let stored = initial
    return {
      read: Effect.sync(() => stored),
      update: (change) => lock.withPermit(Effect.suspend(() => Effect.map(change(stored), (next) => (stored = next)))),
      remove: lock.withPermit(
        Effect.sync(() => {
          const wasThere = stored !== undefined
          stored = undefined
          return wasThere
        }),
      ),
    }
  })
