/**
 * Which read a write builds on. An edit's read and write share an id and a path, but so may two edits of one batch. So
 * the reads that have been answered wait in line, and each write takes one.
 */
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import { lineDiff } from "../../shared/LineDiff.ts"
import type { BuiltinCall } from "../builtins/registry.ts"
import { areEdits, asEdit } from "../builtins/tools/edit.ts"
import { PLACE_KEPT_MS } from "./batches.ts"
import type { Basis, KnownCall, PastCall, WholeRead } from "./callTypes.ts"
import { NONE, type RunDraft } from "./draft.ts"
import { releaseReads } from "./records.ts"
import { editOf, isPast, shapeOf } from "./repeats.ts"
import { type Change, isSameEdit } from "./sameEdit.ts"
import type { Announcement } from "./types.ts"

const lineOf = ({ run }: RunDraft, key: string): ReadonlyArray<WholeRead> =>
  Option.getOrElse(HashMap.get(run.reads, key), () => NONE)

/** Puts an answered read in line. It replaces those whose write is no longer to be expected. */
export const keepRead = (
  draft: RunDraft,
  key: string,
  given: Omit<WholeRead, "number" | "isUsed" | "batch" | "at">,
): void => {
  const { run, now } = draft
  const line = lineOf(draft, key)
  const read = { ...given, number: (line.at(-1)?.number ?? 0) + 1, isUsed: false, batch: run.batchNumber, at: now }
  const awaited = line.filter(
    ({ isUsed, hold, basis, batch, at }) =>
      !isUsed && hold !== undefined && basis !== undefined && batch === read.batch && now < at + PLACE_KEPT_MS,
  )
  run.reads = HashMap.set(run.reads, key, [...awaited, read])
  // After a read that failed, no write comes.
  if (read.hold === "announced-edit" && read.basis !== undefined && read.order !== undefined)
    run.unwritten = [...run.unwritten, { fileKey: key, wireId: read.wireId, order: read.order, at: now }]
}

/** How many lines must be added or removed to make one of the two texts from the other. */
const distance = (basis: Basis, content: string): number => {
  const diff = basis === undefined ? undefined : lineDiff(basis ?? "", content)
  return diff?.reduce((sum, { _tag, items }) => (_tag === "Equal" ? sum : sum + items.length), 0) ?? Infinity
}

/** Writes need not come in the order of their reads. With the wrong read, a write would undo what the two differ in. */
const nearest = (line: ReadonlyArray<WholeRead>, { request }: BuiltinCall): WholeRead | undefined => {
  if (line.length < 2 || request._tag !== "Write" || typeof request.content !== "string") return line[0]
  const { content } = request
  const distances = line.map(({ basis }) => distance(basis, content))
  return line[distances.indexOf(Math.min(...distances))]
}

/** The read whose earlier edit the write repeats, or else the nearest in line, or else one from before this Run. */
export const readFor = (draft: RunDraft, key: string, write: BuiltinCall): WholeRead | undefined => {
  const all = lineOf(draft, key)
  const ofEdits = all.filter(({ hold }) => hold !== undefined)
  const reads = ofEdits.length > 0 ? ofEdits : all
  const line = [...reads, ...reads.flatMap((read) => (read.rival ? [{ ...read, ...read.rival }] : []))]
  const read =
    line.find(({ repeats, basis }) => repeats?.shapes.includes(shapeOf(asEdit(write, basis)))) ??
    (line.length > 1 ? line.find((read) => repeatedOutOfOrder(draft, key, read, write)) : undefined) ??
    nearest(line, write)
  const past = read === undefined ? draft.run.past.bases.get(key) : undefined
  return past === undefined ? read : { ...FROM_THE_PAST, ...past, basis: past.basis() }
}

/** The edit that a write of this shape repeats through its read, as that edit stands now. */
export const repeatedThrough = (
  { run }: RunDraft,
  { repeats }: WholeRead,
  shape: string,
): KnownCall | PastCall | undefined => {
  const edit = repeats && (isPast(repeats) ? repeats : Option.getOrUndefined(HashMap.get(run.calls, repeats.id)))
  return edit?.shapes.includes(shape) ? edit : undefined
}

/** A write that comes without a read of its own may have been recorded with no basis, or with that of another read. */
export const formerShapes = ({ run }: RunDraft, write: BuiltinCall): ReadonlyArray<string> => {
  if (write.request._tag !== "Write") return NONE
  const edits = run.past.lastBatch.get(editOf(write.request.path)) ?? NONE
  return [shapeOf(write), ...edits.map(({ basis }) => shapeOf(asEdit(write, basis())))]
}

const changeOf = (basis: Basis, { edits }: PastCall["args"]): Change | undefined =>
  typeof basis === "string" && areEdits(edits) ? { basis, edits } : undefined

/** The read that still waits for the write of this past edit. */
const readOf = (draft: RunDraft, key: string, edit: PastCall): WholeRead | undefined =>
  lineOf(draft, key).find(({ repeats }) => repeats === edit)

/**
 * A read is given the old text of the first past edit of its file. The service may be asking for another of them, and
 * has then applied that one to the wrong text.
 */
export const repeatedOutOfOrder = (
  draft: RunDraft,
  key: string,
  { repeats: taken, basis }: WholeRead,
  write: BuiltinCall,
): PastCall | undefined => {
  if (taken === undefined || !isPast(taken)) return undefined
  const { past, repeated } = draft.run
  const asked = changeOf(basis, asEdit(write, basis).args)
  return past.lastBatch.get(editOf(String(write.args["path"])))?.find((edit) => {
    if (edit.wireId !== taken.wireId) return false
    if (HashSet.has(repeated, edit.position) && readOf(draft, key, edit) === undefined) return false
    const own = edit.basis()
    const recorded = changeOf(own, edit.args)
    return edit.shapes.includes(shapeOf(asEdit(write, own))) || (recorded && asked && isSameEdit(recorded, asked))
  })
}

/** The write has shown that its read was for `edit`. So the edit for which that read was taken is still to come. */
export const correctRead = (draft: RunDraft, key: string, read: WholeRead, edit: PastCall): void => {
  const { run } = draft
  const [line, taken] = [lineOf(draft, key), read.repeats]
  if (taken === undefined || !isPast(taken) || taken === edit || !line.includes(read)) return
  const other = readOf(draft, key, edit)
  if (other === undefined) run.repeated = HashSet.remove(run.repeated, taken.position)
  else {
    const corrected = line.map((one) => (one === other ? { ...one, repeats: taken } : one))
    run.reads = HashMap.set(run.reads, key, corrected)
  }
}

const FROM_THE_PAST = {
  number: 0,
  id: undefined,
  wireId: null,
  order: undefined,
  repeats: undefined,
  batch: -1,
  at: 0,
}

/** Takes a read out of line. The last one stays, by which its write is known if it comes again. */
export const useRead = (draft: RunDraft, key: string, read: WholeRead): void => {
  const { run } = draft
  const line = lineOf(draft, key)
  const place = line.findIndex((other) => other.number === read.number)
  const rival = { basis: read.basis, repeats: read.repeats }
  const rest = line.flatMap((other, index) => (index === place ? [] : [index < place ? { ...other, rival } : other]))
  const used = { ...read, isUsed: true, repeats: undefined, rival: undefined }
  run.reads = HashMap.set(run.reads, key, rest.length > 0 ? rest : [used])
  const isAwaited = (order: number): boolean => rest.some((other) => other.order === order)
  run.unwritten = run.unwritten.filter(({ fileKey, order }) => fileKey !== key || isAwaited(order))
}

/** Notes that a completion is due for an edit that has come to its write. */
export const countWrite = ({ run }: RunDraft, wireId: string, by = 1): void => {
  const count = Option.getOrElse(HashMap.get(run.written, wireId), () => 0) + by
  run.written = count > 0 ? HashMap.set(run.written, wireId, count) : HashMap.remove(run.written, wireId)
}

/** A call that is completed after its read will have no write. Under a shared id, the completion may be another call's. */
export const receiveCompletion = (draft: RunDraft, wireId: string | null, kind: Announcement["kind"]): void => {
  const { turn, run } = draft
  const mayBeEdit = kind === undefined || kind === "editToolCall"
  if (wireId === null || !(mayBeEdit || kind === "readToolCall")) return
  if (mayBeEdit && HashMap.has(run.written, wireId)) return countWrite(draft, wireId, -1)
  const read = turn.heldReads.findLast(
    ({ facts, hold }) => facts.wireId === wireId && (mayBeEdit || hold === "may-be-edit"),
  )
  releaseReads(draft, (held) => held === read)
  if (mayBeEdit && run.unwritten.length > 0) run.unwritten = run.unwritten.filter((edit) => edit.wireId !== wireId)
}
