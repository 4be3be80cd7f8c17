/** Each hidden path is a mount, and bubblewrap's time grows with the square of their number. So crowds are covered whole. */
import { dirname } from "node:path"
import type { Hidden } from "../../Sandbox.ts"
import { ancestorsOf, isWithin, namesIn } from "./host.ts"

/** Above this many, a folder in which all is hidden is covered. A command then loses only the names. */
const SLOW = 100
/** Above this many, the fullest folders are covered with all that is in them, since no command could start otherwise. */
const TOO_MANY = 2_000
const CROWD = 20

/** `open` are the folders that must stay, with those above them. */
export const withCrowdsCovered = (
  hidden: ReadonlyArray<Hidden>,
  open: ReadonlyArray<string>,
): ReadonlyArray<Hidden> => {
  if (hidden.length <= SLOW) return hidden
  const mayCover = (folder: string): boolean =>
    open.some((one) => isWithin(one, folder)) && !open.some((one) => isWithin(folder, one))
  const counts = new Map<string, number>()
  const covered = new Set<string>()
  const count = (path: string, by: number): void =>
    void counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + by)
  let left = hidden.length
  const cover = (folder: string): void => {
    left -= (counts.get(folder) ?? 0) - 1
    covered.add(folder)
    count(folder, 1)
  }

  for (const { path, standIn } of hidden) count(path, standIn === undefined ? 1 : 0)
  const folders = [...new Set(hidden.flatMap(({ path }) => ancestorsOf(path)))].filter(mayCover)
  for (const folder of folders.sort((a, b) => b.length - a.length))
    if (counts.get(folder) && counts.get(folder) === namesIn(folder).length) cover(folder)
  for (const [folder, size] of [...counts].sort(([, a], [, b]) => b - a))
    if (left > TOO_MANY && size >= CROWD && !covered.has(folder) && mayCover(folder)) cover(folder)

  return [...hidden, ...Array.from(covered, (path) => ({ path, isFolder: true }))].filter(
    ({ path }) => !ancestorsOf(path).some((folder) => covered.has(folder)),
  )
}
