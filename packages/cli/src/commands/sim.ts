import * as Recording from "@caretwire/harness/Recording"
import * as LoopbackServer from "@caretwire/simulator/LoopbackServer"
import type { RunLog } from "@caretwire/simulator/RunLog"
import type { Scenario } from "@caretwire/simulator/Scenario"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import type { Command } from "../Command.ts"
import { type Failure, misuse } from "../failures.ts"
import { MAX_DOCUMENT_MIB, readText } from "../files.ts"
import { cleanLine, escapeControls } from "../output/clean.ts"
import { print, printJson, warn } from "../output/print.ts"
import { readScenario } from "../scenarioFile.ts"

const load = Effect.fnUntraced(function* (scenario?: string, recording?: string): Effect.fn.Return<Scenario, Failure> {
  if (scenario !== undefined && recording !== undefined)
    return yield* misuse("Give --scenario or --recording, not both.")
  if (scenario !== undefined) return yield* readScenario(scenario)
  if (recording === undefined) return {}
  return Recording.toScenario(yield* Recording.fromText(yield* readText(recording, MAX_DOCUMENT_MIB), recording))
})

const PROMPT_LENGTH = 60

const endingOf = ({ refusal, hasEndedTurn, isCancelled, played }: RunLog): string => {
  if (refusal !== undefined) return `refused, because ${refusal}`
  if (hasEndedTurn) return "the turn ended"
  if (isCancelled) return "the client cancelled it"
  return played.length > 0 ? `the stream closed at the step ${played.at(-1)}` : "the stream closed before any step"
}

const describe = (run: RunLog, number: number): string => {
  const prompt = run.prompt.length > PROMPT_LENGTH ? `${run.prompt.slice(0, PROMPT_LENGTH)}…` : run.prompt
  const facts = [
    run.model || "no model",
    `${run.isResume ? "resume of " : ""}${JSON.stringify(prompt)}`,
    `history: ${run.history.length}`,
    `tools: ${run.tools.length}`,
    `results: ${run.results.length + run.builtins.length}`,
  ]
  const lines = [
    `Run ${number} (${facts.join(", ")}): ${endingOf(run)}.`,
    ...run.violations.filter((why) => why !== run.refusal).map((why) => `  violation: ${why}`),
    ...(run.unanswered.length > 0 ? [`  unanswered: ${run.unanswered.join(", ")}`] : []),
  ]
  return lines.map(cleanLine).join("\n")
}

const toJson = (run: RunLog): object => {
  const { requestId, conversationId, model, prompt, isResume, played, hasEndedTurn, refusal, violations, unanswered } =
    run
  return { requestId, conversationId, model, prompt, isResume, played, hasEndedTurn, refusal, violations, unanswered }
}

/** Standard output holds the URL alone, so that a script can read it. The reports go to standard error. */
export const sim: Command = Effect.fnUntraced(function* (args) {
  const scenario = yield* load(args.text("scenario"), args.text("recording"))
  const reports = yield* Queue.unbounded<string>()
  const report = (json: object, text: string): void =>
    void Queue.offerUnsafe(reports, args.has("json") ? escapeControls(JSON.stringify(json)) : text)
  let runs = 0
  const server = LoopbackServer.make(scenario, {
    port: args.number("port"),
    onRun: (run) => report({ type: "run", ...toJson(run) }, describe(run, ++runs)),
    onRefusal: (route, why) => report({ type: "refusal", route, why }, cleanLine(`${route}: refused, because ${why}.`)),
  })
  const { url } = yield* Effect.mapError(server, (error) => misuse(error.message, error))
  yield* args.has("json") ? printJson({ url }) : print(url)
  yield* warn(`The simulator is running. Try: CURSOR_ACCESS_TOKEN=any caretwire run --base-url ${url} hello`)
  return yield* Effect.forever(Effect.flatMap(Queue.take(reports), warn))
})
