/** From the flags to the library's Layers. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { parseEffort } from "@caretwire/agent/Catalog"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import type * as Turn from "@caretwire/agent/Turn"
import type { TokenStore } from "@caretwire/auth/TokenStore"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { Command, Invocation } from "./Command.ts"
import { type Failure, misuse } from "./failures.ts"
import { readText } from "./files.ts"
import { warn } from "./output/print.ts"

export const modelOf = (
  args: Invocation,
): Pick<Turn.Settings, "model" | "effort" | "fast" | "maxMode" | "context"> => ({
  model: args.text("model") ?? process.env["CURSOR_MODEL"]?.trim(),
  effort: parseEffort(args.choice("effort")),
  fast: args.has("fast") || undefined,
  maxMode: args.has("max-mode") || undefined,
  context: args.text("context"),
})

export const settingsOf = (args: Invocation): Turn.Settings => ({
  ...modelOf(args),
  system: args.text("system"),
  retries: args.number("retries"),
  deadlines: { turn: args.number("timeout"), idle: args.number("idle-timeout") },
  approve: args.has("allow-web") ? () => Effect.succeed(true) : undefined,
})

export const compactionOf = (args: Invocation, isDefault: boolean): Effect.Effect<boolean, AgentError> =>
  args.has("compact") && args.has("no-compact")
    ? Effect.fail(misuse("--compact cannot go with --no-compact."))
    : Effect.succeed(args.has("compact") || (isDefault && !args.has("no-compact")))

export const databaseUrlOf = (args: Invocation): string | undefined =>
  args.text("database-url") ?? process.env["CARETWIRE_DATABASE_URL"]?.trim()

const postgres = (url: string): Effect.Effect<NodeAgent.Options["stores"]> =>
  Effect.promise(async () => (await import("@caretwire/postgres/PostgresStores")).layer({ url }))

/** The simulator is reached without a proxy, and never sees a real token. */
const simulated = Effect.fnUntraced(function* (
  file: string | undefined,
): Effect.fn.Return<NodeAgent.Options, AgentError, Scope.Scope> {
  const { make } = yield* Effect.promise(() => import("@caretwire/simulator/LoopbackServer"))
  const { readScenario } = yield* Effect.promise(() => import("./scenarioFile.ts"))
  const scenario = file === undefined ? {} : yield* readScenario(file)
  const { url } = yield* Effect.mapError(make(scenario), (error) => misuse(error.message, error))
  yield* warn("Using the embedded simulator: no model and no account are behind this.")
  const accessToken = scenario.auth?.accessTokens?.[0] ?? "simulated"
  return { baseUrl: url, runUrl: url, accessToken, proxy: false, modelCache: false }
})

const optionsOf = Effect.fnUntraced(function* (
  args: Invocation,
): Effect.fn.Return<NodeAgent.Options, AgentError, Scope.Scope> {
  if (args.has("sim") && (args.has("base-url") || args.has("run-url")))
    return yield* misuse("--sim cannot go with --base-url or --run-url.")
  if (args.has("scenario") && !args.has("sim")) return yield* misuse("--scenario needs --sim.")
  const caFile = args.text("ca")
  const ca = caFile === undefined ? undefined : yield* readText(caFile)
  if (ca?.includes("-----BEGIN") === false) return yield* misuse(`${caFile} holds no certificate in PEM form.`)
  const databaseUrl = databaseUrlOf(args)
  return {
    baseUrl: args.text("base-url"),
    runUrl: args.text("run-url"),
    httpVersion: args.choice("http-version"),
    teamId: args.number("team-id"),
    ca,
    stores: databaseUrl ? yield* postgres(databaseUrl) : undefined,
    defaults: settingsOf(args),
    ...(args.has("sim") && (yield* simulated(args.text("scenario")))),
  }
})

export type Services = NodeAgent.Services | TokenStore | Scope.Scope

/** A command that uses the services. */
export const withServices =
  (body: (args: Invocation, options: NodeAgent.Options) => Effect.Effect<number | void, Failure, Services>): Command =>
  (args) =>
    Effect.gen(function* () {
      const options = yield* optionsOf(args)
      return yield* Effect.provideContext(body(args, options), yield* Layer.build(NodeAgent.layer(options)))
    })
