/** From a profile to bubblewrap's mounts. It is pure: all that it needs to know about the disk is given. */
import type { Hidden } from "../../Sandbox.ts"
import { ancestorsOf, isWithin } from "./host.ts"
import type { Scratch } from "./scratch.ts"

/** They hold other programs' files and sockets, so a command gets its own. */
export const TEMPORARY = ["/tmp", "/var/tmp"]
const RUNTIME = "/run"
const DEVICES = "/dev"
export const CACHE = "/run/caretwire/cache"

/** Each path exists. */
export interface Layout {
  readonly writable: ReadonlyArray<string>
  readonly readable: ReadonlyArray<string>
  readonly protected: ReadonlyArray<string>
  readonly placeholders: ReadonlyArray<string>
  /** Protected links. Nothing can be mounted on them, but their folders are kept in place. */
  readonly links: ReadonlyArray<string>
  readonly hidden: ReadonlyArray<Hidden>
  /** The file to mount on a hidden one. */
  readonly coverOf: (hidden: Hidden) => string
  /** Those of {@link TEMPORARY} that this machine has. */
  readonly temporary: ReadonlyArray<string>
  readonly scratch: Scratch
  /** A folder that only this command's processes have, by which they are found. */
  readonly mark: string
}

interface Mount {
  readonly path: string
  readonly args: ReadonlyArray<string>
}

const isBelowAny = (folders: ReadonlyArray<string>, path: string): boolean =>
  folders.some((folder) => isWithin(folder, path))

const isReplaced = (path: string): boolean => isBelowAny([...TEMPORARY, RUNTIME, DEVICES], path)

/** What must be brought back for a path to be seen. Under `/tmp` it is the whole tree, since a program needs its libraries. */
const wayTo = (path: string): string | undefined => {
  const chain = [path, ...ancestorsOf(path)]
  const at = chain.findIndex((folder) => TEMPORARY.includes(folder))
  if (at !== -1) return chain[at - 1]
  return isReplaced(path) && chain.length > 1 ? path : undefined
}

const bind = (flag: string, path: string, source = path): Mount => ({ path, args: [flag, source, path] })

export const mountsOf = (layout: Layout): Array<string> => {
  const { writable, placeholders, scratch } = layout
  const restored = [...new Set([...layout.readable, ...writable].flatMap((path) => wayTo(path) ?? []))]
  const hiddenFolders = new Set(layout.hidden.flatMap(({ path, isFolder }) => (isFolder ? [path] : [])))
  /** The nearest mount above a path decides whether it is there at all. */
  const isSeen = (path: string): boolean => {
    const nearest = ancestorsOf(path).find((folder) => hiddenFolders.has(folder) || writable.includes(folder))
    return (
      !hiddenFolders.has(nearest ?? "") && (!isReplaced(path) || isBelowAny(restored, path) || nearest !== undefined)
    )
  }
  const hidden = layout.hidden.filter(({ path }) => isSeen(path))
  const readOnly = layout.protected.filter(isSeen)
  const reserved = placeholders.filter(isSeen)
  const outermost = writable.filter((path) => !isSeen(path) || !ancestorsOf(path).some((up) => writable.includes(up)))

  // A mount point cannot be renamed or removed, even after another mount has covered it. So a guarded path cannot be
  // moved with a parent, and yet `git mv` and hard links meet no border between file systems.
  const guarded = [...hidden.map(({ path }) => path), ...readOnly, ...reserved, ...layout.links.filter(isSeen)]
  const pins = [...new Set(guarded.flatMap(ancestorsOf))]
    .filter((path) => isBelowAny(writable, path) && !outermost.includes(path))
    .sort((a, b) => b.length - a.length)
  const openForWriting = (path: string): Mount => {
    const bound = bind("--bind", path).args
    const inside = pins.filter((pin) => isWithin(path, pin)).flatMap((pin) => ["--tmpfs", pin])
    // The pins need the folder to be there already.
    return { path, args: [...(inside.length > 0 && !isSeen(path) ? bound : []), ...inside, ...bound] }
  }

  // An empty folder would make Git take its files for deleted. One that cannot be entered does not.
  const mask = (one: Hidden): Mount => {
    const { path, isFolder } = one
    const mode = writable.some((inner) => isWithin(path, inner)) ? "0111" : "0000"
    return isFolder ? { path, args: ["--perms", mode, "--tmpfs", path] } : bind("--ro-bind", path, layout.coverOf(one))
  }

  // Parents come first. At one path, the later mount wins.
  const mounts: Array<Mount> = [
    bind("--ro-bind", "/"),
    { path: DEVICES, args: ["--dev", DEVICES] },
    { path: RUNTIME, args: ["--tmpfs", RUNTIME, "--dir", layout.mark] },
    bind("--bind", CACHE, scratch.cache),
    ...layout.temporary.map((path) => bind("--bind", path, scratch.tmp)),
    ...restored.filter((path) => !writable.includes(path)).map((path) => bind("--ro-bind-try", path)),
    ...outermost.map(openForWriting),
    ...readOnly.map((path) => bind("--ro-bind", path)),
    ...reserved.map((path) => bind("--ro-bind", path, scratch.placeholder)),
    ...hidden.map(mask),
  ].sort((a, b) => a.path.length - b.path.length)
  const sealed = [RUNTIME, ...hidden.flatMap(({ path, isFolder }) => (isFolder ? [path] : []))]
  return [...mounts.flatMap(({ args }) => args), ...sealed.flatMap((path) => ["--remount-ro", path])]
}
