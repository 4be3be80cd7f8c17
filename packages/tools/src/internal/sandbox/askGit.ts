/** What Git says about a repository. It runs outside the sandbox, so it must start no program. */
import { execFile } from "node:child_process"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import type { Repository } from "../workspace/repository.ts"
import { ancestorsOf, findProgram, isWithin, look } from "./host.ts"

const GIT_MS = 5_000

/** Picks some of the given files. */
type Picker = (files: ReadonlyArray<string>) => Effect.Effect<ReadonlySet<string>>

const NO_PROGRAMS = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]

/** What Git prints, or nothing if it is missing, fails or takes too long. */
export const askGit = (root: string, args: ReadonlyArray<string>, input = ""): Effect.Effect<string | undefined> =>
  Effect.callback((resume, signal) => {
    const git = findProgram(process.platform === "win32" ? "git.exe" : "git", [root])
    if (git === undefined) return resume(Effect.undefined)
    const { HOME, XDG_CONFIG_HOME } = process.env
    // A partial clone fetches what it lacks. An older Git is stopped only by having no protocol to do it with.
    const env = { HOME, XDG_CONFIG_HOME, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" }
    const options = { cwd: root, env, timeout: GIT_MS, maxBuffer: Infinity, signal }
    const child = execFile(git, [...NO_PROGRAMS, ...args], options, (error, printed) =>
      resume(Effect.succeed(error ? undefined : printed)),
    )
    child.stdin?.on("error", () => {}).end(input)
  })

const namesFromGit = (root: string, args: ReadonlyArray<string>, input = ""): Effect.Effect<ReadonlySet<string>> =>
  Effect.map(askGit(root, args, input), (names) => new Set(names?.split("\0")))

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
