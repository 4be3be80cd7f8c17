/**
 * Guards the protected paths on which nothing can be mounted: those that do not exist, and symbolic links.
 *
 * The few that caretwire and Git act on become an empty folder while a command runs, which Git does not see. Each
 * command keeps a lease in it, another empty folder, so `rmdir` removes the placeholder only after the last command of
 * any process. Under the other names a folder would upset the tools that read them, so what a command leaves there is
 * renamed when it ends. It is not removed, because the user may have made it meanwhile.
 *
 * Nothing tells who made a file. A background command runs for hours beside the user, so one that appears long after the
 * model last acted on the command is taken for the user's, and stays.
 */
import { mkdirSync, readdirSync, readlinkSync, renameSync, rmdirSync, type Stats, symlinkSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { PROTECTED_IN_GIT } from "../workspace/names.ts"
import { ancestorsOf, look, namesIn, orNothing, resolved } from "./host.ts"

const PLACEHOLDERS = new Set([".cursor", ".cursorignore", "hooks"])
const LEASE = /^\.caretwire-(\d+)-/

export interface Reservations {
  /** The protected paths that exist. None is a link. */
  readonly existing: ReadonlyArray<string>
  readonly placeholders: ReadonlyArray<string>
  /** Renames what has appeared. What appears later stays, unless it belongs to Git or the command's line names it. */
  readonly relax: (line: string) => void
  /** Takes `relax` back, for the paths that are still as they were. */
  readonly tighten: () => void
  /** Acts once, and gives a line for each path that has appeared. */
  readonly release: () => ReadonlyArray<string>
  /** The same as `release`, in `sh`, for when this process has been killed. */
  readonly script: () => string
}

export const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`

/** Git acts on these unasked, and people seldom make them. */
const isOfGit = (path: string): boolean => [".git", ...PROTECTED_IN_GIT].some((part) => path.endsWith(`/${part}`))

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
  const placeholders = new Set<string>()
  /** With the target of the link that belongs there, if any. */
  const watched = new Map<string, string | undefined>()

  const before = glance()
  for (const path of new Set(paths.map((given) => before.linkAbove(given) ?? given))) {
    const info = before.at(path)
    if (info?.isSymbolicLink()) watched.set(path, readlinkSync(path))
    else if (info !== undefined && !(info.isDirectory() && isPlaceholder(path))) existing.push(path)
    else if (!PLACEHOLDERS.has(basename(path)) || !look(dirname(path))?.isDirectory()) watched.set(path, undefined)
    else if (orNothing(() => mkdirSync(join(path, lease), { recursive: true }))) placeholders.add(path)
    else watched.set(path, undefined)
  }

  /** Those that are no longer watched. */
  const relaxed: typeof watched = new Map()
  const lines: Array<string> = []
  /** A name can be set aside more than once, and must not replace the earlier file. */
  let round = 0
  const aside = (path: string): string => `${path}.refused-${id}${round || ""}`

  const changedIn = (these: typeof watched): typeof watched => {
    const now = glance()
    return new Map(
      [...these].filter(([path, target]) =>
        target === undefined ? now.at(path) !== undefined : orNothing(() => readlinkSync(path)) !== target,
      ),
    )
  }
  const setAside = (): void => {
    const after = glance()
    for (const [path, target] of changedIn(watched)) {
      const planted = after.linkAbove(path) ?? path
      if (orNothing(() => (renameSync(planted, aside(planted)), true)))
        lines.push(`\n[${path} is protected, so no command may make it. It is now ${aside(planted)}.]\n`)
      if (target !== undefined) orNothing(() => symlinkSync(target, path))
    }
    round += 1
  }
  const vacate = (path: string): void => {
    placeholders.delete(path)
    const over = namesIn(path).filter((name) => name === lease || (LEASE.test(name) && isStale(name)))
    for (const folder of [...over.map((name) => join(path, name)), path]) orNothing(() => rmdirSync(folder))
  }

  const relax: Reservations["relax"] = (line) => {
    setAside()
    for (const [path, target] of watched) {
      if (isOfGit(path) || line.includes(basename(path))) continue
      watched.delete(path)
      relaxed.set(path, target)
    }
    // The folder would keep the user from making the file, and a new one can only hide more.
    for (const path of placeholders) if (basename(path) === ".cursorignore") vacate(path)
  }
  const tighten = (): void => {
    const changed = changedIn(relaxed)
    for (const [path, target] of relaxed) if (!changed.has(path) && relaxed.delete(path)) watched.set(path, target)
  }
  const release = (): Array<string> => {
    placeholders.forEach(vacate)
    setAside()
    for (const path of changedIn(relaxed).keys())
      lines.push(`\n[${path} is protected, and the user or this command has made it meanwhile. Tell the user.]\n`)
    watched.clear()
    relaxed.clear()
    return lines.splice(0)
  }

  const script = (): string =>
    [
      ...Array.from(placeholders, (path) => `rmdir ${quoted(join(path, lease))} ${quoted(path)}`),
      ...Array.from(watched, ([path, target]) => {
        const [here, parent] = [quoted(path), quoted(dirname(path))]
        const isDirect = `cd -P ${parent} && [ "$PWD" = ${parent} ]`
        const move = `mv ${here} ${quoted(aside(path))}`
        if (target === undefined) return `${isDirect} && [ -e ${here} -o -L ${here} ] && ${move}`
        const link = quoted(target)
        return `${isDirect} && [ "$(readlink ${here})" != ${link} ] && { ${move}; ln -s -- ${link} ${here}; }`
      }),
    ].join("\n")
  return { existing, placeholders: [...placeholders], relax, tighten, release, script }
}
