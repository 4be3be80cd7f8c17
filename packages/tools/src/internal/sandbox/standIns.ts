/**
 * What a command finds in the place of a hidden file that programs need. Vite, python-dotenv and their like fail on a
 * `.env` that they cannot open, so it reads as a comment. Settings that hold a login read as they are without it. A
 * stand-in must never be committed, so a file of the project gets one only if Git ignores it and does not track it.
 */
import { basename } from "node:path"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { Hidden } from "../../Sandbox.ts"
import { judge } from "../workspace/access.ts"
import { type Folder, rulesAt } from "../workspace/Folder.ts"
import { textIfAny } from "../workspace/links.ts"
import { HOLDS_LOGIN, PACKAGE_SETTINGS, withoutLogins } from "../workspace/logins.ts"
import { ignoredIn, trackedIn } from "./askGit.ts"

const VARIABLES = /^\.env|\.env$|^\.flaskenv$|^\.dev\.vars$/
const COMMENT =
  "# The real file is hidden from commands. Only the user can show it, with --reveal or the option reveal.\n"

/** Nothing if the file is also hidden for another reason. */
const restOf = Effect.fnUntraced(function* (folder: Folder, path: string) {
  const rules = yield* rulesAt(folder, path)
  const hidden = rules.hidden.filter(({ reason }) => reason !== HOLDS_LOGIN)
  const text =
    judge({ ...rules, hidden }, path, false).command === "nothing" ? undefined : yield* textIfAny(folder, path)
  return text === undefined ? undefined : `${withoutLogins(text)}\n${COMMENT}`
})

/** Gives the function that adds the stand-ins, and marks what Git tracks. `logins` are the files that are hidden because they hold one. */
export const makeStandIns = (
  folder: Folder,
): ((hidden: ReadonlyArray<Hidden>, logins: ReadonlySet<string>) => Effect.Effect<Array<Hidden>, WorkspaceError>) => {
  const [ignoredAmong, trackedAmong] = [ignoredIn(folder.repository), trackedIn(folder.repository)]
  return Effect.fnUntraced(function* (hidden, logins) {
    const isOfGit = (path: string): boolean => logins.has(path) && !PACKAGE_SETTINGS.test(basename(path).toLowerCase())
    const ignored = yield* ignoredAmong(
      hidden.flatMap(({ path, isFolder }) =>
        !isFolder && !isOfGit(path) && (logins.has(path) || VARIABLES.test(basename(path))) ? [path] : [],
      ),
    )
    const tracked = yield* trackedAmong(
      hidden.flatMap(({ path, isFolder }) => (isFolder || isOfGit(path) || ignored.has(path) ? [] : [path])),
    )
    const all: Array<Hidden> = []
    for (const one of hidden) {
      const isNeeded = isOfGit(one.path)
      const mayHaveOne = isNeeded || ignored.has(one.path)
      const standIn = mayHaveOne ? (logins.has(one.path) ? yield* restOf(folder, one.path) : COMMENT) : undefined
      all.push(standIn === undefined ? { ...one, isTracked: tracked.has(one.path) } : { ...one, standIn, isNeeded })
    }
    return all
  })
}
