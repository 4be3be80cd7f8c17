import * as Trust from "@caretwire/tools/Trust"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { misuse } from "../failures.ts"
import { revealLine } from "../output/clean.ts"
import { print, printJson } from "../output/print.ts"
import { grantLines } from "../permissions.ts"

const STATUS: Record<Trust.ProjectFile["status"], string> = {
  trusted: "It is trusted until it changes. `caretwire trust --revoke` takes that back.",
  untrusted: "It is not trusted.",
  changed: "It has changed since you trusted it, so it is not trusted.",
}

export const trust: Command = Effect.fnUntraced(function* (args) {
  const root = args.text("workspace") ?? "."
  if (args.has("revoke")) {
    if (args.has("show")) return yield* misuse("--revoke cannot go with --show.")
    const revoked = yield* Trust.revoke(root)
    const lines = revoked.map((path) => `${revealLine(path)} is no longer trusted.`)
    return yield* args.has("json") ? printJson({ revoked }) : print(lines.join("\n") || "Nothing was trusted here.")
  }
  const found = yield* Trust.review(root)
  if (!args.has("show")) yield* Trust.grant(found)
  const files = args.has("show") ? found : found.map((file) => ({ ...file, status: "trusted" as const }))
  const lines = files.flatMap((file) => [...grantLines(file), STATUS[file.status]])
  yield* args.has("json") ? printJson({ files }) : print(lines.join("\n") || "No file here grants anything.")
})
