/**
 * Guards the protected paths on which nothing can be mounted: those that do not exist, and symbolic links.
 *
 * The few that caretwire and Git act on become an empty folder while a command runs, which Git does not see. Each
 * command keeps a lease in it, another empty folder, so `rmdir` removes the placeholder only after the last command of
 * any process. Under the other names a folder would upset the tools that read them, so what a command leaves there is
 * renamed when it ends. It is not removed, because the user may have made it meanwhile.
 */
import { mkdirSync, readdirSync, readlinkSync, renameSync, rmdirSync, type Stats, symlinkSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { ancestorsOf, look, namesIn, orNothing, resolved } from "./host.ts"

const PLACEHOLDERS = new Set([".cursor", ".cursorignore", "hooks"])
const LEASE = /^\.caretwire-(\d+)-/

export interface Reservations {
  /** The protected paths that exist. None is a link. */
  readonly existing: ReadonlyArray<string>
  readonly placeholders: ReadonlyArray<string>
  /** Acts once, and gives a line for each path that it renamed. */
  readonly release: () => ReadonlyArray<string>
  /** The same as `release`, in `sh`, for when this process has been killed. */
  readonly script: string
}

export const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`

const isStale = (lease: string): boolean => look(`/proc/${LEASE.exec(lease)?.[1]}`) === undefined

const isPlaceholder = (path: string): boolean => {
  const names = namesIn(path)
  return names.length > 0 && names.every((name) => LEASE.test(name))
}

/** The disk at one moment. Most paths are missing and share a few folders, so each folder is asked about once. */
const glance = () => {
  const folders = new Map<string, { readonly link: string | undefined; readonly names: Set<string> | undefined }>()
  const above = (path: string) => {
    const parent = dirname(path)
    const known = folders.get(parent)
    if (known !== undefined) return known
    const link =
      resolved(parent) === parent ? undefined : ancestorsOf(path).findLast((up) => look(up)?.isSymbolicLink())
    const found = { link, names: orNothing(() => new Set(readdirSync(parent).map((name) => name.toLowerCase()))) }
    folders.set(parent, found)
    return found
  }
  return {
    /** The outermost link on the way to a path. Nothing is renamed through one, since it may lead anywhere. */
    linkAbove: (path: string): string | undefined => above(path).link,
    at: (path: string): Stats | undefined =>
      above(path).names?.has(basename(path).toLowerCase()) === false ? undefined : look(path),
  }
}

export const reserve = (paths: ReadonlyArray<string>, id: string): Reservations => {
  const lease = `.caretwire-${process.pid}-${id}`
  const existing: Array<string> = []
  const placeholders: Array<string> = []
  /** With the target of the link that belongs there, if any. */
  const watched = new Map<string, string | undefined>()

  const before = glance()
  for (const path of new Set(paths.map((given) => before.linkAbove(given) ?? given))) {
    const info = before.at(path)
    if (info?.isSymbolicLink()) watched.set(path, readlinkSync(path))
    else if (info !== undefined && !(info.isDirectory() && isPlaceholder(path))) existing.push(path)
    else if (!PLACEHOLDERS.has(basename(path)) || !look(dirname(path))?.isDirectory()) watched.set(path, undefined)
    else if (orNothing(() => mkdirSync(join(path, lease), { recursive: true }))) placeholders.push(path)
    else watched.set(path, undefined)
  }

  const aside = (path: string): string => `${path}.refused-${id}`
  const release = (): Array<string> => {
    for (const path of placeholders.splice(0)) {
      const over = namesIn(path).filter((name) => name === lease || (LEASE.test(name) && isStale(name)))
      for (const folder of [...over.map((name) => join(path, name)), path]) orNothing(() => rmdirSync(folder))
    }
    const after = glance()
    const lines: Array<string> = []
    for (const [path, target] of watched) {
      const isThere = after.at(path) !== undefined
      if (target === undefined ? !isThere : orNothing(() => readlinkSync(path)) === target) continue
      const planted = after.linkAbove(path) ?? path
      if (orNothing(() => (renameSync(planted, aside(planted)), true)))
        lines.push(`\n[${path} is protected, so no command may make it. It is now ${aside(planted)}.]\n`)
      if (target !== undefined) orNothing(() => symlinkSync(target, path))
    }
    watched.clear()
    return lines
  }

  const script = [
    ...placeholders.map((path) => `rmdir ${quoted(join(path, lease))} ${quoted(path)}`),
    ...Array.from(watched, ([path, target]) => {
      const [here, parent] = [quoted(path), quoted(dirname(path))]
      const isDirect = `cd -P ${parent} && [ "$PWD" = ${parent} ]`
      const move = `mv ${here} ${quoted(aside(path))}`
      if (target === undefined) return `${isDirect} && [ -e ${here} -o -L ${here} ] && ${move}`
      const link = quoted(target)
      return `${isDirect} && [ "$(readlink ${here})" != ${link} ] && { ${move}; ln -s -- ${link} ${here}; }`
    }),
  ].join("\n")
  return { existing, placeholders: [...placeholders], release, script }
}
