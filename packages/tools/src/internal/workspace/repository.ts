/** The Git repository around a folder, found by reading its files. Git need not be installed. */
import * as Effect from "effect/Effect"
import { type Disk, realPathOf, textIfAny, upFrom } from "./links.ts"

/** Git has the same limit. */
const MAX_INCLUDE_DEPTH = 10

/** Every path is absolute, with no symbolic link in it. */
export interface Repository {
  /** The top of the working tree. */
  readonly root: string
  /** Holds `HEAD` and the index. For a worktree or a submodule it lies outside `root`. */
  readonly gitDir: string
  /** Holds the objects, the refs, `config` and the hooks. It is `gitDir`, except in a linked worktree. */
  readonly commonDir: string
}

/** One line of a Git configuration. The key is in lower case and has no subsection, as in `includeif.path`. */
export interface Setting {
  readonly key: string
  readonly value: string
}

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", b: "\b" }
const LINE =
  /^\s*(?:\[\s*([\w-]+)(?:[^\]"]|"(?:[^"\\]|\\.)*")*\]\s*)?(?:([\w-]+)\s*=((?:[^"\\#;]|\\.|"(?:[^"\\]|\\.)*")*))?/

export const parseSettings = (text: string): Array<Setting> => {
  let section = ""
  const lines = text.replace(/\\(\r?\n|.)/g, (pair) => (pair.endsWith("\n") ? "" : pair)).split(/\r?\n/)
  return lines.flatMap((line) => {
    const [, opened = section, name, written = ""] = LINE.exec(line) ?? []
    section = opened
    const value = written.trim().replace(/\\(.)|"/g, (_, char: string = "") => ESCAPES[char] ?? char)
    return name === undefined ? [] : [{ key: `${section}.${name}`.toLowerCase(), value }]
  })
}

const typeAt = ({ fs }: Disk, path: string): Effect.Effect<string | undefined> =>
  Effect.match(fs.stat(path), { onSuccess: ({ type }) => type, onFailure: () => undefined })

/** Where a file that holds one path points. */
const pointerIn = Effect.fnUntraced(function* (disk: Disk, folder: string, name: string, prefix = "") {
  const text = yield* textIfAny(disk, disk.path.join(folder, name))
  return text?.startsWith(prefix) ? yield* realPathOf(disk, folder, text.slice(prefix.length).trim()) : undefined
})

/** Commands may change the Git directory, so a `.git` file cannot claim one that belongs to another working tree. */
const repositoryAt = Effect.fnUntraced(function* (disk: Disk, root: string): Effect.fn.Return<Repository | undefined> {
  const { path } = disk
  const dotGit = path.join(root, ".git")
  const type = yield* typeAt(disk, dotGit)
  if (type === undefined) return undefined
  const gitDir = yield* type === "File" ? pointerIn(disk, root, ".git", "gitdir:") : realPathOf(disk, root, ".git")
  if (gitDir === undefined || (yield* typeAt(disk, path.join(gitDir, "HEAD"))) !== "File") return undefined
  const isLinked = (yield* pointerIn(disk, gitDir, "gitdir")) === dotGit
  const commonDir = (isLinked ? yield* pointerIn(disk, gitDir, "commondir") : undefined) ?? gitDir
  if ((yield* typeAt(disk, path.join(commonDir, "objects"))) !== "Directory") return undefined
  if (gitDir === dotGit) return { root, gitDir, commonDir }
  if (isLinked) return path.dirname(path.dirname(gitDir)) === commonDir ? { root, gitDir, commonDir } : undefined

  const settings = parseSettings((yield* textIfAny(disk, path.join(gitDir, "config"))) ?? "")
  const tree = settings.findLast(({ key }) => key === "core.worktree")?.value
  const isOurs =
    tree === undefined
      ? path.basename(gitDir) !== ".git" && !settings.some(({ key, value }) => key === "core.bare" && value === "true")
      : (yield* realPathOf(disk, gitDir, tree)) === root
  return isOurs ? { root, gitDir, commonDir } : undefined
})

/** The repositories around a real folder, the nearest first. A submodule has its parent after it. */
export const repositoriesAround = (disk: Disk, real: string): Effect.Effect<Array<Repository>> =>
  Effect.map(
    Effect.forEach(upFrom(disk.path, real), (folder) => repositoryAt(disk, folder), { concurrency: "unbounded" }),
    (found) => found.filter((repository) => repository !== undefined),
  )

/** What Git's configuration names, as absolute paths that need not exist. */
export interface Configured {
  /** The configuration's own files, with every included one, whatever its condition. */
  readonly files: ReadonlyArray<string>
  /** The folders of hooks. */
  readonly hooks: ReadonlyArray<string>
  /** The ignore files that lie outside the working tree, the weakest first. */
  readonly excludes: ReadonlyArray<string>
}

export const configuredFor = Effect.fnUntraced(function* (
  disk: Disk,
  { root, gitDir, commonDir }: Repository,
  user: { readonly home: string; readonly config: string },
): Effect.fn.Return<Configured> {
  const { join, resolve, dirname } = disk.path
  const expand = (from: string, value: string): string =>
    value.startsWith("~/") ? join(user.home, value.slice(2)) : resolve(from, value)
  const files = new Set<string>()
  const hooks = [join(commonDir, "hooks")]
  let ignore = join(user.config, "git", "ignore")
  const take = Effect.fnUntraced(function* (file: string, depth: number): Effect.fn.Return<void> {
    if (depth > MAX_INCLUDE_DEPTH || files.has(file)) return
    files.add(file)
    for (const { key, value } of parseSettings((yield* textIfAny(disk, file)) ?? "")) {
      if (value === "") continue
      if (key === "core.hookspath") hooks.push(expand(root, value))
      if (key === "core.excludesfile") ignore = expand(root, value)
      if (key === "include.path" || key === "includeif.path") yield* take(expand(dirname(file), value), depth + 1)
    }
  })
  const own = [join(commonDir, "config"), join(gitDir, "config.worktree")]
  for (const file of [join(user.config, "git", "config"), join(user.home, ".gitconfig"), ...own]) yield* take(file, 0)
  return { files: [...files], hooks, excludes: [ignore, join(commonDir, "info", "exclude")] }
})
