/** The private place for a workspace's temporary files and caches. */
import { mkdirSync, utimesSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { join } from "node:path"
import { look, namesIn } from "./host.ts"

const KEPT_MS = 7 * 24 * 3_600_000

/** Tools that keep their cache outside `XDG_CACHE_HOME`, or do so on macOS. */
const CACHES = {
  XDG_CACHE_HOME: "",
  npm_config_cache: "npm",
  npm_config_devdir: "node-gyp",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  GOCACHE: "go-build",
  CCACHE_DIR: "ccache",
}

export interface Scratch {
  readonly tmp: string
  readonly cache: string
  /** What a command sees in the place of a protected path that does not exist. */
  readonly placeholder: string
}

export const openScratch = (folder: string): Scratch => {
  const scratch = { tmp: join(folder, "tmp"), cache: join(folder, "cache"), placeholder: join(folder, "placeholder") }
  for (const part of Object.values(scratch)) mkdirSync(part, { recursive: true, mode: 0o700 })
  // Otherwise `git clean` and `git stash -u` try to remove a placeholder, and fail.
  const ignoreFile = join(scratch.placeholder, ".gitignore")
  if (look(ignoreFile) === undefined) writeFileSync(ignoreFile, "*\n")
  utimesSync(folder, new Date(), new Date())
  return scratch
}

/** The variables that send tools to the private place, as the command sees it. */
export const scratchVariables = (
  env: Readonly<Record<string, string | undefined>>,
  { tmp, cache }: Pick<Scratch, "tmp" | "cache">,
): Record<string, string | undefined> => {
  const caches = Object.entries(CACHES).map(([name, part]): [string, string] => [name, join(cache, part)])
  // npm reads its variables in any letter case.
  const replaced = new Set(caches.map(([name]) => name.toLowerCase()))
  const kept = Object.entries(env).filter(([name]) => !replaced.has(name.toLowerCase()))
  return { ...Object.fromEntries([...kept, ...caches]), TMPDIR: tmp, TMP: tmp, TEMP: tmp }
}

/** Removes the places in `parent`, and the temporary files of `current`, that have not been used for a week. */
export const prune = async (parent: string, current: string): Promise<void> => {
  const entriesOf = (folder: string): Array<string> => namesIn(folder).map((name) => join(folder, name))
  const isOld = (path: string): boolean => (look(path)?.ctimeMs ?? Infinity) < Date.now() - KEPT_MS
  const old = [...entriesOf(parent), ...entriesOf(join(current, "tmp"))].filter(
    (path) => path !== current && isOld(path),
  )
  await Promise.allSettled(old.map((path) => rm(path, { recursive: true, force: true })))
}
