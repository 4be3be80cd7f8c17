import { inspect } from "node:util"
import * as Route from "@caretwire/protocol/shared/Route"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Context, Effect, Fiber, Layer, Redacted } from "effect"
import { TestClock } from "effect/testing"
import { Account, Credentials, TokenStore } from "../src/index.ts"
import { type Answer, expiring, MINUTE, type Request, reveal, service, tokens } from "./support.ts"

const issue =
  (lifeMs = 60 * MINUTE) =>
  ({ at }: Request, index: number): Answer => [
    200,
    { accessToken: expiring(at + lifeMs) + index, refreshToken: `refresh-${index + 2}` },
  ]

const setUp = Effect.fnUntraced(function* (
  layer,
  answer: Parameters<typeof service>[0] = issue(),
  stored?: TokenStore.Tokens,
) {
  const { requests, layer: transport } = service(answer)
  const context = yield* Layer.build(Layer.provideMerge(layer, Layer.merge(transport, TokenStore.layerMemory(stored))))
  const credentials = Context.get(context, Credentials.Credentials)
  return {
    ...credentials,
    requests,
    value: Effect.map(credentials.token, ({ value }) => Redacted.value(value)),
    stored: Effect.map(Context.get(context, TokenStore.TokenStore).read, reveal),
    origin: Effect.map(Context.get(context, TokenStore.TokenStore).read, (login) => login?.origin),
    usage: Effect.provide(Account.usage(), context),
  }
})

const EXPIRED = tokens(expiring(-1000))

it.effect("a fixed token is trimmed, tells its account and expiry, and cannot be renewed", () =>
  Effect.gen(function* () {
    const { token, value, renew } = yield* setUp(Credentials.layerToken(` ${expiring(5000)}\r\n`))
    expect(yield* value).toBe(expiring(5000))
    expect(yield* token).toMatchObject({ account: "auth0|user", expiresAt: 5000, source: "token" })
    expect(inspect(yield* token) + JSON.stringify(yield* token)).not.toContain("signature")
    expect((yield* Effect.flip(renew(yield* token))).reason._tag).toBe("Refused")
  }),
)

it.effect("a blank token, a blank key and an empty store are no credentials, and nothing is sent", () =>
  Effect.gen(function* () {
    for (const layer of [Credentials.layerToken(" "), Credentials.layerApiKey("\n"), Credentials.layerLogin()]) {
      const { token, requests } = yield* setUp(layer)
      expect([(yield* Effect.flip(token)).reason._tag, requests]).toEqual(["NoCredentials", []])
    }
  }),
)

it.effect("a login is neither sent to another origin nor refreshed there, and keeps its origin when it is", () =>
  Effect.gen(function* () {
    const foreign = yield* setUp(Credentials.layerLogin(), issue(), { ...EXPIRED, origin: "https://example.test" })
    expect([(yield* Effect.flip(foreign.token)).message, foreign.requests]).toEqual([
      expect.stringMatching(/is for https:\/\/example.test/),
      [],
    ])
    const local = yield* setUp(Credentials.layerLogin(), issue(), { ...EXPIRED, origin: "http://localhost:9" })
    yield* local.token
    expect([local.requests.length, yield* local.origin]).toEqual([1, "http://localhost:9"])
  }),
)

it.effect("an exchange that is refused for the client's version is no verdict on the key", () =>
  Effect.gen(function* () {
    const body = { code: "permission_denied", details: [{ debug: { error: "ERROR_OUTDATED_CLIENT" } }] }
    const { token } = yield* setUp(Credentials.layerApiKey("key"), () => [403, body])
    expect((yield* Effect.flip(token)).reason._tag).toBe("RequestFailed")
  }),
)

it.effect("the environment gives a token before a key, and a key before the login", () =>
  Effect.gen(function* () {
    const sourceWith = (environment: Record<string, string>) =>
      setUp(Credentials.layerConfig(), issue(), tokens("stored")).pipe(
        Effect.flatMap(({ token }) => Effect.map(token, ({ source }) => source)),
        Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(environment)),
      )
    expect(yield* sourceWith({ CURSOR_ACCESS_TOKEN: "t", CURSOR_API_KEY: "k" })).toBe("token")
    expect(yield* sourceWith({ CURSOR_ACCESS_TOKEN: " ", CURSOR_API_KEY: "k" })).toBe("api-key")
    expect(yield* sourceWith({})).toBe("login")
  }),
)

it.effect("the key itself is exchanged again five minutes before each expiry, and nothing is stored", () =>
  Effect.gen(function* () {
    const { token, requests, stored } = yield* setUp(Credentials.layerApiKey("crsr_key"))
    for (let minute = 0; minute < 120; minute++) yield* Effect.andThen(token, TestClock.adjust(MINUTE))
    expect(requests.map(({ at, bearer }) => `${at / MINUTE} ${bearer}`)).toEqual([
      "0 crsr_key",
      "55 crsr_key",
      "110 crsr_key",
    ])
    expect(yield* stored).toBeUndefined()
  }),
)

it.effect(
  "a token that tells nothing is renewed every 55 minutes under one account, even if it comes back the same",
  () =>
    Effect.gen(function* () {
      const { token, requests } = yield* setUp(Credentials.layerApiKey("key"), (_, index) => [
        200,
        { accessToken: `opaque-${index >> 1}` },
      ])
      const accounts = yield* Effect.replicateEffect(Effect.tap(token, TestClock.adjust(MINUTE)), 120)
      expect([requests.length, new Set(accounts.map(({ account }) => account)).size]).toEqual([3, 1])
    }),
)

for (const [what, lifeMs] of [
  ["short-lived tokens", MINUTE],
  ["a clock that is hours ahead", -180 * MINUTE],
] as const)
  it.effect(`${what} cannot cause a renewal for every call`, () =>
    Effect.gen(function* () {
      const { token, requests } = yield* setUp(Credentials.layerApiKey("key"), issue(lifeMs))
      yield* Effect.replicateEffect(Effect.andThen(token, TestClock.adjust(1000)), 40)
      expect(requests.map(({ at }) => at)).toEqual([0, 30_000])
    }),
  )

for (const [kind, layer] of [
  ["a key", Credentials.layerApiKey("key")],
  ["a login", Credentials.layerLogin()],
] as const)
  it.effect(`with ${kind}, fifty callers share one renewal, and a refused token is replaced once`, () =>
    Effect.gen(function* () {
      const slow = (request, index) => Effect.delay(Effect.succeed(issue()(request, index)), 1000)
      const { token, renew, requests } = yield* setUp(layer, slow, EXPIRED)
      const fifty = (effect) =>
        Effect.flatMap(Effect.forkChild(Effect.replicateEffect(effect, 50, { concurrency: 25 })), (fiber) =>
          Effect.andThen(TestClock.adjust(MINUTE), Fiber.join(fiber)),
        )
      const [first] = yield* fifty(token)
      const renewed = new Set((yield* fifty(renew(first))).map(({ value }) => Redacted.value(value)))
      expect([requests.length, renewed.size, renewed.has(Redacted.value(first.value))]).toEqual([2, 1, false])
    }),
  )

it.effect("each refresh of a login stores and then uses the next refresh token", () =>
  Effect.gen(function* () {
    const { value, requests, stored } = yield* setUp(Credentials.layerLogin(), issue(), EXPIRED)
    yield* Effect.andThen(value, TestClock.adjust(60 * MINUTE))
    expect([yield* value, "refresh-3"]).toEqual(yield* stored)
    expect(requests.map(({ bearer, url }) => `${url.pathname} ${bearer}`)).toEqual([
      "/auth/exchange_user_api_key refresh-1",
      "/auth/exchange_user_api_key refresh-2",
    ])
  }),
)

it.effect("a refresh is stored although its caller has given up", () =>
  Effect.gen(function* () {
    const slow = (request, index) => Effect.delay(Effect.succeed(issue()(request, index)), 1000)
    const { token, stored } = yield* setUp(Credentials.layerLogin(), slow, EXPIRED)
    yield* Effect.forkChild(Effect.timeout(token, 500))
    yield* TestClock.adjust(2000)
    expect((yield* stored)?.[1]).toBe("refresh-2")
  }),
)

const failures: Array<[Answer, string]> = [
  [[401, { message: "Invalid User API Key refresh-1" }], "Refused"],
  [[404, "<html>No route for refresh-1</html>"], "Refused"],
  [[429, {}], "RequestFailed"],
  [[503, "refresh-1"], "RequestFailed"],
  [[200, { accessToken: "", refreshToken: "refresh-1" }], "BadReply"],
]
for (const [answer, reason] of failures)
  it.effect(`a refresh answered with ${answer[0]} is ${reason}, keeps the login and shows no token`, () =>
    Effect.gen(function* () {
      const { token, stored } = yield* setUp(Credentials.layerLogin(), () => answer, EXPIRED)
      const error = yield* Effect.flip(token)
      expect([error.reason._tag, error.message.includes("caretwire login")]).toEqual([reason, reason === "Refused"])
      expect(inspect(error, { depth: null }) + JSON.stringify(error)).not.toContain("refresh-1")
      expect(yield* stored).toEqual(reveal(EXPIRED))
    }),
  )

it.effect("while renewal fails, a token serves until it expires, with a new try every 30 seconds", () =>
  Effect.gen(function* () {
    const { token, requests } = yield* setUp(Credentials.layerLogin(), () => [503, {}], tokens(expiring(70_000)))
    yield* Effect.replicateEffect(Effect.andThen(token, TestClock.adjust(1000)), 70)
    expect(requests.map(({ at }) => at)).toEqual([0, 30_000, 60_000])
    expect((yield* Effect.flip(token)).reason._tag).toBe("RequestFailed")
  }),
)

it.effect("the account's use is read after one renewal, with and without limits", () =>
  Effect.gen(function* () {
    const body = {
      a: { numRequests: 3, maxRequestUsage: 500 },
      b: { numRequests: 0, maxRequestUsage: null },
      c: null,
      startOfMonth: "May",
    }
    const answer = ({ url, bearer }) => {
      if (url.pathname === Route.exchangeKey) return [200, { accessToken: "new" }]
      if (bearer === "old") return [401, {}]
      return url.pathname === Route.usage ? [200, body] : [404, {}]
    }
    const { usage, requests } = yield* setUp(Credentials.layerLogin(), answer, tokens("old"))
    expect(yield* usage).toEqual({
      since: "May",
      buckets: [
        { name: "a", used: 3, limit: 500 },
        { name: "b", used: 0, limit: undefined },
      ],
    })
    expect(requests.map(({ bearer }) => bearer)).toEqual(["old", "old", "refresh-1", "new", "new"])
  }),
)

it.effect("the plan's use and its reset date are read even when the request counts fail", () =>
  Effect.gen(function* () {
    const planUsage = { limit: 2000, includedSpend: "2500", totalPercentUsed: 125, apiPercentUsed: "NaN" }
    const usageOf = (period) =>
      setUp(Credentials.layerToken("t"), ({ url }) => (url.pathname === Route.planUsage ? period : [500, {}])).pipe(
        Effect.flatMap(({ usage }) => usage),
      )
    expect(yield* usageOf([200, { billingCycleEnd: "1798761600000", planUsage }])).toEqual({
      buckets: [],
      resetsAt: "2027-01-01T00:00:00.000Z",
      plan: { limitCents: 2000, spentCents: 2500, percentUsed: 125 },
    })
    expect(yield* usageOf([200, { billingCycleEnd: "1e99" }])).toEqual({ buckets: [] })
    expect((yield* Effect.flip(usageOf([200, []]))).reason._tag).toBe("RequestFailed")
  }),
)
