/**
 * Guards the protected paths on which nothing can be mounted: those that do not exist, and symbolic links.
 *
 * A missing path becomes an empty folder while a command runs, which Git does not see. Each command keeps a lease in
 * it, another empty folder, so `rmdir` removes the placeholder only after the last command of any process.
 */
import { mkdirSync, readlinkSync, renameSync, rmdirSync, symlinkSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { look, namesIn, orNothing, resolved } from "./host.ts"

/** Git fails on a placeholder under these names. What a command leaves there is set aside when it ends. */
const READ_BY_GIT = new Set([".git", "commondir", "config", "config.worktree", "gitdir"])
const LEASE = /^\.caretwire-(\d+)-/

export interface Reservations {
  /** The protected paths that exist, with their links resolved. */
  readonly existing: ReadonlyArray<string>
  readonly placeholders: ReadonlyArray<string>
  readonly release: () => void
  /** The same as `release`, in `sh`, for when this process has been killed. */
  readonly script: string
}

export const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`

const isStale = (lease: string): boolean => look(`/proc/${LEASE.exec(lease)?.[1]}`) === undefined

const isPlaceholder = (path: string): boolean => {
  const names = namesIn(path)
  return names.length > 0 && names.every((name) => LEASE.test(name))
}

export const reserve = (paths: ReadonlyArray<string>, id: string): Reservations => {
  const lease = `.caretwire-${process.pid}-${id}`
  const existing: Array<string> = []
  const placeholders: Array<string> = []
  /** With the target of the link that belongs there, if any. */
  const watched = new Map<string, string | undefined>()

  const add = (path: string): void => {
    const info = look(path)
    if (info?.isSymbolicLink()) {
      watched.set(path, readlinkSync(path))
      const target = resolved(path)
      if (target !== undefined) existing.push(target)
    } else if (info !== undefined && !(info.isDirectory() && isPlaceholder(path))) existing.push(path)
    else if (READ_BY_GIT.has(basename(path)) || !look(dirname(path))?.isDirectory()) watched.set(path, undefined)
    // Where this process cannot create it, neither can the command.
    else if (orNothing(() => mkdirSync(join(path, lease), { recursive: true }))) placeholders.push(path)
  }
  for (const path of new Set(paths)) add(path)

  const aside = (path: string): string => `${path}.refused-${id}`
  const release = (): void => {
    for (const path of placeholders) {
      const over = namesIn(path).filter((name) => name === lease || (LEASE.test(name) && isStale(name)))
      for (const folder of [...over.map((name) => join(path, name)), path]) orNothing(() => rmdirSync(folder))
    }
    for (const [path, target] of watched) {
      if (target !== undefined && orNothing(() => readlinkSync(path)) === target) continue
      if (look(path) !== undefined) orNothing(() => renameSync(path, aside(path)))
      if (target !== undefined) orNothing(() => symlinkSync(target, path))
    }
  }
  const script = [
    ...placeholders.map((path) => `rmdir ${quoted(join(path, lease))} ${quoted(path)}`),
    ...Array.from(watched, ([path, target]) => {
      const move = `mv ${quoted(path)} ${quoted(aside(path))}`
      if (target === undefined) return move
      return `[ "$(readlink ${quoted(path)})" = ${quoted(target)} ] || { ${move}; ln -s -- ${quoted(target)} ${quoted(path)}; }`
    }),
  ].join("\n")
  return { existing, placeholders, release, script }
}
