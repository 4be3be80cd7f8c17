import * as NodeGateway from "@caretwire/gateway/NodeGateway"
import type { RequestLog } from "@caretwire/gateway/RequestLog"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { cleanLine } from "../output/clean.ts"
import { print } from "../output/print.ts"
import { withServices } from "../services.ts"

const DRAIN_MS = 10_000
const MAX_FIELD = 200
const MAX_UNREAD_BYTES = 2 ** 20
const LAST_LINES_MS = 1000

const toLine = (request: RequestLog, newWarnings: ReadonlyArray<string>): string => {
  const { method, path, status, durationMs, model, promptTokens, outputTokens, error } = request
  const facts = Object.entries({ model, prompt_tokens: promptTokens, output_tokens: outputTokens, error })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${value}`)
  const warnings = newWarnings.map((text) => `warning: ${text}`)
  const fields = [new Date().toISOString(), method, path, String(status), `${durationMs}ms`, ...facts, ...warnings]
  return fields.map((field) => cleanLine(field.slice(0, MAX_FIELD))).join(" ")
}

/** A host sends the same settings with every request, so a warning that the last step had is left out. */
const makeLog = (): ((request: RequestLog) => Effect.Effect<void>) => {
  let shown = new Set<string>()
  return (request) => {
    const line = toLine(request, request.warnings?.filter((text) => !shown.has(text)) ?? [])
    if (request.warnings !== undefined) shown = new Set(request.warnings)
    // A log that nobody reads must neither hold up a request nor fill the memory.
    return Effect.sync(
      () => void (process.stderr.writableLength < MAX_UNREAD_BYTES && process.stderr.write(`${line}\n`)),
    )
  }
}

/** Unread lines would keep the process alive. The exit code is set once all else has closed. */
const leaveUnreadLines = Effect.sync(() => {
  setInterval(() => process.exitCode === undefined || process.exit(), LAST_LINES_MS).unref()
})

export const serve: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const aliases = args.texts("model-alias").map((pair) => pair.split("=").map((side) => side.trim()))
    if (aliases.some((sides) => sides.length !== 2)) {
      return yield* misuse("--model-alias takes NAME=ID, such as 'claude-*=composer-2.5'.")
    }
    yield* Effect.addFinalizer(() => leaveUnreadLines)
    const given = args.text("api-key")
    const { url, apiKey } = yield* NodeGateway.make({
      port: args.number("port"),
      apiKey: given === undefined ? undefined : Redacted.make(given),
      modelAliases: Object.fromEntries(aliases),
      drainTimeout: args.number("drain-timeout") ?? DRAIN_MS,
      onRequest: makeLog(),
    })
    yield* print(`OPENAI_BASE_URL=${url}${given === undefined ? `\nOPENAI_API_KEY=${Redacted.value(apiKey)}` : ""}`)
    return yield* Effect.never
  }),
)
