/**
 * What the model has seen of a file, and whether a write would discard a change that it has not seen.
 *
 * A view is the file as the model knows it, with a short hash in the place of each line. It does no I/O.
 */
import { digest } from "../internal/text/digest.ts"
import { listDiff } from "./LineDiff.ts"

export type View = ReadonlyArray<string>

/** A file's text, `null` if there is no file, or anything that tells one version of a file with no text from another. */
export type Version = string | null | { readonly identity: string }

/** Lines from `start` up to `end`, counted from 0. */
export interface Range {
  readonly start: number
  readonly end: number
}

const HASH_LENGTH = 5
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
/** A longer file is known only as a whole, so that what is stored of it never passes 300 kB. */
const MAX_LINES = 50_000
/** These two stand for a whole file. No line's hash has their characters. */
const WHOLE = "="
const MISSING = ".".repeat(HASH_LENGTH)

/** FNV-1a. It need only tell a line from its own earlier text. */
const hashOf = (text: string): string => {
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  hash ^= hash >>> 16
  let letters = ""
  for (let shift = 0; shift < 6 * HASH_LENGTH; shift += 6) letters += ALPHABET[(hash >>> shift) & 63]
  return letters
}

export const viewOf = (version: Version): View => {
  if (version === null) return [MISSING]
  if (typeof version !== "string") return [WHOLE + hashOf(version.identity).slice(1)]
  const lines = version.split("\n", MAX_LINES + 1)
  if (lines.length > MAX_LINES) return viewOf({ identity: digest(version) })
  // A last line gains its line end when text is added after it, and is still the same line.
  if (lines.at(-1) === "") lines.pop()
  return lines.map(hashOf)
}

const hasLines = ([first]: View): boolean => first !== MISSING && !first?.startsWith(WHOLE)

/** The range of the present file, and the lines that another view has in its place. */
interface Hunk extends Range {
  readonly lines: View
}

const hunksOf = (present: View, other: View): Array<Hunk> => {
  const hunks: Array<Hunk> = []
  let at = 0
  for (const { _tag, items } of listDiff(present, other)) {
    const end = _tag === "Insert" ? at : at + items.length
    if (_tag !== "Equal") {
      const { start = at, lines = [] } = (hunks.at(-1)?.end === at && hunks.pop()) || {}
      hunks.push({ start, end, lines: _tag === "Insert" ? lines.concat(items) : lines })
    }
    at = end
  }
  return hunks
}

/** Hunks that overlap each leave their lines. */
const patched = (present: View, hunks: ReadonlyArray<Hunk>): View => {
  const parts: Array<View> = []
  let at = 0
  for (const { start, end, lines } of hunks.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    parts.push(present.slice(at, start), lines)
    at = Math.max(at, end)
  }
  return [...parts, present.slice(at)].flat()
}

/**
 * The view after a read. A range shows only the changes in it or, for removed lines, next to it. A file that is read
 * for the first time has no unseen change, whatever the range.
 */
export const afterRead = (known: View | undefined, present: View, range?: Range): View => {
  if (known === undefined || range === undefined || !hasLines(known) || !hasLines(present)) return present
  const unseen = hunksOf(present, known).flatMap((hunk): Array<Hunk> => {
    if (hunk.start === hunk.end) return hunk.start >= range.start && hunk.start <= range.end ? [] : [hunk]
    if (hunk.end <= range.start || hunk.start >= range.end) return [hunk]
    return [
      { start: hunk.start, end: range.start, lines: [] },
      { start: range.end, end: hunk.end, lines: [] },
    ].filter(({ start, end }) => start < end)
  })
  return patched(present, unseen)
}

/** The view after the model has changed `present` to `next`. What it had not seen stays unseen. */
export const afterWrite = (known: View | undefined, present: View, next: View): View => {
  const unseen = known === undefined ? [] : hunksOf(present, known)
  if (known === undefined || unseen.length === 0) return next
  const ours = hunksOf(present, next)
  if ([known, present, next].every(hasLines)) return patched(present, [...unseen, ...ours])
  return ours.length === 0 ? next : known
}

/** Lines that are added just where others were removed may be those lines again, with an edit. */
const collides = (ours: Hunk, unseen: Hunk): boolean =>
  (ours.start < unseen.end && unseen.start < ours.end) ||
  (unseen.start === unseen.end &&
    ours.lines.length > ours.end - ours.start &&
    (ours.start === unseen.start || ours.end === unseen.start))

const distance = (hunks: ReadonlyArray<Hunk>): number =>
  hunks.reduce((sum, { start, end, lines }) => sum + end - start + lines.length, 0)

/**
 * Whether changing `present` to `next` would discard an unseen change. If so, it gives the lines that hold all unseen
 * changes, or `file` if the file is known only as a whole.
 */
export const discarded = (known: View | undefined, present: View, next: View): Range | "file" | undefined => {
  if (known === undefined) return undefined
  const unseen = hunksOf(present, known)
  const [first, last] = [unseen[0], unseen.at(-1)]
  if (first === undefined || last === undefined) return undefined
  const ours = hunksOf(present, next)
  if (ours.length === 0) return undefined
  if (![known, present, next].every(hasLines)) return "file"
  // Among equal lines, two diffs may put one change in different places. Changes that leave each other alone add up.
  const isLost =
    ours.some((one) => unseen.some((other) => collides(one, other))) ||
    distance(hunksOf(known, next)) < distance(unseen) + distance(ours)
  return isLost ? { start: first.start, end: last.end } : undefined
}
