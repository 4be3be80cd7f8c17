/**
 * Which requests repeat a recorded call. The records are all that a Run knows of the Runs before it, so the rule is the
 * same in the process that made a call and in any other.
 *
 * The service may ask again after a resume, and some models give every call the same id, so an id alone proves nothing.
 * `isRepeat` is the rule, and the rest finds the calls to put to it.
 */
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { JsonObject } from "effect/Schema"
import * as Struct from "effect/Struct"
import type { CallMemo, ToolCallPart, ToolMessage } from "../../Message.ts"
import { fromStored } from "../builtins/registry.ts"
import { areEdits } from "../builtins/tools/edit.ts"
import { basisOf } from "../builtins/tools/read.ts"
import { safeCallId } from "../history/repair.ts"
import { digest } from "../text/digest.ts"
import { applySplice } from "../text/splice.ts"
import { settlements } from "./answers.ts"
import type { Basis, Hold, Job, KnownCall, Past, PastCall, Recorded, Settlement } from "./callTypes.ts"
import { NONE, type RunDraft } from "./draft.ts"
import { changesFile, looksRenumbered, mayChangeFile, numbered } from "./records.ts"
import type { TurnState } from "./types.ts"

/** The key under which a write finds the read that it builds on. */
export const fileKey = (wireId: string, path: string): string => `${wireId} ${path}`

const areAnswers = Schema.is(
  Schema.Array(Schema.Struct({ id: Schema.String, selected: Schema.Array(Schema.String), text: Schema.String })),
)

const settlementOf = ({ content, isError, memo }: ToolMessage): Settlement => {
  if (memo?.neverStarted) return settlements.neverStarted
  if (areAnswers(memo?.exact)) return { content, isError, answers: memo.exact }
  const builtin = fromStored(memo?.exact, content)
  return { content, isError, ...(builtin && { builtin }) }
}

interface Pair {
  readonly call: ToolCallPart
  readonly batch: number
  ended: PastCall["ended"] | undefined
  wasInterrupted?: boolean | undefined
}

/** A result belongs to the earliest call with its id that has none, in the latest batch with such a call. */
const pairsIn = (recorded: Recorded): { pairs: Array<Pair>; changes: number } => {
  const links: Array<Recorded> = []
  for (let link: Recorded | undefined = recorded; link !== undefined; link = link.before) links.push(link)
  const pairs: Array<Pair> = []
  const open = new Map<string, Array<Pair>>()
  let changes = 0
  for (const { entry, batch } of links.reverse()) {
    const id = safeCallId(entry.id)
    if ("args" in entry) {
      const pair = { call: { ...entry, id }, batch: entry.memo?.batch ?? batch, ended: undefined }
      pairs.push(pair)
      if (open.get(id)?.[0]?.batch !== pair.batch) open.delete(id)
      push(open, id, pair)
      continue
    }
    const [pair, settlement] = [open.get(id)?.shift(), settlementOf(entry)]
    const wasCutOff = entry.isInterrupted && pair !== undefined && mayChangeFile(pair.call, pair.call.memo?.kind)
    if (changesFile(settlement.builtin) || wasCutOff) changes++
    if (pair === undefined) continue
    pair.ended = { settlement, changes }
    pair.wasInterrupted = entry.isInterrupted
  }
  return { pairs, changes }
}

const push = <A>(lists: Map<string, Array<A>>, key: string, item: A): void =>
  void (lists.get(key)?.push(item) ?? lists.set(key, [item]))

/** Only one of a turn's bases is likely to be needed, so each is put together when it is asked for. */
const basisIn = (pairs: ReadonlyArray<Pair>, position: number): Basis => {
  const splices = []
  let basis = pairs[position]?.call.memo?.basis
  while (typeof basis === "object" && basis !== null) {
    splices.push(basis)
    do position--
    while (position >= 0 && pairs[position]?.call.id !== basis.from)
    basis = pairs[position]?.call.memo?.basis
  }
  if (typeof basis !== "string") return splices.length === 0 ? basis : undefined
  return splices.reduceRight(applySplice, basis)
}

/** The recorded calls that have no result, by id, each with the text that it was made from if it is an edit. */
export const withoutResults = (recorded: Recorded | undefined): Map<string, { call: ToolCallPart; basis: Basis }> => {
  const pairs = recorded ? pairsIn(recorded).pairs : []
  return new Map(
    pairs.flatMap(({ call, ended }, position) => (ended ? [] : [[call.id, { call, basis: basisIn(pairs, position) }]])),
  )
}

/** The recorded calls that were interrupted or have no result, in order, each with its text if it is an edit. */
export const unfinishedIn = (recorded: Recorded | undefined): Array<{ call: ToolCallPart; basis: Basis }> => {
  const pairs = recorded ? pairsIn(recorded).pairs : []
  return pairs.flatMap(({ call, ended, wasInterrupted }, position) =>
    ended && !wasInterrupted ? [] : [{ call, basis: basisIn(pairs, position) }],
  )
}

const changesText = ({ name }: ToolCallPart): boolean => name === "edit" || name === "write"

const isWholeRead = ({ name, args, memo }: ToolCallPart): boolean =>
  memo?.kind === "builtin" && name === "read" && !("offset" in args) && !("limit" in args)

/** What stays the same when an edit is made again from another text. */
const linesAddedBy = ({ args: { edits } }: ToolCallPart): string | undefined => {
  if (!areEdits(edits)) return undefined
  const old = new Set(edits.flatMap(({ oldText }) => oldText.split("\n")))
  return edits.flatMap(({ newText }) => newText.split("\n").filter((line) => !old.has(line))).join("\n")
}

const isHalfOrEdit = (call: ToolCallPart): boolean =>
  isWholeRead(call) || (call.memo?.kind === "builtin" && changesText(call))

/** Whether a call may be the one that was made in the place of another, which has left no result to repeat. */
const mayReplace = (call: ToolCallPart, voided: ToolCallPart): boolean => {
  if (shapeOf(call) === shapeOf(voided)) return true
  if (!isHalfOrEdit(call) || !isHalfOrEdit(voided) || call.args["path"] !== voided.args["path"]) return false
  if (isWholeRead(call)) return false
  const [ours, theirs] = [linesAddedBy(call), linesAddedBy(voided)]
  return ours === undefined || theirs === undefined ? call.name !== "write" || voided.name !== "write" : ours === theirs
}

/** What a Run knows of the calls that the turn made before it. */
export const recall = ({ recorded, rejoined }: Pick<TurnState, "recorded" | "rejoined">): Past => {
  if (recorded === undefined) return NO_PAST
  const { pairs, changes } = pairsIn(recorded)
  const laterBatches = new Map(rejoined.map(({ id, batch }) => [id, batch]))
  const ids = new Set<string>()
  const byId = new Map<string, Array<PastCall>>()
  const lastBatch = new Map<string, Array<PastCall>>()
  const bases = new Map<string, { basis: () => Basis; isUsed: boolean; hold: Hold | undefined }>()
  const failedEdits = new Map<string, Array<number>>()
  const voided = new Map<string, Array<ToolCallPart>>()
  const shared = new Set<string>()
  const nextLongIds = new Map<string, { base: string; count: number }>()
  const lastVisits = new Map(
    pairs.flatMap(({ call, batch, ended }) =>
      call.memo?.kind === "builtin" && !ended?.settlement.neverStarted ? [[String(call.args["path"]), batch]] : [],
    ),
  )
  pairs.forEach(({ call, batch: first, ended = { settlement: settlements.lost, changes } }, position) => {
    const { id, memo, args } = call
    const batch = laterBatches.get(id) ?? first
    const wireId =
      memo === undefined
        ? (looksRenumbered(id, (id) => ids.has(id)) ?? nextLongIds.get(id)?.base ?? id)
        : memo.wireId === undefined
          ? id
          : memo.wireId
    const { builtin, neverStarted = false } = ended.settlement
    const isEdit = memo?.basis !== undefined
    const path = String(args["path"])
    const hasFailed = isEdit && builtin?._tag === "Failed"
    // Once the model has come back to the file, the failure must not hide the edit that is made in its place.
    const isVoid = neverStarted || (hasFailed && (lastVisits.get(path) ?? 0) > first)
    const basis = (): Basis => (isEdit ? basisIn(pairs, position) : builtin && basisOf(builtin))
    ids.add(id)
    // The number of a long id is lost in its digest, so the next such id is worked out ahead.
    const { base, count } = nextLongIds.get(id) ?? { base: id, count: 1 }
    const next = numbered(base, count + 1)
    if (next !== `${base}_${count + 1}`) nextLongIds.set(next, { base, count: count + 1 })
    if (wireId !== null && (isEdit || isWholeRead(call)))
      bases.set(fileKey(wireId, path), { basis, isUsed: isEdit && !isVoid, hold: isEdit ? "may-be-edit" : undefined })
    // A whole write that comes after another call under its id cannot have been replaced by that call.
    if (isVoid && call.name === "write" && !isEdit && wireId !== null && byId.has(wireId)) shared.add(wireId)
    if (isVoid) return wireId === null ? undefined : push(voided, wireId, call)
    if (hasFailed) push(failedEdits, path, position)
    const shapes = [...shapesOf(call, memo?.announcedOnly ?? NONE), ...(isEdit ? [editOf(path)] : [])]
    const past = { position, id, kind: memo?.kind, wireId, batch, shapes, args, ended, basis }
    if (wireId !== null) {
      // A read that was reported before its write came is no other call than that edit.
      const before = pairs[byId.get(wireId)?.at(-1)?.position ?? -1]?.call
      if (isEdit && before?.memo?.mayBeginEdit && before.args["path"] === path) byId.get(wireId)?.pop()
      push(byId, wireId, past)
    }
    // The service has read the history, so it may also ask under the id that the call has there.
    if (wireId !== id) push(byId, id, past)
    if (batch === recorded.batch) for (const shape of shapes) push(lastBatch, shape, past)
  })
  // A call that has nothing to repeat still shows that its id is shared.
  for (const [wireId, calls] of voided) {
    const named = pairs[byId.get(wireId)?.[0]?.position ?? -1]?.call
    if (named && (shared.has(wireId) || !calls.every((call) => mayReplace(named, call)))) byId.delete(wireId)
  }
  return { ids, byId, lastBatch, bases, failedEdits, batch: recorded.batch, changes }
}

/** How an earlier call of the turn stands to a request that has its tool, its arguments, and its id or none. */
type Standing =
  | {
      readonly run: "this"
      readonly hasId: boolean
      readonly isRunning: boolean
      /** Whether a call, text, thinking or an announcement came after its result. */
      readonly hasModelMovedOn: boolean
    }
  | {
      readonly run: "earlier"
      /** Whether both have the id, and it names no other call. */
      readonly hasOwnId: boolean
      readonly wasInLastBatch: boolean
      readonly wasRepeatedInThisRun: boolean
    }

const isRepeat = (call: Standing): boolean =>
  call.run === "this"
    ? call.hasId && (call.isRunning || !call.hasModelMovedOn)
    : !call.wasRepeatedInThisRun && (call.hasOwnId || call.wasInLastBatch)

const withSortedKeys = (_: string, value: unknown): unknown =>
  Predicate.isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

const DIGEST_LENGTH = 64

/** The same for two calls with equal tools and arguments, and never longer than a digest. */
export const shapeOf = ({ name, args }: { readonly name: string; readonly args: JsonObject }): string => {
  const json = JSON.stringify([name, args], withSortedKeys)
  return json.length <= DIGEST_LENGTH ? json : digest(json)
}

/** A request without an announcement also fits a call from which the announcement's arguments are left out. */
export const unannounced = (shape: string): string => `unannounced ${shape}`

/** The shape by which the read of an edit finds that edit, whose arguments are not known until its write. */
export const editOf = (path: string): string => `edit ${path}`

/** The shapes that a call answers to. The first is its own. */
export const shapesOf = (
  { name, args }: ToolCallPart,
  announcedOnly: ReadonlyArray<string>,
  own: string = shapeOf({ name, args }),
): readonly [own: string, ...others: Array<string>] => {
  if (announcedOnly.length === 0) return [own]
  return [own, unannounced(shapeOf({ name, args: Struct.omit(args, announcedOnly) }))]
}

export const kindOf = ({ _tag }: Job): CallMemo["kind"] =>
  _tag === "Tool" ? "tool" : _tag === "Builtin" ? "builtin" : "question"

/** A call as the service asks for it. */
export interface Asked {
  readonly kind: CallMemo["kind"]
  /** The service's id in its safe form, or `null` if it gave none. */
  readonly wireId: string | null
  /** The shapes that it may have, the likeliest first. */
  readonly shapes: ReadonlyArray<string>
}

export const wireIdOf = (sent: string | undefined): Asked["wireId"] => (sent ? safeCallId(sent) : null)

const keyOf = (kind: Asked["kind"], wireId: Asked["wireId"], shape: string): string => `${kind} ${wireId} ${shape}`

/** The call that a request repeats. `isOfTool` tells apart the tools whose requests look alike. */
export const repeatedBy = (
  draft: RunDraft,
  asked: Asked,
  isOfTool: (call: KnownCall | PastCall) => boolean = () => true,
): KnownCall | PastCall | undefined => {
  for (const shape of asked.shapes) {
    for (const find of [inThisRun, inEarlierRuns]) {
      const found = find(draft, asked, shape)
      if (found !== undefined && isOfTool(found)) return found
    }
  }
  return undefined
}

/** Only the latest equal call can count, since it came after the others. */
const inThisRun = ({ run }: RunDraft, { kind, wireId }: Asked, shape: string): KnownCall | undefined => {
  const id = HashMap.get(run.latest, keyOf(kind, wireId, shape))
  const known = Option.getOrUndefined(Option.flatMap(id, (id) => HashMap.get(run.calls, id)))
  // A read may have become an edit since.
  if (known === undefined || !known.shapes.includes(shape)) return undefined
  const { ended } = known
  const hasModelMovedOn = ended !== undefined && run.moves > ended.moves
  return isRepeat({ run: "this", hasId: wireId !== null, isRunning: !ended, hasModelMovedOn }) ? known : undefined
}

/** The past call that this id names, if it names no other call. */
const soleUnder = ({ run }: RunDraft, wireId: Asked["wireId"]): ReadonlyArray<PastCall> => {
  const named = wireId === null || HashMap.has(run.ids, wireId) ? undefined : run.past.byId.get(wireId)
  return named?.length === 1 ? named : []
}

export const hasOwnId = (draft: RunDraft, call: PastCall): boolean => soleUnder(draft, call.wireId).includes(call)

const inEarlierRuns = (draft: RunDraft, { kind, wireId }: Asked, shape: string): PastCall | undefined => {
  const { run } = draft
  if (run.past === NO_PAST) return undefined
  const { lastBatch, batch } = run.past
  const sole = soleUnder(draft, wireId)
  return [...sole, ...(lastBatch.get(shape) ?? [])].find(
    (call) =>
      (call.kind ?? kind) === kind &&
      call.shapes.includes(shape) &&
      (wireId === null || call.wireId === null || call.wireId === wireId || call.id === wireId) &&
      isRepeat({
        run: "earlier",
        hasOwnId: sole.includes(call),
        wasInLastBatch: call.batch === batch,
        wasRepeatedInThisRun: HashSet.has(run.repeated, call.position),
      }),
  )
}

/** An edit that failed has asked for a new read. After that read, the same edit is a new call. */
export const forgetFailedEdits = ({ run }: RunDraft, { name, args }: ToolCallPart): void => {
  if (name !== "read") return
  for (const position of run.past.failedEdits.get(String(args["path"])) ?? [])
    run.repeated = HashSet.add(run.repeated, position)
}

export const remember = ({ run }: RunDraft, known: KnownCall): void => {
  const { id, kind, wireId, shapes } = known
  run.calls = HashMap.set(run.calls, id, known)
  for (const shape of shapes) run.latest = HashMap.set(run.latest, keyOf(kind, wireId, shape), id)
}

/** Gives a new call an id that no other call of the turn has. `request` tells it from others that have none. */
export const takeId = ({ turn, run }: RunDraft, wireId: Asked["wireId"], request: string): string => {
  const base = wireId ?? `call_${digest(`${turn.config.seed}:${turn.attempt}:${request}`).slice(0, 24)}`
  let count = Option.getOrElse(HashMap.get(run.ids, base), () => 0)
  let id = numbered(base, ++count)
  while (run.past.ids.has(id) || HashMap.has(run.calls, id) || turn.config.decided.some((call) => call.id === id))
    id = numbered(base, ++count)
  run.ids = HashMap.set(run.ids, base, count)
  return id
}

export const isPast = (call: KnownCall | PastCall): call is PastCall => "position" in call

const NO_PAST: Past = {
  ids: new Set(),
  byId: new Map(),
  lastBatch: new Map(),
  bases: new Map(),
  failedEdits: new Map(),
  batch: 0,
  changes: 0,
}
