import { hash } from "node:crypto"
import { inspect } from "node:util"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Redacted } from "effect"
import { TestClock } from "effect/testing"
import { Login } from "../src/index.ts"
import { expiring, jwt, MINUTE, reveal, service, tokens } from "./support.ts"

const PENDING = [404, {}] as const
const DONE = [200, { accessToken: "access", refreshToken: "refresh" }] as const

const begin = Effect.fnUntraced(function* (answer: Parameters<typeof service>[0]) {
  const { requests, layer } = service(answer)
  const pending = yield* Effect.provide(Login.begin(), layer)
  const fiber = yield* Effect.forkChild(pending.tokens, { startImmediately: true })
  const outcome = Effect.andThen(TestClock.adjust(30 * MINUTE), Fiber.join(fiber))
  return { requests, page: new URL(pending.url), fiber, outcome }
})

it.effect("the page holds the challenge of a fresh verifier, and only the poll holds the verifier", () =>
  Effect.gen(function* () {
    const { requests, page, outcome } = yield* begin(() => DONE)
    expect(reveal(yield* outcome)).toEqual(["access", "refresh"])
    const { uuid, verifier } = Object.fromEntries(requests[0].url.searchParams)
    expect(verifier).toMatch(/^[\w-]{128}$/)
    const challenge = hash("sha256", verifier, "base64url")
    expect(Object.fromEntries(page.searchParams)).toEqual({ challenge, uuid, mode: "login", redirectTarget: "cli" })
    expect(requests[0].bearer).toBeUndefined()
    const next = (yield* begin(() => DONE)).page.href
    expect([next.includes(challenge), next.includes(uuid)]).toEqual([false, false])
  }),
)

it.effect("waits grow to ten seconds, after failures too, and the login ends after 150 polls", () =>
  Effect.gen(function* () {
    const { requests, outcome } = yield* begin((_, index) => (index % 3 === 2 ? PENDING : [500, {}]))
    expect((yield* Effect.flip(outcome)).reason._tag).toBe("LoginTimeout")
    const waits = requests.map(({ at }, index) => Math.round(at - (requests[index - 1]?.at ?? 0)))
    expect([waits.length, ...waits.slice(0, 4), Math.max(...waits)]).toEqual([150, 1000, 1200, 1440, 1728, 10_000])
  }),
)

it.effect("three failures in a row end the login with the last status", () =>
  Effect.gen(function* () {
    const { requests, outcome } = yield* begin((_, index) => [[404, 500, 502, 503][index], {}])
    const { reason, message } = yield* Effect.flip(outcome)
    expect([reason._tag, requests.length, message]).toEqual(["RequestFailed", 4, expect.stringContaining("503")])
  }),
)

for (const [when, answer] of [
  ["a wait", PENDING],
  ["a request", Effect.never],
] as const)
  it.effect(`giving up during ${when} sends no further poll`, () =>
    Effect.gen(function* () {
      const { requests, fiber } = yield* begin(() => answer)
      yield* TestClock.adjust(1500)
      yield* Fiber.interrupt(fiber)
      yield* TestClock.adjust(30 * MINUTE)
      expect(requests).toMatchObject([{ isOpen: false }])
    }),
  )

it.effect("an error shows neither the verifier nor the uuid, even where the server repeats them at the cut", () =>
  Effect.gen(function* () {
    const { requests, outcome } = yield* begin(({ url }) => [500, url.search.repeat(100)])
    const error = yield* Effect.flip(outcome)
    const shown = inspect(error, { depth: null, maxStringLength: null }) + JSON.stringify(error) + error.stack
    for (const secret of requests[0].url.searchParams.values()) expect(shown).not.toContain(secret.slice(0, 8))
  }),
)

it.effect("a reply without an access token is an error that does not quote it", () =>
  Effect.gen(function* () {
    const error = yield* Effect.flip((yield* begin(() => [200, { refreshToken: "SECRET" }])).outcome)
    expect([error.reason._tag, inspect(error, { depth: null }).includes("SECRET")]).toEqual(["BadReply", false])
  }),
)

it.effect("a refresh keeps the old refresh token unless a new one comes", () =>
  Effect.gen(function* () {
    const { requests, layer } = service((_, index) => [
      200,
      { accessToken: "new", refreshToken: [undefined, null, "", "next"][index] },
    ])
    const results = yield* Effect.provide(Effect.replicateEffect(Login.refresh(tokens("old", "kept")), 4), layer)
    expect(results.map((result) => reveal(result)?.[1])).toEqual(["kept", "kept", "kept", "next"])
    expect(requests[0]).toMatchObject({ url: { pathname: "/auth/exchange_user_api_key" }, bearer: "kept", body: "{}" })
  }),
)

it.effect("with a client id, a refresh takes the OAuth route and tells an ended login from an empty reply", () =>
  Effect.gen(function* () {
    const { requests, layer } = service((_, index) => [
      200,
      { access_token: index === 0 ? "new" : "", shouldLogout: index === 1 },
    ])
    const refresh = Effect.provide(Login.refresh(tokens("old", "kept"), { clientId: "mine" }), layer)
    expect(reveal(yield* refresh)).toEqual(["new", "kept"])
    expect((yield* Effect.flip(refresh)).reason._tag).toBe("Refused")
    expect((yield* Effect.flip(refresh)).reason._tag).toBe("BadReply")
    expect(requests[0].url.pathname).toBe("/oauth/token")
    expect(JSON.parse(requests[0].body)).toEqual({
      grant_type: "refresh_token",
      client_id: "mine",
      refresh_token: "kept",
    })
  }),
)

it.effect("a token is due five minutes before its expiry, and one that does not say is given an hour", () =>
  Effect.gen(function* () {
    expect(yield* Login.expiryOf(Redacted.make(expiring(20 * MINUTE)))).toBe(15 * MINUTE)
    for (const token of ["opaque", "a.%%%.c", jwt(null), jwt({ exp: "soon" }), jwt({ exp: 1e300 })])
      expect(yield* Login.expiryOf(Redacted.make(token))).toBe(55 * MINUTE)
  }),
)
