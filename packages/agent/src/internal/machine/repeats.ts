/**
 * Which requests repeat an earlier call. The service may ask again after a resume, and some models give every call the
 * same id, so an id alone proves nothing. `isRepeat` is the rule, and the rest finds the calls to put to it.
 *
 * All that a Run knows of the Runs before it comes from the recorded calls and results. So the rule is the same in the
 * process that made a call and in any other.
 */
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { JsonObject } from "effect/Schema"
import * as Struct from "effect/Struct"
import type { CallMemo, ToolCallPart } from "../../Message.ts"
import { digest } from "../text/digest.ts"
import { safeCallId } from "../history/repair.ts"
import type { Job, KnownCall, Past, PastCall } from "./callTypes.ts"
import type { RunDraft } from "./draft.ts"

/** How an earlier call of the turn stands to a request that has its tool, its arguments, and its id or none. */
export type Standing =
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

export const isRepeat = (call: Standing): boolean =>
  call.run === "this"
    ? call.hasId && (call.isRunning || !call.hasModelMovedOn)
    : !call.wasRepeatedInThisRun && (call.hasOwnId || call.wasInLastBatch)

const withSortedKeys = (_: string, value: unknown): unknown =>
  Predicate.isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** The same for two calls with equal tools and arguments. */
export const shapeOf = ({ name, args }: { readonly name: string; readonly args: JsonObject }): string =>
  digest(JSON.stringify([name, args], withSortedKeys))

/** A request without an announcement also fits a call from which the announcement's arguments are left out. */
export const unannounced = (shape: string): string => `unannounced ${shape}`

/** The shape by which the read of an edit finds that edit, whose arguments are not known until its write. */
export const editOf = (path: string): string => `edit ${path}`

/** The shapes that a call answers to. The first is its own. */
export const shapesOf = (
  { name, args }: ToolCallPart,
  announcedOnly: ReadonlyArray<string>,
): readonly [own: string, ...others: Array<string>] => {
  const own = shapeOf({ name, args })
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

/** The call that a request repeats. */
export const repeatedBy = (draft: RunDraft, asked: Asked): KnownCall | PastCall | undefined => {
  for (const shape of asked.shapes) {
    const found = inThisRun(draft, asked, shape) ?? inEarlierRuns(draft, asked, shape)
    if (found !== undefined) return found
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

export const numbered = (id: string, count: number): string => (count === 1 ? id : safeCallId(`${id}_${count}`))

/** Gives a new call an id that no other call of the turn has. `request` tells it from others that have none. */
export const takeId = ({ turn, run }: RunDraft, wireId: Asked["wireId"], request: string): string => {
  const base = wireId ?? `call_${digest(`${turn.config.seed}:${turn.attempt}:${request}`).slice(0, 24)}`
  let count = Option.getOrElse(HashMap.get(run.ids, base), () => 0)
  let id = numbered(base, ++count)
  while (run.past.ids.has(id) || HashMap.has(run.calls, id)) id = numbered(base, ++count)
  run.ids = HashMap.set(run.ids, base, count)
  return id
}

export const isPast = (call: KnownCall | PastCall): call is PastCall => "position" in call

/** The id that this one was made from by a number, if the history does not say otherwise. */
export const looksRenumbered = (id: string, isTaken: (id: string) => boolean): string | undefined => {
  const [, base, count] = /^(.+)_([2-9]|[1-9]\d+)$/.exec(id) ?? []
  return base !== undefined && isTaken(base) && isTaken(numbered(base, Number(count) - 1)) ? base : undefined
}

export const NO_PAST: Past = {
  ids: new Set(),
  byId: new Map(),
  lastBatch: new Map(),
  bases: new Map(),
  failedEdits: new Map(),
  batch: 0,
  changes: 0,
}
