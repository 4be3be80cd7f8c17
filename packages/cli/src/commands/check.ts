import { randomInt } from "node:crypto"
import { join } from "node:path"
import * as Check from "@caretwire/harness/Check"
import * as Counterexample from "@caretwire/harness/Counterexample"
import * as Property from "@caretwire/harness/Property"
import * as Target from "@caretwire/harness/Target"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Command, Invocation } from "../Command.ts"
import { type Failure, misuse } from "../failures.ts"
import { readText, writeText } from "../files.ts"
import { describeViolation, rateOf, toJunit, toText } from "../output/checkReport.ts"
import { print, printJson } from "../output/print.ts"
import { table } from "../output/table.ts"

const COUNTEREXAMPLE = 1
const BAR_WIDTH = 30

const targetOf = (kind: Target.Target["kind"], argv: ReadonlyArray<string>): Effect.Effect<Target.Target, Failure> => {
  if (argv.length > 0) return Target.command(argv)
  if (kind === "command") return Effect.fail(misuse("This counterexample is for a program. Give its command after --."))
  return Effect.succeed(kind === "memory" ? Target.memory() : Target.sockets(kind))
}

const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

const list = (args: Invocation): Effect.Effect<void> => {
  const properties = Property.all.map(({ id, basis, visibility, statement }) => ({ id, basis, visibility, statement }))
  return args.has("json")
    ? printJson({ properties })
    : print(table(properties.map((property) => Object.values(property))))
}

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

const progressBar = (total: number): Effect.Effect<((done: number) => void) | undefined, never, Scope.Scope> => {
  const { stderr } = process
  if (!stderr.isTTY) return Effect.undefined
  let drawnAt = 0
  const draw = (done: number): void => {
    if (performance.now() - drawnAt < 100) return
    drawnAt = performance.now()
    stderr.write(`\r[${"#".repeat(Math.floor((done / total) * BAR_WIDTH)).padEnd(BAR_WIDTH)}] ${done} of ${total}`)
  }
  return Effect.acquireRelease(Effect.succeed(draw), () => Effect.sync(() => stderr.write("\r\u001B[K")))
}

export const check: Command = Effect.fnUntraced(function* (args) {
  if (args.has("list")) return yield* list(args)
  if (args.operands.length > 0 && args.has("transport"))
    return yield* misuse("A program chooses its own transport, so --transport cannot go with one.")
  const target = yield* targetOf(args.choice("transport") ?? "memory", args.operands)
  const [runs, concurrency] = [
    args.number("runs") ?? (target.kind === "memory" ? 1000 : 50),
    args.number("concurrency") ?? 1,
  ]
  if (runs === 0 || concurrency === 0) return yield* misuse("--runs and --concurrency take a number from 1.")
  const options = {
    runs,
    concurrency,
    seed: args.number("seed") ?? randomInt(2 ** 31),
    only: args.texts("only").flatMap((ids) => ids.split(",").map((id) => id.trim())),
    knownFailures: yield* readKnownFailures(args.text("known-failures")),
  }
  const report = yield* Effect.scoped(
    Effect.flatMap(progressBar(runs), (onProgress) => Check.run(target, { ...options, onProgress })),
  )

  const replays = new Map<string, string>()
  for (const { outcome, violation } of report.results) {
    if (outcome !== "failed" || violation === undefined) continue
    const file = join(args.text("save-to") ?? ".caretwire", `${violation.property}-${violation.seed}.json`)
    yield* writeText(file, Counterexample.toText(violation, target.kind))
    const program = args.operands.length > 0 ? ["--", ...args.operands] : []
    replays.set(violation.property, ["caretwire", "replay", file, ...program].map(quote).join(" "))
  }
  const results = report.results.map(({ property: { id }, outcome, violation }) => ({
    id,
    outcome,
    ...(violation && {
      message: violation.message,
      seed: violation.seed,
      case: violation.case,
      replay: replays.get(id),
    }),
  }))
  yield* args.has("json")
    ? printJson({ ...report, runsPerSecond: rateOf(report), results })
    : print(toText(report, replays))
  const junit = args.text("junit")
  if (junit !== undefined) yield* writeText(junit, toJunit(report))
  return report.isPassed ? 0 : COUNTEREXAMPLE
})

export const replay: Command = Effect.fnUntraced(function* ({ operands: [file = "", ...argv], has }) {
  const saved = yield* Counterexample.fromText(yield* readText(file, 1), file)
  const property = Property.all.find(({ id }) => id === saved.property)
  if (property === undefined) return yield* misuse(`${file}: there is no property ${JSON.stringify(saved.property)}.`)
  const [violation] = yield* Check.once(yield* targetOf(saved.target, argv), saved.case, [property])
  if (has("json"))
    yield* printJson({ property: property.id, isPassed: violation === undefined, message: violation?.message })
  else yield* print(violation === undefined ? `${property.id} holds for this case.` : describeViolation(violation))
  return violation === undefined ? 0 : COUNTEREXAMPLE
})
