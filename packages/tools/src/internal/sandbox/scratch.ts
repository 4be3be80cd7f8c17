/** The private place for a workspace's temporary files and caches. */
import { mkdirSync, utimesSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { join } from "node:path"
import { look, namesIn, orNothing } from "./host.ts"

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
  /** What covers a hidden file. It is a regular file, because pytest fails on a device that is listed as one. */
  readonly unreadable: string
  readonly standIn: string
}

const STAND_IN =
  "# The real file is hidden from commands. Only the user can show it, with --reveal or the option reveal.\n"

export const openScratch = (folder: string): Scratch => {
  const part = (name: string): string => {
    mkdirSync(join(folder, name), { recursive: true, mode: 0o700 })
    return join(folder, name)
  }
  const file = (name: string, text: string, mode: number): string => {
    // Another process may be making it too.
    if (look(join(folder, name)) === undefined)
      orNothing(() => writeFileSync(join(folder, name), text, { mode, flag: "wx" }))
    return join(folder, name)
  }
  const folders = { tmp: part("tmp"), cache: part("cache"), placeholder: part("placeholder") }
  // Otherwise `git clean` and `git stash -u` try to remove a placeholder, and fail.
  file("placeholder/.gitignore", "*\n", 0o444)
  utimesSync(folder, new Date(), new Date())
  return { ...folders, unreadable: file("unreadable", "", 0), standIn: file("stand-in", STAND_IN, 0o444) }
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
