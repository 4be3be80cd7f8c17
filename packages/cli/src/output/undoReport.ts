/** What `undo` and a chat's `/undo` tell a person. */
import type { ChangedFile } from "@caretwire/agent/Workspace"
import { REDACTED, scrubber } from "@caretwire/protocol/shared/Secrets"
import type * as Undo from "@caretwire/tools/Undo"
import { escapeControls } from "./clean.ts"
import { preview } from "./describe.ts"
import { table } from "./table.ts"

const ID_CHARS = 8

/** A kept file or prompt may hold the API key, or an access token of this or any earlier login. */
export const withoutSecrets = (text: string): string =>
  scrubber(["CURSOR_ACCESS_TOKEN", "CURSOR_API_KEY"].map((name) => process.env[name]?.trim() ?? ""))(text).replace(
    /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+/g,
    REDACTED,
  )

/** A name must not pass for two, or hide a part of itself. */
const named = (path: string): string =>
  /[\p{Cc}\p{Cf}\p{Cs}"]/u.test(path) ? escapeControls(JSON.stringify(path)) : path

export const fileLines = (files: ReadonlyArray<ChangedFile>): Array<string> =>
  files.map(({ change, path }) => `  ${change.padEnd(8)}  ${named(path)}`)

const promptOf = ({ prompt = "" }: Undo.Turn): string => preview(withoutSecrets(prompt)).replace(/\s+/g, " ")

export const turnTable = (turns: ReadonlyArray<Undo.Turn>): string =>
  table(
    turns.map((turn) => {
      const files = new Set([...turn.changedFiles, ...turn.uncertainFiles].map(({ path }) => path)).size
      const { id, startedAt, status, conversation = "" } = turn
      return [
        id.slice(0, ID_CHARS),
        new Date(startedAt).toISOString(),
        status,
        `${files} file${files === 1 ? "" : "s"}`,
        conversation,
        promptOf(turn),
      ]
    }),
  )

export const needsAnswer = ({ skipped }: Undo.Result): boolean => skipped.some(({ reason }) => reason === "uncertain")

export const resultText = (verb: "Undid" | "Redid", result: Undo.Result): string => {
  const { turn, restored, skipped } = result
  const uncertain = [
    turn.status === "killed"
      ? "The turn was killed while it worked. These changed afterwards, by its doing or by yours:"
      : "These changed between the turn's calls, by a background command's doing or by yours:",
  ]
  return [
    `${verb}${needsAnswer(result) ? " a part of" : ""} turn ${turn.id.slice(0, ID_CHARS)}${turn.prompt ? `: ${promptOf(turn)}` : "."}`,
    ...fileLines(restored),
    ...skipped.flatMap(({ path, reason, message }) =>
      reason === "uncertain" ? [] : [`Left ${named(path)}, because ${message}.`],
    ),
    ...(verb === "Undid" && skipped.some(({ reason }) => reason === "failed")
      ? [
          `To try again, undo turn ${turn.id.slice(0, ID_CHARS)} by its id. Without one, undo goes on to the turn before.`,
        ]
      : []),
    ...(needsAnswer(result) ? uncertain : []),
    ...skipped.flatMap(({ path, reason }) => (reason === "uncertain" ? [`  ${named(path)}`] : [])),
  ].join("\n")
}
