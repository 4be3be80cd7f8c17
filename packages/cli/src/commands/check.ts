import { randomInt } from "node:crypto"
import { join } from "node:path"
import * as Check from "@caretwire/harness/Check"
import * as Counterexample from "@caretwire/harness/Counterexample"
import { Feature } from "@caretwire/harness/Glue"
import * as Property from "@caretwire/harness/Property"
import * as Target from "@caretwire/harness/Target"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Command, Invocation } from "../Command.ts"
import { type Failure, misuse } from "../failures.ts"
import { checkIsFree, readText, writeText } from "../files.ts"
import { showProgress } from "../output/checkProgress.ts"
import { describeViolation, rateOf, stderrOf, toJunit, toText } from "../output/checkReport.ts"
import { print, printJson } from "../output/print.ts"
import { commandLine } from "../output/shellWords.ts"
import { table } from "../output/table.ts"

const COUNTEREXAMPLE = 1

const isFeature = Schema.is(Feature)

const wordsOf = (args: Invocation, flag: "only" | "supports"): Array<string> =>
  args.texts(flag).flatMap((words) => words.split(",").map((word) => word.trim()))

/** `argv` is the command after `--`. With neither that nor a module, the client is caretwire, on the transport `kind`. */
const targetOf = Effect.fnUntraced(function* (
  kind: Target.Target["kind"],
  args: Invocation,
  argv: ReadonlyArray<string>,
): Effect.fn.Return<Target.Target, Failure, Scope.Scope> {
  const [file, words] = [args.text("module"), wordsOf(args, "supports")]
  if (!words.every(isFeature))
    return yield* misuse(`--supports takes any of ${Feature.literals.join(", ")}, separated by commas.`)
  const options = { supports: args.has("supports") ? words : undefined }
  if (file !== undefined && argv.length > 0) return yield* misuse("Give either --module or a command after --.")
  if ((file !== undefined || argv.length > 0) && args.has("transport"))
    return yield* misuse("A client of your own chooses its transport, so --transport cannot go with one.")
  if (file !== undefined) return yield* Target.module(file, options)
  if (argv.length > 0) return yield* Target.command(argv, options)
  if (args.has("supports")) return yield* misuse("--supports describes a client. Give its command after --.")
  if (kind === "command") return yield* misuse("This counterexample is for a program. Give its command after --.")
  if (kind === "module") return yield* misuse("This counterexample is for a module. Give its file with --module.")
  return kind === "memory" ? Target.memory() : Target.sockets(kind)
})

const replayCommand = (file: string, args: Invocation): string => {
  const flags = (["module", "supports"] as const).flatMap((flag) =>
    args.texts(flag).flatMap((value) => [`--${flag}`, value]),
  )
  const program = args.operands.length > 0 ? ["--", ...args.operands] : []
  return commandLine(["caretwire", "replay", file, ...flags, ...program])
}

const list = (args: Invocation): Effect.Effect<void> =>
  args.has("json")
    ? printJson({ properties: Property.all })
    : print(table(Property.all.map(({ id, basis, visibility, statement }) => [id, basis, visibility, statement])))

const readKnownFailures = (file: string | undefined): Effect.Effect<Array<string>, Failure> =>
  Effect.gen(function* () {
    const lines = file === undefined ? [] : (yield* readText(file, 1)).split(/\r\n?|\n/)
    const ids = lines.map((line) => line.replace(/(#|\/\/).*/, "").trim())
    const wrong = ids.findIndex((id) => id !== "" && !Property.all.some((property) => property.id === id))
    if (wrong === -1) return ids.filter(Boolean)
    return yield* misuse(
      `${file}:${wrong + 1}: there is no property ${JSON.stringify(ids[wrong])}. See \`caretwire check --list\`.`,
    )
  })

/** A job that runs again replaces its own report, as with any test runner. */
const checkReportIsFree = (file: string, isForced: boolean): Effect.Effect<void, Failure> =>
  Effect.catch(checkIsFree(file, isForced), (refusal) =>
    Effect.flatMap(
      Effect.orElseSucceed(readText(file), () => ""),
      (text) => (/<testsuites? name="caretwire/.test(text) ? Effect.void : Effect.fail(refusal)),
    ),
  )

export const check: Command = Effect.fnUntraced(function* (args) {
  if (args.has("list")) return yield* list(args)
  const target = yield* targetOf(args.choice("transport") ?? "memory", args, args.operands)
  const [runs, concurrency] = [
    args.number("runs") ?? (target.kind === "memory" ? 1000 : 50),
    args.number("concurrency") ?? 1,
  ]
  if (runs === 0 || concurrency === 0) return yield* misuse("--runs and --concurrency take a number from 1.")
  const options = {
    runs,
    concurrency,
    seed: args.number("seed") ?? randomInt(2 ** 31),
    only: wordsOf(args, "only"),
    shrinkTimeout: args.number("shrink-timeout"),
    knownFailures: yield* readKnownFailures(args.text("known-failures")),
  }
  const junit = args.text("junit")
  if (junit !== undefined) yield* checkReportIsFree(junit, args.has("force"))
  const report = yield* Effect.scoped(
    Effect.flatMap(showProgress(runs), (progress) => Check.run(target, { ...options, ...progress })),
  )

  const replays = new Map<string, string>()
  for (const { outcome, violation } of report.results) {
    if (outcome !== "failed" || violation === undefined) continue
    const file = join(args.text("save-to") ?? ".caretwire", `${violation.property}-${violation.seed}.json`)
    yield* writeText(file, Counterexample.toText(violation, target.kind))
    replays.set(violation.property, replayCommand(file, args))
  }
  const results = report.results.map(({ property: { id, advice, evidence }, violation, ...result }) => ({
    id,
    ...result,
    ...(violation && {
      message: violation.message,
      advice,
      evidence,
      stderr: stderrOf(violation),
      seed: violation.seed,
      case: violation.case,
      replay: replays.get(id),
    }),
  }))
  yield* args.has("json")
    ? printJson({ ...report, runsPerSecond: rateOf(report), results })
    : print(toText(report, replays))
  if (junit !== undefined) yield* writeText(junit, toJunit(report))
  return report.isPassed ? 0 : COUNTEREXAMPLE
})

export const replay: Command = Effect.fnUntraced(function* (args) {
  const [file = "", ...argv] = args.operands
  const saved = yield* Counterexample.fromText(yield* readText(file, 1), file)
  const property = Property.all.find(({ id }) => id === saved.property)
  if (property === undefined) return yield* misuse(`${file}: there is no property ${JSON.stringify(saved.property)}.`)
  const target = yield* targetOf(saved.target, args, argv)
  const { outcome, reason, violation } = yield* Check.replay(target, saved.case, property)
  if (outcome === "skipped") return yield* misuse(`${file} cannot be judged for this client: ${property.id} ${reason}.`)
  const verdict =
    outcome === "passed" ? "holds for this case" : "was not broken, but this run did not put it to the test"
  yield* args.has("json")
    ? printJson({ property: property.id, isPassed: violation === undefined, outcome, message: violation?.message })
    : print(violation === undefined ? `${property.id} ${verdict}.` : describeViolation(violation, property))
  return violation === undefined ? 0 : COUNTEREXAMPLE
})
