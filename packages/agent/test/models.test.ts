import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { create, toBinary } from "@bufbuild/protobuf"
import { AuthError, Credentials } from "@caretwire/auth"
import { GetUsableModelsResponseSchema as Response } from "@caretwire/protocol/AgentV1"
import * as Route from "@caretwire/protocol/shared/Route"
import { Transport, TransportError } from "@caretwire/transport"
import { afterEach, beforeEach, expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted } from "effect"
import { TestClock } from "effect/testing"
import * as Catalog from "../src/Catalog.ts"
import * as Models from "../src/Models.ts"
import { available, sage } from "./support/models.ts"

const listing = (...models: Array<string | object>) =>
  Effect.succeed(
    toBinary(
      Response,
      create(Response, { models: models.map((model) => (typeof model === "string" ? { modelId: model } : model)) }),
    ),
  )

const status = (code: number) =>
  Effect.fail(
    new TransportError.TransportError({
      reason: { _tag: "Status", status: code, body: "" },
      message: `HTTP ${code}`,
      code: code === 401 ? "unauthenticated" : "unavailable",
      isRetryable: code !== 401,
    }),
  )

let folder = ""
beforeEach(() => void (folder = fs.mkdtempSync(join(tmpdir(), "caretwire-"))))
afterEach(() => fs.rmSync(folder, { recursive: true }))
const cacheFile = () => join(folder, fs.readdirSync(folder).join())

/** A new process, whose service gives these answers in turn. */
const start = (
  answers: Array<unknown>,
  {
    baseUrl = "http://127.0.0.1",
    teamId,
    credentials = Credentials.layerToken("SECRET"),
    families = status(404),
    directory = folder,
  } = {},
) => {
  const unary = ({ path }) =>
    path === Route.availableModels ? families : (answers.shift() ?? Effect.die("Nothing more should have been asked."))
  const services = Layer.merge(
    Layer.succeed(Transport.Transport, { endpoint: { baseUrl, teamId }, unary }),
    credentials,
  )
  return Effect.provide(Models.Models, Layer.provide(Models.layer({ cacheDirectory: directory }), services))
}
const list = (...args: Parameters<typeof start>) =>
  Effect.flatMap(start(...args), (models) => models.list({ refresh: true }))
const brief = ({ source, models }: Catalog.Catalog) => [source, ...models.map(({ id }) => id)].join(" ")

const token = (value: string) => Effect.succeed({ value: Redacted.make(value), account: "me", source: "login" })

it.effect("a live list holds exactly the service's ids and flags, and guesses no context size", () =>
  Effect.gen(function* () {
    const odd = { modelId: "Odd/Id [1m]", displayName: "Odd 1M", maxMode: true, thinkingDetails: {} }
    const catalog = yield* list([listing(odd, "", { modelId: "b", aliases: ["bee"] })])
    expect(catalog).toEqual({
      source: "live",
      fetchedAt: 0,
      caveat: expect.stringContaining("AvailableModels failed"),
      models: [
        { id: "Odd/Id [1m]", name: "Odd 1M", family: "Odd/Id [1m]", isFast: false, isThinking: true, isMaxMode: true },
        { id: "b", name: "bee", family: "b", isFast: false, isThinking: false, isMaxMode: false },
      ],
    })
  }),
)

const families = Effect.succeed(available(sage))
const sageHigh = {
  id: "sage-high",
  family: "sage",
  effort: "high",
  isMaxMode: false,
  contextLimit: 300_000,
  maxModeContextLimit: 1_000_000,
  supportsImages: true,
  supportsMaxMode: true,
  variants: [{ parameters: { context: "300k" } }, { parameters: { context: "1m" } }],
}

it.effect("the families add their details to the ids that the account has, and the cache keeps them", () =>
  Effect.gen(function* () {
    const live = yield* list([listing("sage-high", "other")], { families })
    expect(live).toMatchObject({ caveat: undefined, models: [sageHigh, { id: "other" }] })
    expect(live.models[1].contextLimit).toBeUndefined()
    expect((yield* (yield* start([])).list()).models).toEqual(live.models)
  }),
)

it.effect("when only the families answer, their variants are the list", () =>
  Effect.gen(function* () {
    const catalog = yield* list([status(503)], { families })
    expect(brief(catalog)).toBe("live sage-high sage-low sage-low-fast")
    expect(catalog).toMatchObject({ problem: undefined, caveat: expect.stringMatching(/may lack.*503/) })
  }),
)

it.effect("when only the ids answer, the details of the last list are kept", () =>
  Effect.gen(function* () {
    yield* list([listing("sage-high")], { families })
    expect(yield* list([listing("sage-high", "new")])).toMatchObject({
      source: "live",
      models: [sageHigh, { id: "new" }],
    })
  }),
)

it.effect("a cache file of version 1 opens whole", () =>
  Effect.gen(function* () {
    const directory = fileURLToPath(new URL("fixtures/model-cache-1", import.meta.url))
    const catalog = yield* (yield* start([], { directory })).known("me")
    expect(catalog).toEqual({
      source: "cache",
      fetchedAt: 1_790_000_000_000,
      models: [
        { id: "x-low", name: "X Low", family: "x", effort: "low", isFast: false, isThinking: true, isMaxMode: false },
        { id: "x-high", name: "X", family: "x", effort: "high", isFast: false, isThinking: false, isMaxMode: true },
      ],
    })
  }),
)

it.effect("a cache file of version 2 opens whole", () =>
  Effect.gen(function* () {
    const directory = fileURLToPath(new URL("fixtures/model-cache-2", import.meta.url))
    const flags = { isFast: false, isThinking: false, isMaxMode: false, contextLimit: 200_000, supportsImages: true }
    const variants = [{ family: "x", parameters: { effort: "low" }, isMaxMode: false, isDefault: false }]
    expect(yield* (yield* start([], { directory })).known("me")).toEqual({
      source: "cache",
      fetchedAt: 1_798_590_373_786,
      models: [{ id: "x-low", name: "X Low", family: "x", effort: "low", ...flags, variants }],
    })
  }),
)

it.effect("the cache serves for an hour, across processes, unless a refresh is asked for", () =>
  Effect.gen(function* () {
    yield* list([listing("a")])
    const models = yield* start([listing("b"), listing("c")])
    yield* TestClock.adjust("59 minutes")
    expect(brief(yield* models.list())).toBe("cache a")
    yield* TestClock.adjust("1 minute")
    expect(brief(yield* models.list())).toBe("live b")
    expect(brief(yield* models.list({ refresh: true }))).toBe("live c")
  }),
)

const faults = { fails: status(503), "is empty": listing(), "is no list": Effect.succeed(Uint8Array.of(10, 99)) }
for (const [what, fault] of Object.entries(faults))
  it.effect(`when discovery ${what}, the cache or else the bundled list stands in and says why`, () =>
    Effect.gen(function* () {
      expect(yield* list([fault])).toEqual({ ...Catalog.bundled, problem: expect.stringMatching(/503|list/) })
      yield* Effect.andThen(list([listing("a")]), TestClock.adjust("30 days"))
      expect(yield* list([fault])).toMatchObject({
        source: "cache",
        fetchedAt: 0,
        problem: expect.any(String),
        models: [{ id: "a" }],
      })
    }),
  )

it.effect("a refused token is renewed once, and a second refusal is not hidden by the cache", () =>
  Effect.gen(function* () {
    const credentials = Layer.succeed(Credentials.Credentials, {
      token: token("old"),
      renew: () => token("new"),
      offlineId: Effect.undefined,
    })
    expect(brief(yield* list([status(401), listing("a")], { credentials }))).toBe("live a")
    expect((yield* Effect.flip(list([status(401), status(401)], { credentials }))).reason._tag).toBe("Unauthenticated")
    expect((yield* Effect.flip(list([], { credentials: Credentials.layerToken("") }))).reason._tag).toBe(
      "Unauthenticated",
    )
  }),
)

it.effect("the cache stands in when the network fails during a renewal", () =>
  Effect.gen(function* () {
    const offline = new AuthError.AuthError({
      reason: { _tag: "RequestFailed" },
      message: "offline",
      code: "unavailable",
      isRetryable: true,
    })
    const tokens = [token("first"), Effect.fail(offline)]
    const credentials = Layer.succeed(Credentials.Credentials, {
      token: Effect.suspend(() => tokens.shift()),
      offlineId: Effect.undefined,
    })
    const models = yield* start([listing("a")], { credentials })
    expect(yield* Effect.andThen(models.list(), models.list())).toMatchObject({ source: "cache", problem: "offline" })
  }),
)

it.effect("another account, base URL or team has a cache of its own", () =>
  Effect.gen(function* () {
    yield* list([listing("a")])
    for (const other of [
      { baseUrl: "http://127.0.0.1:1" },
      { teamId: "7" },
      { credentials: Credentials.layerToken("other") },
    ])
      expect((yield* list([status(503)], other)).source).toBe("bundled")
  }),
)

it.effect("the cache file is private and holds no token", () =>
  Effect.gen(function* () {
    yield* list([listing("a")])
    expect(cacheFile() + fs.readFileSync(cacheFile(), "utf8")).not.toContain("SECRET")
    if (process.platform !== "win32") expect(fs.statSync(cacheFile()).mode & 0o777).toBe(0o600)
  }),
)

it.effect("a bad entry of the cache is dropped and the good ones kept, and a broken file is passed over", () =>
  Effect.gen(function* () {
    yield* list([listing("a", "b")])
    fs.writeFileSync(cacheFile(), fs.readFileSync(cacheFile(), "utf8").replace('"id":"a"', '"id":7'))
    expect(brief(yield* list([status(503)]))).toBe("cache b")
    fs.writeFileSync(cacheFile(), "{")
    expect((yield* list([status(503)])).source).toBe("bundled")
  }),
)

it.effect("a cache that cannot be replaced fails no call and leaves no temporary file", () =>
  Effect.gen(function* () {
    yield* list([listing("a")])
    const path = cacheFile()
    fs.rmSync(path)
    fs.mkdirSync(join(path, "in-the-way"), { recursive: true })
    expect([brief(yield* list([listing("b")])), cacheFile()]).toEqual(["live b", path])
  }),
)
