/** How the history keeps what the model has seen of each file, so that every process comes to the same answer. */
import type { SeenNote } from "../../Message.ts"
import { digest } from "../text/digest.ts"

type Lines = ReadonlyArray<string>

/** A note builds on another only where that saves more than the reference takes. */
const MIN_SHARED_LINES = 10

const idOf = (lines: Lines): string => digest(lines.join(" ")).slice(0, 12)

/**
 * What the latest note on a file says. A history that was cut may lack a note that it builds on. The result then equals
 * no version of the file, so a write needs a new read.
 */
export const recall = (
  notes: ReadonlyArray<SeenNote>,
  path: string,
  isPassedOver?: (note: SeenNote) => boolean,
): Lines | undefined => {
  const latestFirst = notes.filter((note) => note.path === path).sort((a, b) => b.order - a.order)
  const latest = latestFirst.find((note) => !isPassedOver?.(note))
  if (latest === undefined) return undefined
  const chain: Array<SeenNote> = []
  let wanted: string | undefined = latest.id
  for (const note of latestFirst.slice(latestFirst.indexOf(latest))) {
    if (note.id !== wanted) continue
    chain.push(note)
    wanted = note.base?.id
  }
  if (wanted !== undefined) return [`=${wanted}`]
  return chain.reduceRight<Lines>((before, { hashes, base }) => {
    const own = hashes === "" ? [] : hashes.split(" ")
    return base ? before.slice(0, base.head).concat(own, before.slice(before.length - base.tail)) : own
  }, [])
}

/** A note holds only what differs from the `recorded` ones. A `pending` note may never be recorded, so it is no base. */
export const noteOf = (
  path: string,
  lines: Lines,
  recorded: ReadonlyArray<SeenNote>,
  pending: ReadonlyArray<SeenNote>,
): SeenNote => {
  const before = recall(recorded, path) ?? []
  const shared = Math.min(before.length, lines.length)
  let [head, tail] = [0, 0]
  while (head < shared && before[head] === lines[head]) head++
  while (head + tail < shared && before.at(-1 - tail) === lines.at(-1 - tail)) tail++
  const order = 1 + [...recorded, ...pending].reduce((last, note) => Math.max(last, note.order), 0)
  const note = { path, order, id: idOf(lines) }
  if (head + tail < MIN_SHARED_LINES) return { ...note, hashes: lines.join(" ") }
  return { ...note, hashes: lines.slice(head, lines.length - tail).join(" "), base: { id: idOf(before), head, tail } }
}
