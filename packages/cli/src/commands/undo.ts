import * as Undo from "@caretwire/tools/Undo"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { reveal } from "../output/clean.ts"
import { print, printJson, warn, write } from "../output/print.ts"
import { Screen } from "../output/Screen.ts"
import { needsAnswer, resultText, turnTable, withoutSecrets } from "../output/undoReport.ts"
import { standardTerminal } from "../terminal/Terminal.ts"

const NOT_RESTORED = 1
const NEEDS_ANSWER = 2
const MODES = ["list", "diff", "redo", "yes", "keep"] as const

export const QUESTION = "Take these back too? [y]es, [n]o, or Enter to decide later "

export const answerOf = (line = ""): Undo.UndoOptions["uncertain"] =>
  /^y(es)?$/i.test(line.trim()) ? "restore" : /^no?$/i.test(line.trim()) ? "keep" : undefined

const askAtTerminal = Effect.gen(function* () {
  const terminal = standardTerminal()
  if (terminal === undefined) return undefined
  const { askingAt } = yield* Effect.promise(() => import("../terminal/Editor.ts"))
  return answerOf(yield* askingAt(new Screen(), terminal)([], QUESTION))
})

const shown = (turn: Undo.Turn): Undo.Turn => ({ ...turn, prompt: turn.prompt && withoutSecrets(turn.prompt) })

export const undo: Command = Effect.fnUntraced(
  function* (args) {
    const [mode, other] = MODES.filter(args.has)
    if (other !== undefined) return yield* misuse(`--${mode} cannot go with --${other}.`)
    const options = { root: args.text("workspace") ?? ".", turn: args.operands[0] }
    const isJson = args.has("json")

    if (mode === "list") {
      if (options.turn !== undefined) return yield* misuse("--list takes no turn.")
      const turns = yield* Undo.list({ root: options.root })
      return yield* isJson
        ? printJson({ turns: turns.map(shown) })
        : print(turnTable(turns) || "No turn has changed this folder.")
    }
    if (mode === "diff") {
      const diff = withoutSecrets(yield* Undo.diff(options))
      return yield* isJson ? printJson({ diff }) : write(process.stdout, process.stdout.isTTY ? reveal(diff) : diff)
    }

    const report = (result: Undo.Result): Effect.Effect<void> =>
      isJson
        ? printJson({ ...result, turn: shown(result.turn) })
        : print(resultText(mode === "redo" ? "Redid" : "Undid", result))
    const uncertain = mode === "yes" ? "restore" : mode === "keep" ? "keep" : undefined
    let result = yield* Effect.tap(mode === "redo" ? Undo.redo(options) : Undo.undo({ ...options, uncertain }), report)
    if (needsAnswer(result)) {
      const answer = isJson ? undefined : yield* askAtTerminal
      const advice = "Run it again with --yes to take these back too, or with --keep to keep them. --diff shows them."
      if (answer === undefined) return yield* Effect.as(warn(advice), NEEDS_ANSWER)
      result = yield* Effect.tap(Undo.undo({ ...options, turn: result.turn.id, uncertain: answer }), report)
    }
    return result.skipped.some(({ reason }) => reason === "failed" || reason === "not-kept") ? NOT_RESTORED : 0
  },
  Effect.catchTag("UndoError", (error) => misuse(error.message, error)),
)
