import * as Recording from "@caretwire/harness/Recording"
import * as LoopbackServer from "@caretwire/simulator/LoopbackServer"
import type { Scenario } from "@caretwire/simulator/Scenario"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { type Failure, misuse } from "../failures.ts"
import { MAX_DOCUMENT_MIB, readText } from "../files.ts"
import { print, printJson, warn } from "../output/print.ts"
import { readScenario } from "../scenarioFile.ts"

const load = Effect.fnUntraced(function* (scenario?: string, recording?: string): Effect.fn.Return<Scenario, Failure> {
  if (scenario !== undefined && recording !== undefined)
    return yield* misuse("Give --scenario or --recording, not both.")
  if (scenario !== undefined) return yield* readScenario(scenario)
  if (recording === undefined) return {}
  return Recording.toScenario(yield* Recording.fromText(yield* readText(recording, MAX_DOCUMENT_MIB), recording))
})

export const sim: Command = Effect.fnUntraced(function* (args) {
  const scenario = yield* load(args.text("scenario"), args.text("recording"))
  const { url } = yield* Effect.mapError(LoopbackServer.make(scenario, { port: args.number("port") }), (error) =>
    misuse(error.message, error),
  )
  yield* args.has("json") ? printJson({ url }) : print(url)
  yield* warn(`The simulator is running. Try: CURSOR_ACCESS_TOKEN=any caretwire run --base-url ${url} hello`)
  return yield* Effect.never
})
