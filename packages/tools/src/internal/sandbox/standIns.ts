/**
 * Vite, python-dotenv and their like fail on a `.env` that they cannot open. So a command finds a comment in its place,
 * but only where Git ignores the file and does not track it, since the comment must never be committed.
 */
import { execFile } from "node:child_process"
import { basename, join } from "node:path"
import * as Effect from "effect/Effect"
import type { Hidden } from "../../Sandbox.ts"
import type { Repository } from "../workspace/repository.ts"
import { ancestorsOf, findProgram, isWithin, look } from "./host.ts"

const GIT_MS = 5_000

/** None if Git is missing or fails. */
const ignoredOf = (root: string, paths: ReadonlyArray<string>): Effect.Effect<ReadonlySet<string>> =>
  Effect.callback((resume, signal) => {
    const git = findProgram("git", [root])
    if (git === undefined) return resume(Effect.succeed(new Set()))
    const args = ["-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"]
    const { HOME, XDG_CONFIG_HOME } = process.env
    const options = { cwd: root, env: { HOME, XDG_CONFIG_HOME }, timeout: GIT_MS, signal }
    const child = execFile(git, args, options, (error, names) =>
      resume(Effect.succeed(new Set(error ? [] : names.split("\0")))),
    )
    child.stdin?.on("error", () => {}).end(paths.join("\0"))
  })

/** Gives the function that marks such files. It asks Git again only if they, the index or a `.gitignore` have changed. */
export const makeStandIns = (
  repository: Repository | undefined,
): ((hidden: ReadonlyArray<Hidden>) => Effect.Effect<ReadonlyArray<Hidden>>) => {
  let known: { readonly key: string; readonly ignored: ReadonlySet<string> } | undefined
  return Effect.fnUntraced(function* (hidden) {
    if (repository === undefined) return hidden
    const { root, gitDir } = repository
    const foldersAbove = (path: string): Array<string> => ancestorsOf(path).filter((folder) => isWithin(root, folder))
    const paths = hidden
      .flatMap(({ path, isFolder }) => (!isFolder && basename(path).startsWith(".env") ? [path] : []))
      .filter((path) => foldersAbove(path).find((folder) => look(join(folder, ".git"))) === root)
    if (paths.length === 0) return hidden
    const sources = [join(gitDir, "index"), ...paths.flatMap(foldersAbove).map((folder) => join(folder, ".gitignore"))]
    const key = JSON.stringify([paths, sources.map((source) => look(source)?.ctimeMs)])
    if (known?.key !== key) known = { key, ignored: yield* ignoredOf(root, paths) }
    const { ignored } = known
    return hidden.map((one) => (ignored.has(one.path) ? { ...one, hasStandIn: true } : one))
  })
}
