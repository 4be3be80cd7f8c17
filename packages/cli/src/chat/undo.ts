/** A chat's `/undo`, `/redo` and `/diff`. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Undo from "@caretwire/tools/Undo"
import * as Effect from "effect/Effect"
import { answerOf, QUESTION } from "../commands/undo.ts"
import { misuse } from "../failures.ts"
import { diffLines } from "../output/describe.ts"
import type { Screen } from "../output/Screen.ts"
import { needsAnswer, resultText, withoutSecrets } from "../output/undoReport.ts"
import type { Input } from "./input.ts"

export const undoInChat = (
  name: "undo" | "redo" | "diff",
  options: Undo.Options,
  screen: Screen,
  { ask }: Input,
): Effect.Effect<void, AgentError> =>
  Effect.gen(function* () {
    if (name === "diff") return screen.lines(diffLines(withoutSecrets(yield* Undo.diff(options))))
    if (name === "redo") return screen.tell(resultText("Redid", yield* Undo.redo(options)))
    const result = yield* Undo.undo(options)
    screen.tell(resultText("Undid", result))
    if (!needsAnswer(result)) return
    const uncertain = ask && answerOf(yield* ask([], QUESTION))
    if (uncertain === undefined)
      return screen.tell("`caretwire undo --yes` takes these back too, and `--keep` keeps them.")
    screen.tell(resultText("Undid", yield* Undo.undo({ ...options, turn: result.turn.id, uncertain })))
  }).pipe(
    Effect.catchTag("UndoError", (error) =>
      error.reason._tag === "NoTurn" ? Effect.sync(() => screen.tell(error.message)) : misuse(error.message, error),
    ),
  )
