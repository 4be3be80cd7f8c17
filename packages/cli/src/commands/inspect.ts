import * as Recording from "@caretwire/harness/Recording"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { MAX_DOCUMENT_MIB, readText } from "../files.ts"
import { print, printJson } from "../output/print.ts"
import { table } from "../output/table.ts"

const LINE_LENGTH = 200

const brief = (json: unknown): string => {
  const text = JSON.stringify(json)
  return text.length > LINE_LENGTH ? `${text.slice(0, LINE_LENGTH)}…` : text
}

export const inspect: Command = Effect.fnUntraced(function* ({ operands: [file = ""], has }) {
  const inspection = Recording.inspect(yield* Recording.fromText(yield* readText(file, MAX_DOCUMENT_MIB), file))
  if (has("json")) return yield* printJson(inspection)
  for (const [index, { frames, ending }] of inspection.attempts.entries()) {
    const rows = frames.map(({ ms, from, message }) => [`${ms} ms`, from, brief(message)])
    yield* print(`Attempt ${index + 1}\n${table([...rows, ["", "end", JSON.stringify(ending)]], "  ")}\n`)
  }
  const unknown = inspection.unknown.map(({ what, count }) => [`${count}×`, what])
  return yield* print(
    unknown.length === 0 ? "The schema knows everything in it." : `Unknown to the schema:\n${table(unknown, "  ")}`,
  )
})
