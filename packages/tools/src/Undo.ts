/**
 * Takes back what a turn changed in a folder, or shows it. A workspace keeps the state that this needs, outside the
 * folder, so any process can undo any turn. It needs no Git repository, and changes nothing in one.
 */
import { type Names, unknownOption } from "@caretwire/agent/shared/Nearest"
import type { ChangedFile } from "@caretwire/agent/Workspace"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { look, orElse, parentsOf } from "./internal/undo/disk.ts"
import { closeKilled } from "./internal/undo/follow.ts"
import { CHANGED, type Move, type Obstacle, restore } from "./internal/undo/restore.ts"
import { show } from "./internal/undo/show.ts"
import { byPath, changedFiles, describe, isSame, joined, type Step, travel } from "./internal/undo/steps.ts"
import { attempt, forgetPrompts, Store, StoreError, type TurnRecord } from "./internal/undo/Store.ts"
import { inspect } from "./internal/undo/survey.ts"
import { openFolder } from "./internal/workspace/Folder.ts"
import { resolveLimits } from "./internal/workspace/limits.ts"
import { clearUpKilledWrites } from "./internal/workspace/PendingWrite.ts"

/** Why nothing was done. The union may grow. */
export const Reason = Schema.TaggedUnion({
  /** There is no such turn, or none is left to undo or redo. */
  NoTurn: {},
  /** A turn is still changing the folder. */
  Busy: {},
  /** An option is wrong, or the folder does not exist. */
  InvalidInput: {},
  /** The store cannot be read or written, or a newer caretwire wrote it. */
  StoreUnavailable: {},
  /** A file of the store is damaged. */
  StoreDamaged: {},
})
export type Reason = typeof Reason.Type

/** A failure that left the folder as it was. A single file that cannot be restored is in {@link Result} instead. */
export class UndoError extends Schema.TaggedError<UndoError>()("UndoError", {
  reason: Reason,
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {}

/** A turn that changed the folder. */
export interface Turn {
  readonly id: string
  readonly conversation: string | undefined
  /** The first 200 characters. */
  readonly prompt: string | undefined
  /** In milliseconds since 1970. */
  readonly startedAt: number
  /** A turn that failed or was cancelled has `ended`. It is `killed` if its process died. */
  readonly status: "running" | "ended" | "killed" | "undone"
  readonly changedFiles: ReadonlyArray<ChangedFile>
  /** What changed after the turn's process died in the middle of a call, or while only its background commands ran, and so may be the user's own work. */
  readonly uncertainFiles: ReadonlyArray<ChangedFile>
}

/** A path that was left as it is, or was only partly restored. */
export interface Skipped {
  readonly path: string
  /**
   * `changed`: somebody changed it later. `not-empty`: the turn made this folder, and other files are in it. `not-kept`:
   * the store has no copy. `failed`: the system refused. `uncertain`: it needs the option `uncertain`.
   */
  readonly reason: "changed" | "not-empty" | "not-kept" | "failed" | "uncertain"
  /** The reason, in words that follow "because". */
  readonly message: string
}

/** What {@link undo} or {@link redo} did. */
export interface Result {
  readonly turn: Turn
  /** What was done to each file just now. A file that the turn added is `deleted` by undo. */
  readonly restored: ReadonlyArray<ChangedFile>
  readonly skipped: ReadonlyArray<Skipped>
}

/** Which turn is meant. */
export interface Options {
  /** The workspace's folder. */
  readonly root: string
  /** A turn's id, or its first characters. Default: the latest turn that the function can be used on. */
  readonly turn?: string | undefined
}

/** The options of {@link undo}. */
export interface UndoOptions extends Options {
  /**
   * What to do with a turn's `uncertainFiles`: take them back too, or keep them for good. Without it they are
   * skipped, and the turn stays the next to be undone.
   */
  readonly uncertain?: "restore" | "keep" | undefined
}

const failure = (_tag: Reason["_tag"], message: string, cause?: unknown): UndoError =>
  new UndoError({ reason: { _tag }, message, cause })

const fromStore = ({ kind, message, cause }: StoreError): UndoError =>
  failure(kind === "Damaged" ? "StoreDamaged" : "StoreUnavailable", message, cause)

const isUncertain = ({ cause }: Step): boolean => cause === "unknown"

const turnOf = ({ id, conversation, prompt, startedAt, status, steps, undoOrder }: TurnRecord): Turn => ({
  id,
  conversation,
  prompt,
  startedAt,
  status: undoOrder === undefined ? status : "undone",
  changedFiles: changedFiles(steps.filter((step) => !isUncertain(step))),
  uncertainFiles: changedFiles(steps.filter(isUncertain)),
})

const OPTIONS: Names<Options> = { root: true, turn: true }

const platform = Layer.merge(NodeFileSystem.layer, NodePath.layer)

/** Gives the folder's turns, the latest first, under the store's lock. A folder that has no store is not given one. */
const withTurns = <A>(
  options: Pick<Options, "root">,
  known: object,
  use: (records: ReadonlyArray<TurnRecord>, store: Store) => Effect.Effect<A, UndoError | StoreError>,
): Effect.Effect<A, UndoError> =>
  Effect.gen(function* () {
    // A misspelt `turn` must not take back another turn.
    const mistake = unknownOption(options, known)
    if (mistake !== undefined) return yield* failure("InvalidInput", mistake)
    const { root } = options
    if (typeof root !== "string")
      return yield* failure("InvalidInput", "root must be the path of the workspace's folder.")
    const store = yield* Store.of(yield* openFolder(root, yield* resolveLimits({})))
    if (!(yield* store.exists)) return yield* use([], store)
    // A write that was killed half way is no change of anybody's.
    yield* clearUpKilledWrites(store.folder)
    const read = attempt(async () => {
      const { records, damaged } = store.turns()
      if (damaged.length > 0)
        throw new StoreError({
          kind: "Damaged",
          message: `${damaged[0]} is damaged. Delete it to undo the other turns.`,
        })
      return records.reverse()
    })
    return yield* store.exclusively(
      Effect.flatMap(Effect.andThen(closeKilled(store), read), (records) => use(records, store)),
    )
  }).pipe(
    Effect.catchTags({
      WorkspaceError: ({ message, cause }) => failure("InvalidInput", message, cause),
      StoreError: fromStore,
    }),
    Effect.provide(platform, { local: true }),
  )

const pick = (
  records: ReadonlyArray<TurnRecord>,
  { root, turn }: Options,
  verb: string,
  usual: TurnRecord | undefined,
): Effect.Effect<TurnRecord, UndoError> => {
  if (turn === undefined)
    return usual ? Effect.succeed(usual) : failure("NoTurn", `There is no turn to ${verb} in ${root}.`)
  const exact = records.find(({ id }) => id === turn)
  const [first, second] = exact ? [exact] : records.filter(({ id }) => turn !== "" && id.startsWith(turn))
  if (first === undefined) return failure("NoTurn", `No turn ${JSON.stringify(turn)} has changed ${root}.`)
  return second
    ? failure("InvalidInput", `Several turns' ids begin with ${JSON.stringify(turn)}. Give more of it.`)
    : Effect.succeed(first)
}

const nextToUndo = (records: ReadonlyArray<TurnRecord>): TurnRecord | undefined =>
  records.find(({ undoOrder }) => undoOrder === undefined)

/** Moves each path along the given steps, as far as what is on disk allows, and gives the steps that it took. */
const retrace = async (
  store: Store,
  steps: ReadonlyArray<Step>,
  direction: "back" | "forward",
): Promise<Omit<Result, "turn"> & { readonly taken: ReadonlySet<Step> }> => {
  const { root } = store.folder
  const moves: Array<Move & { readonly steps: ReadonlyArray<Step> }> = []
  const stopped = new Map<string, Obstacle>()
  for (const [path, own] of byPath(steps)) {
    if (joined(own).length === 0) continue
    const ordered = direction === "back" ? own.toReversed() : own
    const route =
      direction === "back" ? ordered.map(({ before, after }) => ({ path, before: after, after: before })) : own
    const seen = orElse(() => look(root, path), null)
    const now = seen === null ? undefined : await inspect(root, path)
    const { target, made } = travel(now, route)
    if (seen === null) stopped.set(path, { reason: "failed", message: "its folder cannot be read" })
    else {
      if (made < route.length) stopped.set(path, CHANGED)
      // The step's own version says where the bytes that are now on disk are kept.
      const before = route.flatMap((move) => [move.before, move.after]).find((version) => isSame(version, now))
      if (made > 0)
        moves.push({ path, before, after: isSame(target, now) ? before : target, seen, steps: ordered.slice(0, made) })
    }
  }
  const obstacles = await restore(root, store.contents, moves)
  const done = moves.filter(({ path }) => !obstacles.has(path))
  return {
    restored: done.filter(({ before, after }) => !isSame(before, after)).flatMap(describe),
    skipped: Array.from(new Map([...stopped, ...obstacles]), ([path, obstacle]) => ({ path, ...obstacle })),
    taken: new Set(done.flatMap((move) => move.steps)),
  }
}

const whenIdle = (records: ReadonlyArray<TurnRecord>): Effect.Effect<void, UndoError> =>
  records.some(({ status }) => status === "running")
    ? failure("Busy", "A turn is still changing this folder. Wait for it to end, or stop it.")
    : Effect.void

/** The turns that changed a folder and are still kept, the latest first. */
export const list = (options: Pick<Options, "root">): Effect.Effect<ReadonlyArray<Turn>, UndoError> =>
  withTurns(options, { root: true }, (records) => Effect.succeed(records.map(turnOf)))

/** What a turn changed, as a unified diff. By default it is the turn that {@link undo} would take back. */
export const diff = (options: Options): Effect.Effect<string, UndoError> =>
  withTurns(options, OPTIONS, (records, store) =>
    Effect.flatMap(pick(records, options, "show", nextToUndo(records)), ({ steps }) =>
      attempt(() => show(store, steps)),
    ),
  )

/**
 * Takes back the latest turn that is not yet undone, so each call goes one turn further back. A file that somebody has
 * changed since is left as it is, and is named in `skipped`.
 *
 * ```ts
 * import { Undo } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const takenBack = Effect.map(Undo.undo({ root: "." }), ({ restored }) => restored.map(({ path }) => path))
 * ```
 */
export const undo = (options: UndoOptions): Effect.Effect<Result, UndoError> =>
  withTurns(
    options,
    { ...OPTIONS, uncertain: true },
    Effect.fnUntraced(function* (records, store) {
      const { uncertain } = options
      if (uncertain !== undefined && uncertain !== "restore" && uncertain !== "keep")
        return yield* failure("InvalidInput", 'uncertain must be "restore" or "keep".')
      const record = yield* pick(records, options, "undo", nextToUndo(records))
      yield* whenIdle(records)
      const steps = record.steps.filter((step) => uncertain !== "keep" || !isUncertain(step) || step.isUndone)
      const open = steps.filter(({ isUndone }) => !isUndone)
      const held = new Set(uncertain ? [] : open.filter(isUncertain).map(({ path }) => path))
      return yield* attempt(async () => {
        // A folder that the turn made is not empty while a file in it waits for the answer.
        const waiting = new Set([...held].flatMap((path) => [...parentsOf(path), path]))
        const { restored, skipped, taken } = await retrace(
          store,
          open.filter(({ path, before }) => !held.has(path) && (before !== undefined || !waiting.has(path))),
          "back",
        )
        const undoOrder = held.size > 0 ? undefined : Math.max(0, ...records.map((other) => other.undoOrder ?? 0)) + 1
        const saved = {
          ...record,
          undoOrder,
          steps: steps.map((step) => (taken.has(step) ? { ...step, isUndone: true } : step)),
        }
        await store.save(saved)
        const message = `${record.status === "killed" ? "the turn was killed" : "no call was running"}, and this change may be your own`
        return {
          turn: turnOf(saved),
          restored,
          skipped: [
            ...skipped,
            ...Array.from(held, (path) => ({ path, reason: "uncertain" as const, message })).sort((a, b) =>
              a.path < b.path ? -1 : 1,
            ),
          ],
        }
      })
    }),
  )

/** Reverses the latest {@link undo}, under the same rules. */
export const redo = (options: Options): Effect.Effect<Result, UndoError> =>
  withTurns(
    options,
    OPTIONS,
    Effect.fnUntraced(function* (records, store) {
      // A killed turn that waits for its confirmation is partly undone, and was the last to be touched.
      const rank = ({ undoOrder, steps }: TurnRecord): number =>
        undoOrder ??
        (steps.some(({ isUndone }) => isUndone) && steps.some((step) => isUncertain(step) && !step.isUndone)
          ? Number.MAX_SAFE_INTEGER
          : 0)
      const [last] = records.filter((record) => rank(record) > 0).sort((a, b) => rank(b) - rank(a))
      const record = yield* pick(records, options, "redo", last)
      yield* whenIdle(records)
      return yield* attempt(async () => {
        const { restored, skipped, taken } = await retrace(
          store,
          record.steps.filter(({ isUndone }) => isUndone),
          "forward",
        )
        const saved = {
          ...record,
          undoOrder: undefined,
          steps: record.steps.map((step) => (taken.has(step) ? { ...step, isUndone: undefined } : step)),
        }
        await store.save(saved)
        return { turn: turnOf(saved), restored, skipped }
      })
    }),
  )

/**
 * Removes a conversation's prompts from the turns of every folder, and gives the number of turns that had one. Call it
 * when you delete the conversation. The turns can still be undone.
 */
export const forget = (conversation: string): Effect.Effect<number, UndoError> =>
  Effect.mapError(forgetPrompts(conversation), fromStore)
