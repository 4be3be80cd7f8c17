/**
 * Asks an installed ripgrep which files are worth a look. That is all it is asked: the walk then judges each of them, and
 * the scanner reads it. So no line, count or error of ripgrep's reaches the model.
 */
import { execFile } from "node:child_process"
import * as Effect from "effect/Effect"
import { findProgram } from "../../sandbox/host.ts"
import { isWithin } from "../access.ts"
import type { Folder, Place } from "../Folder.ts"
import type { Gaps } from "./Gaps.ts"
import type { Pattern } from "./Pattern.ts"

/** With more paths than this, the embedded search fills its page sooner. */
const MAX_OUTPUT_BYTES = 8 * 1024 ** 2
/** The rest of a search's time is for reading what was found. */
const SHARE_OF_TIME = 0.8
const ALWAYS = ["--no-config", "--hidden", "--null", "--no-ignore-messages", "--path-separator=/", "--glob=!.git"]
const UNREADABLE = /^(?:rg: )?\.\/(.*?): (?:IO error for operation on .*: )?[^:]* \(os error \d+\)\r?$/

/** It runs outside the sandbox, so it must not lie where the model can write. */
const installed = ({ rules }: Place): string | undefined => {
  const writable = [rules.top, ...rules.gitDirs, ...rules.folders, ...rules.denied.map(({ real }) => real)]
  const program = findProgram(process.platform === "win32" ? "rg.exe" : "rg", writable)
  return program && !writable.some((folder) => isWithin(rules, folder, program)) ? program : undefined
}

/**
 * The files that match, or with no pattern all files, and whatever ripgrep could not read. They are relative to `start`.
 * It gives nothing if there is no ripgrep or it fails, as an old one does on newer syntax.
 */
export const askRipgrep = (
  { reader, limits }: Folder,
  start: Place,
  flags: ReadonlyArray<string>,
  pattern: Pattern | undefined,
  gaps: Gaps,
): Effect.Effect<ReadonlyArray<string> | undefined> =>
  Effect.callback((resume, signal) => {
    const program = reader.isShared ? installed(start) : undefined
    const task = pattern
      ? ["--files-with-matches", ...(pattern.spansLines ? ["--multiline"] : []), `--regexp=${pattern.source}`]
      : ["--files"]
    const args = [...task, ...flags, ...ALWAYS, "./"]
    if (program === undefined || args.some((arg) => arg.includes("\0"))) return resume(Effect.undefined)
    const { HOME, USERPROFILE, XDG_CONFIG_HOME } = process.env
    const options = {
      cwd: start.real,
      env: { HOME, USERPROFILE, XDG_CONFIG_HOME },
      timeout: Math.min(Math.ceil(limits.searchTime * SHARE_OF_TIME), 2 ** 31 - 1),
      maxBuffer: MAX_OUTPUT_BYTES,
      killSignal: "SIGKILL",
      windowsHide: true,
      signal,
    } as const
    try {
      execFile(program, args, options, (error, output, complaints) => {
        const isLate = error?.killed === true && typeof error.code !== "string"
        const lines = complaints.split("\n").slice(0, -1)
        const unreadable = lines.flatMap((line) => UNREADABLE.exec(line)?.[1] ?? [])
        // 1 says that nothing matches, and 2 that there were errors.
        const isDone = error === null || error.code === 1 || (error.code === 2 && lines.length > 0)
        if (!isLate && !(isDone && unreadable.length === lines.length)) return resume(Effect.undefined)
        // It may have been stuck rather than slow, as it is on an ignore file that is a FIFO.
        if (isLate && output === "") return resume(Effect.undefined)
        if (isLate) gaps.outOfTime()
        const found = output.split("\0").slice(0, -1)
        resume(Effect.succeed([...found.map((path) => path.slice("./".length)), ...unreadable]))
      })
    } catch {
      resume(Effect.undefined)
    }
  })
