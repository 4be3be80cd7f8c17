/** Puts kept versions back on disk. It follows no link, and replaces only what it has just seen to be as expected. */
import { randomUUID } from "node:crypto"
import * as fs from "node:fs"
import type { Contents } from "./Contents.ts"
import { breathe, bytesOf, codeOf, look, lstat, messageOf, onDisk, orElse, parentsOf, SAFELY } from "./disk.ts"
import { FILE, isKept, isSame, kindOf, LINK, type Transition, type Version } from "./steps.ts"
import { isAsBefore } from "./State.ts"

const BATCH_BYTES = 32 * 2 ** 20
const PERMISSIONS = 0o7777

/** Why a path was left as it is. */
export interface Obstacle {
  readonly reason: "changed" | "not-empty" | "not-kept" | "failed"
  readonly message: string
}

export const CHANGED: Obstacle = { reason: "changed", message: "it was changed later" }
const NOT_EMPTY: Obstacle = { reason: "not-empty", message: "it is a folder with other files in it" }
export const NOT_KEPT: Obstacle = {
  reason: "not-kept",
  message: "it is too large, cannot be read, or was moved from a place that undo does not cover",
}
const LOST: Obstacle = {
  reason: "not-kept",
  message: "its copy in the store is lost or damaged, or needs Git to be read",
}

/** `before` is what is on disk, and `seen` how it looked just before it was read. */
export interface Move extends Transition {
  readonly seen: fs.Stats | undefined
}

const parentOf = (path: string): string => parentsOf(path).at(-1) ?? "."

/** Tools such as Go's leave folders that even their owner may not change. */
const unlocking = (root: string, folder: string, change: () => void): void => {
  const mode = (lstat(root, folder)?.mode ?? 0o700) & PERMISSIONS
  if ((mode & 0o300) === 0o300) return change()
  fs.chmodSync(onDisk(root, folder), mode | 0o300)
  try {
    change()
  } finally {
    fs.chmodSync(onDisk(root, folder), mode)
  }
}

const isUntouched = (now: fs.Stats | undefined, seen: fs.Stats | undefined): boolean =>
  now === undefined || seen === undefined
    ? now === seen
    : // A change through another hard link, which may be ours, moves the one time and not the content.
      now.isDirectory()
      ? seen.isDirectory()
      : isAsBefore({ ...seen, ctimeMs: seen.nlink > 1 ? now.ctimeMs : seen.ctimeMs }, now)

const setContent = (fd: number, bytes: Buffer): void => {
  for (let at = 0; at < bytes.length;) at += fs.writeSync(fd, bytes, at, bytes.length - at, at)
  fs.ftruncateSync(fd, bytes.length)
}

const fill = (fd: number, bytes: Buffer, { mode, uid, gid }: Version): void => {
  try {
    const present = fs.readFileSync(fd)
    try {
      setContent(fd, bytes)
    } catch (error) {
      // A file that is half restored would pass for a later change, and never be tried again.
      orElse(() => setContent(fd, present), undefined)
      throw error
    }
    // Only root may give a file away, but an owner may choose its group.
    const now = fs.fstatSync(fd)
    if (now.gid !== gid) orElse(() => fs.fchownSync(fd, -1, gid), undefined)
    if (now.uid !== uid) orElse(() => fs.fchownSync(fd, uid, -1), undefined)
    if (fs.fstatSync(fd).mode !== mode) fs.fchmodSync(fd, mode & PERMISSIONS)
  } finally {
    fs.closeSync(fd)
  }
}

/**
 * A file that is there is written in place, which keeps its ACL and its other names. If those names are not known to
 * be the original's, they may be outside the folder, so the file is replaced. `FileSystem` cannot do that for a
 * name that is not UTF-8.
 */
const writeFile = (root: string, path: string, bytes: Buffer, version: Version, now: fs.Stats | undefined): void => {
  const file = onDisk(root, path)
  const isOwn = now !== undefined && (now.nlink === 1 || now.ino === version.ino)
  const fd = isOwn ? orElse(() => fs.openSync(file, SAFELY | fs.constants.O_RDWR), undefined) : undefined
  if (fd !== undefined) return fill(fd, bytes, version)
  const temporary = onDisk(root, `${parentOf(path)}/.caretwire-${randomUUID()}.tmp`)
  unlocking(root, parentOf(path), () => {
    try {
      fill(fs.openSync(temporary, "wx+", 0o600), bytes, version)
      fs.renameSync(temporary, file)
    } catch (error) {
      fs.rmSync(temporary, { force: true })
      throw error
    }
  })
}

const isInTheWay = ({ before, after }: Move): boolean =>
  before !== undefined && !isSame(before, after) && (kindOf(before) !== kindOf(after) || kindOf(before) === LINK)

const clear = (root: string, { path, seen }: Move): Obstacle | undefined => {
  if (!isUntouched(look(root, path), seen)) return CHANGED
  unlocking(root, parentOf(path), () => (seen?.isDirectory() ? fs.rmdirSync : fs.unlinkSync)(onDisk(root, path)))
  return undefined
}

const put = (root: string, move: Move, version: Version, bytes: Buffer | undefined): Obstacle | undefined => {
  const { path, before, seen } = move
  const now = look(root, path)
  if (isSame(before, version)) {
    // It may have gone with another spelling of its name, on a file system without letter case.
    if (now !== undefined) return undefined
  } else if (
    !isUntouched(now, isInTheWay(move) ? undefined : seen) &&
    !(now?.ino === version.ino && now.nlink > 1 && bytes && fs.readFileSync(onDisk(root, path)).equals(bytes))
  )
    return CHANGED
  if (kindOf(version) === FILE && bytes === undefined) return LOST
  for (const parent of parentsOf(path)) {
    const stats = lstat(root, parent)
    if (stats === undefined) fs.mkdirSync(onDisk(root, parent))
    else if (!stats.isDirectory()) return CHANGED
  }
  if (bytes !== undefined) writeFile(root, path, bytes, version, now)
  else if (kindOf(version) === LINK)
    unlocking(root, parentOf(path), () => fs.symlinkSync(bytesOf(version.id), onDisk(root, path)))
  else {
    if (now === undefined) unlocking(root, parentOf(path), () => fs.mkdirSync(onDisk(root, path), 0o700))
    if (lstat(root, path)?.gid !== version.gid)
      orElse(() => fs.lchownSync(onDisk(root, path), -1, version.gid), undefined)
    fs.chmodSync(onDisk(root, path), version.mode & PERMISSIONS)
  }
  return undefined
}

/** Groups of files that fit in memory together. */
export const inBatches = <A>(items: ReadonlyArray<A>, sizeOf: (item: A) => number): Array<Array<A>> => {
  const batches: Array<Array<A>> = []
  let room = 0
  for (const item of items) {
    if ((room -= sizeOf(item) + 2 ** 14) < 0) {
      batches.push([])
      room = BATCH_BYTES - sizeOf(item)
    }
    batches.at(-1)?.push(item)
  }
  return batches
}

/** Makes the moves, which are sorted by path, and gives those that it could not make. */
export const restore = async (
  root: string,
  contents: Contents,
  moves: ReadonlyArray<Move>,
): Promise<Map<string, Obstacle>> => {
  const obstacles = new Map<string, Obstacle>()
  const tryTo = (path: string, action: () => Obstacle | undefined): void => {
    if (obstacles.has(path)) return
    try {
      const obstacle = action()
      if (obstacle !== undefined) obstacles.set(path, obstacle)
    } catch (error) {
      obstacles.set(path, codeOf(error) === "ENOTEMPTY" ? NOT_EMPTY : { reason: "failed", message: messageOf(error) })
    }
  }
  const filesIn = (some: ReadonlyArray<Move>): Array<Version> =>
    some.flatMap(({ after }) => (after && kindOf(after) === FILE ? [after] : []))

  for (const { path, before, after } of moves) {
    // What is overwritten must be kept too, or this could not be undone.
    const isPossible = isSame(before, after) || (isKept(after) && (isKept(before) || kindOf(before) !== FILE))
    if (!isPossible) obstacles.set(path, NOT_KEPT)
  }
  for (const batch of inBatches(moves.filter(isInTheWay).reverse(), ({ after }) => after?.size ?? 0)) {
    const found = await contents.read(filesIn(batch))
    for (const move of batch)
      tryTo(move.path, () => (filesIn([move]).every(({ id }) => found.has(id)) ? clear(root, move) : LOST))
    await breathe()
  }
  for (const batch of inBatches(moves, ({ after }) => after?.size ?? 0)) {
    const found = await contents.read(filesIn(batch))
    for (const move of batch) {
      const { path, after } = move
      if (after !== undefined)
        tryTo(path, () => put(root, move, after, kindOf(after) === FILE ? found.get(after.id) : undefined))
    }
    await breathe()
  }
  return obstacles
}
