/** Opens the pool for a URL. Where `sslmode` leaves a choice, the first connection settles it for all that follow. */
import * as PgClient from "@effect/sql-pg/PgClient"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Reactivity } from "effect/reactivity/Reactivity"
import * as Redacted from "effect/Redacted"
import * as Scope from "effect/Scope"
import { type Database, makeDatabase, MAX_STATEMENTS } from "./Database.ts"
import { type Failure, fromSql, passwordsOf } from "./failures.ts"
import { resolveParameters } from "./parameters.ts"
import { type Ssl, sslChoices } from "./tls.ts"

export const connect = Effect.fnUntraced(function* (
  given: string,
): Effect.fn.Return<Database, Failure, Scope.Scope | Reactivity> {
  const { url, parameters } = yield* resolveParameters(given.trim())
  const passwords = passwordsOf(given.trim(), parameters.password)
  const open = (ssl: Ssl): Effect.Effect<Database, Failure, Scope.Scope | Reactivity> =>
    PgClient.make({ url: Redacted.make(url), ssl, maxConnections: MAX_STATEMENTS + 2, keepAlive: "30 seconds" }).pipe(
      Effect.withTracerEnabled(false),
      // Making the pool only reads the URL, so a second try cannot go better.
      Effect.mapError((error) => ({ ...fromSql(error, passwords), isRetryable: false })),
      Effect.map((client) => makeDatabase(client, passwords)),
    )

  const [first, second] = yield* sslChoices(parameters)
  if (second === undefined) return yield* open(first)
  const trial = yield* Scope.fork(yield* Effect.scope)
  const database = yield* Scope.provide(open(first), trial)
  const failure = yield* Effect.match(database.run(database.sql`SELECT 1`), {
    onSuccess: () => undefined,
    onFailure: (error) => error,
  })
  if (failure === undefined) return database
  // A server that is merely down or slow must not turn the whole pool to clear text.
  if (failure.refusal === undefined) return yield* Effect.fail(failure)
  yield* Scope.close(trial, Exit.void)
  if (second === false && failure.refusal !== "no-tls")
    yield* Effect.logWarning(`Trying without TLS, as sslmode=prefer allows. ${failure.why}`)
  return yield* open(second)
})
