/** The private place for a workspace's temporary files and caches. */
import { createHash } from "node:crypto"
import {
  closeSync,
  ftruncateSync,
  futimesSync,
  mkdirSync,
  openSync,
  type Stats,
  utimesSync,
  writeFileSync,
} from "node:fs"
import { rm } from "node:fs/promises"
import { join } from "node:path"
import type { Hidden } from "../../Sandbox.ts"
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
  readonly coverOf: (hidden: Hidden) => string
}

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
  const unreadable = file("unreadable", "", 0)
  // Git does not open a file whose size, time and mode are those in its index.
  const twinOf = ({ size, mtimeMs, mode }: Stats): string => {
    const seconds = Math.floor(mtimeMs / 1000)
    const twin = join(folder, `twin-${size}-${seconds}-${mode & 0o100}`)
    if (look(twin)?.mtimeMs === seconds * 1000) return twin
    const descriptor = openSync(twin, "wx", mode & 0o100)
    try {
      ftruncateSync(descriptor, size)
      futimesSync(descriptor, seconds, seconds)
    } finally {
      closeSync(descriptor)
    }
    return twin
  }
  const coverOf = ({ path, standIn, isTracked }: Hidden): string => {
    if (standIn !== undefined)
      return file(`stand-in-${createHash("sha256").update(standIn).digest("hex").slice(0, 24)}`, standIn, 0o444)
    const real = isTracked ? look(path) : undefined
    return (real && orNothing(() => twinOf(real))) ?? unreadable
  }
  return { ...folders, coverOf }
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
