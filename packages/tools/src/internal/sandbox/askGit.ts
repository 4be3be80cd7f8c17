/** What Git says about hidden files. It runs outside the sandbox, so it must start no program. */
import { execFile } from "node:child_process"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import type { Repository } from "../workspace/repository.ts"
import { ancestorsOf, findProgram, isWithin, look } from "./host.ts"

const GIT_MS = 5_000

/** Picks some of the given files. */
type Picker = (files: ReadonlyArray<string>) => Effect.Effect<ReadonlySet<string>>

/** None if Git is missing or fails. */
const namesFromGit = (root: string, args: ReadonlyArray<string>, input = ""): Effect.Effect<ReadonlySet<string>> =>
  Effect.callback((resume, signal) => {
    const git = findProgram("git", [root])
    if (git === undefined) return resume(Effect.succeed(new Set()))
    const { HOME, XDG_CONFIG_HOME } = process.env
    const env = { HOME, XDG_CONFIG_HOME, GIT_NO_LAZY_FETCH: "1" }
    const options = { cwd: root, env, timeout: GIT_MS, maxBuffer: Infinity, signal }
    const child = execFile(git, ["-c", "core.fsmonitor=false", ...args], options, (error, names) =>
      resume(Effect.succeed(new Set(error ? [] : names.split("\0")))),
    )
    child.stdin?.on("error", () => {}).end(input)
  })

/** It asks about the repository's own files, and again only if they, the index or a `.gitignore` have changed. */
const remembered =
  (ask: (root: string, paths: ReadonlyArray<string>) => Effect.Effect<ReadonlySet<string>>) =>
  (repository: Repository | undefined): Picker => {
    let known: { readonly key: string; readonly picked: ReadonlySet<string> } | undefined
    return Effect.fnUntraced(function* (files) {
      if (repository === undefined) return new Set<string>()
      const { root, gitDir } = repository
      const above = (path: string): Array<string> => ancestorsOf(path).filter((folder) => isWithin(root, folder))
      const folders = [...new Set(files.flatMap(above))]
      const tops = new Set(folders.filter((folder) => look(join(folder, ".git"))))
      const paths = files.filter((path) => above(path).find((folder) => tops.has(folder)) === root)
      if (paths.length === 0) return new Set<string>()
      const sources = [join(gitDir, "index"), ...folders.map((folder) => join(folder, ".gitignore"))]
      const key = JSON.stringify([paths, sources.map((source) => look(source)?.ctimeMs)])
      if (known?.key !== key) known = { key, picked: yield* ask(root, paths) }
      return known.picked
    })
  }

/** A tracked file does not count as ignored. */
export const ignoredIn = remembered((root, paths) =>
  namesFromGit(root, ["check-ignore", "-z", "--stdin"], paths.join("\0")),
)

export const trackedIn = remembered((root, paths) =>
  Effect.map(
    namesFromGit(root, ["ls-files", "-z"]),
    (names) => new Set(paths.filter((path) => names.has(path.slice(root.length + 1)))),
  ),
)
