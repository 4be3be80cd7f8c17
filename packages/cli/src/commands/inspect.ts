import { resolve } from "node:path"
import * as Recording from "@caretwire/harness/Recording"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { checkIsFree, MAX_DOCUMENT_MIB, readText, writeText } from "../files.ts"
import { print, printJson, warn } from "../output/print.ts"
import { table } from "../output/table.ts"

const LINE_LENGTH = 200

const brief = (json: unknown): string => {
  const text = JSON.stringify(json)
  return text.length > LINE_LENGTH ? `${text.slice(0, LINE_LENGTH)}…` : text
}

const listed = (title: string, none: string, counts: Recording.Inspection["unknown"]): string =>
  counts.length === 0
    ? none
    : `${title}\n${table(
        counts.map(({ what, count }) => [`${count}×`, what]),
        "  ",
      )}`

export const inspect: Command = Effect.fnUntraced(function* ({ operands: [file = ""], has, text }) {
  const recording = yield* Recording.fromText(yield* readText(file, MAX_DOCUMENT_MIB), file)
  const inspection = Recording.inspect(recording)
  const target = text("to-scenario")
  if (target !== undefined) {
    if (resolve(target) === resolve(file))
      return yield* misuse("--to-scenario names the recording itself. Choose another file.")
    yield* checkIsFree(target, has("force"))
    yield* writeText(target, `${JSON.stringify(Recording.toEditableScenario(recording), undefined, 2)}\n`)
    yield* warn(`Wrote ${target}. Play it with: caretwire run --sim --scenario ${target} PROMPT`)
    if (!recording.hasContent)
      yield* warn(
        "The recording has no content, so texts and arguments are blanks. To keep them, record with --record-content.",
      )
  }
  if (has("json")) return yield* printJson(inspection)
  for (const [index, { frames, ending }] of target === undefined ? inspection.attempts.entries() : []) {
    const rows = frames.map(({ ms, from, message }) => [`${ms} ms`, from, brief(message)])
    yield* print(`Attempt ${index + 1}\n${table([...rows, ["", "end", JSON.stringify(ending)]], "  ")}\n`)
  }
  yield* print(listed("Unknown to the schema:", "The schema knows everything in it.", inspection.unknown))
  const same = "Of what the schema knows, nothing differs from what the simulator sends."
  return yield* print(listed("Differs from what the simulator sends:", same, inspection.differences))
})
