/** What Tab makes of an `@file` or a `/name`. */
import type * as Workspace from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { cleanLine } from "../output/clean.ts"
import type { Completion } from "../terminal/Editor.ts"

const MAX_CHOICES = 30

/** A name at the start of the message or after a space, and a path in quotes if it has spaces. */
const WORD = /(?<=^|\s)(?:@"[^"\n]*|[@/]\S*)$/

const commonStart = (texts: ReadonlyArray<string>): string =>
  texts.reduce((common, text) => {
    const [ours, theirs] = [[...common], [...text]]
    const end = ours.findIndex((char, index) => char !== theirs[index])
    return end === -1 ? common : ours.slice(0, end).join("")
  })

/** The paths that go on from `start`. If none does, the files anywhere whose name begins so. A folder ends in a slash. */
const paths = Effect.fnUntraced(function* (workspace: Workspace.Service, start: string) {
  const folder = start.slice(0, start.lastIndexOf("/") + 1)
  const rest = start.slice(folder.length).replace(/[^\p{L}\p{N} ._-]/gu, "\\$&")
  const { files, folders } = yield* workspace.list({ path: folder || "." })
  const near = [...folders.map((name) => `${folder}${name}/`), ...files.map((name) => folder + name)]
  const found = near.filter((path) => path.startsWith(start))
  if (found.length > 0 || folder !== "") return found
  return (yield* workspace.glob({ glob: `**/${rest}*`, sort: "path", limit: MAX_CHOICES + 1 })).files
})

/** `names` have their `/` or `@`. Files are found through the workspace, so hidden ones are not offered. */
export const complete = Effect.fnUntraced(function* (
  before: string,
  names: ReadonlyArray<string>,
  workspace: Workspace.Service | undefined,
): Effect.fn.Return<Completion | undefined> {
  const [word] = WORD.exec(before) ?? []
  if (word === undefined) return undefined
  const typed = word.replace(/^@"/, "@")
  const files =
    workspace && typed[0] === "@" ? yield* Effect.orElseSucceed(paths(workspace, typed.slice(1)), () => []) : []
  const all = [...new Set([...names.filter((name) => name.startsWith(typed)), ...files.map((path) => `@${path}`)])]
  const found = all.filter((name) => cleanLine(name) === name)
  if (found.length === 0) return undefined
  const common = commonStart(found)
  const isWhole = found.length === 1 && !common.endsWith("/")
  const start = found.length === 1 || common.startsWith(typed) ? common : typed
  const text = /\s/.test(start) ? `@"${start.slice(1)}${isWhole ? '"' : ""}` : start
  const choices = found.slice(0, MAX_CHOICES).concat(found.length > MAX_CHOICES ? ["…"] : [])
  return { length: word.length, text: isWhole ? `${text} ` : text, choices: found.length > 1 ? choices : [] }
})
