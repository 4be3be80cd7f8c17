/**
 * Follows a turn's changes. The state is kept before each change and compared after it, so that what the user saves
 * between two calls is never taken for the turn's. The record is on disk before the change is made.
 */
import { randomUUID } from "node:crypto"
import type * as Workspace from "@caretwire/agent/Workspace"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { failure } from "../workspace/errors.ts"
import { type Folder, locate } from "../workspace/Folder.ts"
import { look, lstat, orElse, parentsOf, TICK_MS } from "./disk.ts"
import { NOT_KEPT } from "./restore.ts"
import { compare, type State, versionOf } from "./State.ts"
import { FILE, isKept, isSame, joinChanges, kindOf, netChanges, type Step, type Transition, without } from "./steps.ts"
import { attempt, Store, type StoreError, type TurnRecord } from "./Store.ts"
import { inspect, survey } from "./survey.ts"

const PROMPT_CHARS = 200
const NAMED_FILES = 10
const MAX_LOOKS = 5

const stepsOf = (changes: ReadonlyArray<Transition>, cause: Step["cause"]): Array<Step> => {
  const time = Date.now()
  return changes.map((change) => ({ ...change, cause, time }))
}

const pinsOf = ({ steps }: TurnRecord): Set<string> =>
  new Set(steps.flatMap(({ path, cause }) => (cause === "tool" ? [path] : [])))

/**
 * A file that is older than the turn and was not in its state has been moved from a place that undo does not cover, such
 * as an ignored folder. Undo could not put it back there, so it counts as not kept, and is never removed.
 */
const sparingArrivals = (
  root: string,
  { steps, startedAt, resumedAt = startedAt }: TurnRecord,
  changes: Array<Transition>,
): Array<Transition> => {
  const covered = new Set(changes.map(({ before }) => before?.ino))
  for (const { after } of steps) if (!isKept(after)) covered.delete(after?.ino)
  return changes.map((change) => {
    const { path, after } = change
    if (after === undefined || kindOf(after) !== FILE || covered.has(after.ino)) return change
    const stats = orElse(() => lstat(root, path), undefined)
    const isArrival =
      stats?.ino === after.ino && stats.nlink === 1 && stats.birthtimeMs > 0 && stats.birthtimeMs < resumedAt - TICK_MS
    return isArrival ? { ...change, after: { ...after, at: "" } } : change
  })
}

/** What has changed since a turn's commands began, less what file tools did meanwhile, in this turn or another. */
const sinceCommands = async (
  store: Store,
  record: TurnRecord,
  pins: ReadonlySet<string>,
): Promise<{ state: State; changes: Array<Transition> } | undefined> => {
  const { commands } = record
  const previous = commands && store.state(commands.state)
  if (commands === undefined || previous === undefined) return undefined
  const state = await survey(store.folder, store.contents, {
    previous,
    pins,
    isSequel: true,
  })
  const edits = store
    .turns()
    .records.flatMap(({ steps }) => steps.filter(({ cause, time }) => cause === "tool" && time > commands.time))
    .sort((a, b) => a.time - b.time)
  const changes = compare(previous, state).flatMap((change) =>
    without(
      change,
      edits.filter(({ path }) => path === change.path),
    ),
  )
  return { state, changes: sparingArrivals(store.folder.root, record, changes) }
}

/** What is at the paths of an edit now, where that differs from before it. */
const sinceEdit = async (store: Store, { editing = [] }: TurnRecord): Promise<Array<Transition>> => {
  const packer = store.contents.packer()
  const changes: Array<Transition> = []
  for (const { path, before } of editing) {
    const after = await inspect(store.folder.root, path, packer, before)
    if (!isSame(before, after)) changes.push({ path, before, after: after && versionOf(after) })
  }
  await packer.flush()
  return changes
}

/** Closes a record that was left in the middle of a change. Nobody knows who has changed what since. */
const closed = async (store: Store, record: TurnRecord): Promise<TurnRecord> => {
  const edited = await sinceEdit(store, record)
  const others = (await sinceCommands(store, record, new Set()))?.changes.filter(
    ({ path }) => !edited.some((edit) => edit.path === path),
  )
  const steps = [...record.steps, ...stepsOf([...edited, ...(others ?? [])], "unknown")]
  return { ...record, steps, commands: undefined, editing: undefined }
}

const saveEnded = (store: Store, record: TurnRecord): Promise<void> =>
  netChanges(record.steps).length === 0 ? store.remove(record) : store.save(record)

/** Closes the records of turns whose process died. Hold the lock. */
export const closeKilled = Effect.fnUntraced(function* (store: Store) {
  for (const record of yield* attempt(async () => store.turns().records)) {
    if (record.status === "running" && (yield* Effect.isSuccess(Effect.scoped(store.hold(record.name)))))
      yield* attempt(async () => saveEnded(store, { ...(await closed(store, record)), status: "killed" }))
  }
})

class Follower {
  record: TurnRecord
  readonly problems = new Set<string>()
  readonly #store: Effect.Effect<Store, StoreError>
  readonly #scope: Scope.Scope
  #commands = 0
  /** Once a command has gone to the background, nobody knows whether it or the user made a change between two calls. */
  #hasBackground = false
  #hasBegun = false
  /** What the turn changed before, as far as this record does not show it. */
  #earlier: ReadonlyArray<Workspace.ChangedFile>
  #endsAs: TurnRecord["status"] = "ended"

  constructor(
    store: Effect.Effect<Store, StoreError>,
    scope: Scope.Scope,
    { id, key, conversation, prompt, changedFiles = [] }: Workspace.TurnIdentity,
  ) {
    this.#store = store
    this.#scope = scope
    this.#earlier = changedFiles
    this.record = {
      name: randomUUID(),
      id,
      key,
      conversation,
      prompt: prompt?.slice(0, PROMPT_CHARS),
      startedAt: Date.now(),
      order: 0,
      status: "running",
      steps: [],
    }
  }

  get changedFiles(): Array<Workspace.ChangedFile> {
    return joinChanges(this.#earlier, this.record.steps)
  }

  /** Holds a record until the turn ends. Hold the lock. */
  #begin(store: Store, record: TurnRecord): Effect.Effect<void, StoreError> {
    return Effect.gen({ self: this }, function* () {
      yield* Scope.provide(store.hold(record.name), this.#scope)
      this.record = record
      yield* Scope.addFinalizer(
        this.#scope,
        Effect.andThen(Effect.ignore(store.exclusively(attempt(() => this.#end(store)))), store.pruneOthers),
      )
      this.#hasBegun = true
    }).pipe(Effect.uninterruptible)
  }

  /** Nothing is stored until the first change. */
  #locked<A, E>(use: (store: Store) => Effect.Effect<A, E>): Effect.Effect<A, E | StoreError> {
    const begin = (store: Store): Effect.Effect<void, StoreError> =>
      Effect.suspend(() =>
        this.#hasBegun ? Effect.void : Effect.andThen(closeKilled(store), this.#begin(store, this.record)),
      )
    return Effect.flatMap(this.#store, (store) => store.exclusively(Effect.andThen(begin(store), () => use(store))))
  }

  /** Goes on in the record of the turn's earlier part, so that undo takes back both, unless undo has been at it since. */
  get resume(): Effect.Effect<void> {
    const { key, conversation, startedAt } = this.record
    const takeOver = Effect.fnUntraced({ self: this }, function* (this: Follower, store: Store) {
      yield* closeKilled(store)
      const { records } = yield* attempt(async () => store.turns())
      const last = records.findLast((record) => record.key === key && record.conversation === conversation)
      if (last === undefined || last.status === "running") return
      if (last.undoOrder !== undefined || last.steps.some(({ isUndone }) => isUndone)) return
      yield* this.#begin(store, { ...last, status: "running", resumedAt: startedAt })
      const paths = new Set(last.steps.map(({ path }) => path))
      this.#earlier = this.#earlier.filter(({ path }) => !paths.has(path))
      // Undo says why it is unsure of a change.
      if (last.steps.some(({ cause }) => cause === "unknown")) this.#endsAs = last.status
      yield* attempt(() => store.save(this.record))
    })
    return this.#afterwards(
      Effect.flatMap(this.#store, (store) =>
        Effect.flatMap(store.exists, (exists) => (exists ? store.exclusively(takeOver(store)) : Effect.void)),
      ),
    )
  }

  async #end(store: Store): Promise<void> {
    await saveEnded(store, { ...(await closed(store, this.record)), status: this.#endsAs })
    await store.prune()
  }

  #save(store: Store, changes: Partial<TurnRecord>, steps: ReadonlyArray<Step> = []): Promise<void> {
    const order = (store.turns().records.at(-1)?.order ?? 0) + 1
    this.record = { ...this.record, ...changes, order, steps: [...this.record.steps, ...steps] }
    return store.save(this.record)
  }

  /** The change has been made by now, so a failure is only reported. */
  #afterwards(effect: Effect.Effect<void, StoreError>): Effect.Effect<void> {
    const note = ({ message }: StoreError): unknown =>
      this.problems.add(`Some changes of this turn could not be recorded for undo, and may not be listed. ${message}`)
    return Effect.catch(effect, (error) => Effect.sync(() => void note(error)))
  }

  /** Notes what the running commands have done, and keeps the state from which to go on. */
  async #catchUp(store: Store, goesOn: boolean, more: ReadonlyArray<string> = [], signal?: AbortSignal): Promise<void> {
    const pins = new Set([...pinsOf(this.record), ...more])
    const time = Date.now()
    const since = await sinceCommands(store, this.record, pins)
    if (since === undefined && this.record.commands !== undefined)
      this.problems.add("The state from before a command was lost, so its changes cannot be listed or undone.")
    const state =
      since?.state ??
      (await survey(store.folder, store.contents, { previous: store.latest(), pins, isSequel: false, signal }))
    const commands = { state: await store.keep(state), time }
    // With no command running, this is a background command's, or is left over from a look that failed.
    await this.#save(
      store,
      { commands: goesOn || this.#hasBackground ? commands : undefined },
      stepsOf(since?.changes ?? [], this.#commands > 0 ? "command" : "unknown"),
    )
  }

  command<A>(
    run: Effect.Effect<A, Workspace.WorkspaceError>,
    goesOn: (result: A) => boolean = () => false,
  ): Effect.Effect<A, Workspace.WorkspaceError | StoreError> {
    const start = this.#locked((store) =>
      attempt(async (signal) => {
        // Commands that run side by side share one state.
        if (this.#commands === 0) await this.#catchUp(store, true, [], signal)
        signal.throwIfAborted()
        this.#commands++
        hasStarted = true
      }),
    )
    const end = this.#locked((store) => attempt(() => this.#catchUp(store, this.#commands > 1).finally(leave)))
    let hasStarted = false
    const leave = (): void => {
      if (hasStarted) this.#commands--
      hasStarted = false
    }
    return Effect.ensuring(
      Effect.tap(Effect.andThen(start, run), (result) => Effect.sync(() => (this.#hasBackground ||= goesOn(result)))),
      Effect.suspend(() => (hasStarted ? Effect.map(this.#afterwards(end), leave) : Effect.void)),
    )
  }

  /** Looks again after the record is written, since a save in that time would be taken for part of the edit. */
  async #beforeEdit(store: Store, path: string): Promise<void> {
    const { root } = store.folder
    const paths = [...parentsOf(path).filter((parent) => look(root, parent) === undefined), path]
    if (this.record.commands !== undefined) await this.#catchUp(store, this.#commands > 0, paths)
    const packer = store.contents.packer()
    let known = this.record.steps.findLast((step) => step.path === path)?.after
    for (let looks = 0; looks < MAX_LOOKS; looks++) {
      const now = await inspect(root, path, packer, known)
      if (looks > 0 && isSame(known, now)) return
      known = now && versionOf(now)
      await packer.flush()
      await this.#save(store, {
        editing: paths.map((each) => ({ path: each, before: each === path ? known : undefined })),
      })
    }
  }

  edit<A>(
    path: string,
    run: Effect.Effect<A, Workspace.WorkspaceError>,
  ): Effect.Effect<A, Workspace.WorkspaceError | StoreError> {
    const after = async (store: Store, exit: Exit.Exit<A, unknown>): Promise<void> => {
      // A refused edit has changed no file, so any difference is somebody else's.
      const isRefused = Exit.isFailure(exit) && Cause.hasFails(exit.cause)
      const changes = (await sinceEdit(store, this.record)).filter((change) => !isRefused || change.path !== path)
      await this.#save(store, { editing: undefined }, stepsOf(changes, "tool"))
      if (this.record.commands !== undefined) await this.#catchUp(store, this.#commands > 0)
    }
    return this.#locked((store) =>
      Effect.uninterruptibleMask((restore) =>
        Effect.andThen(
          attempt(() => this.#beforeEdit(store, path)),
          Effect.onExit(restore(run), (exit) => this.#afterwards(attempt(() => after(store, exit)))),
        ),
      ),
    )
  }
}

const refuse = ({ message, cause }: StoreError): Workspace.WorkspaceError =>
  failure(
    "SystemFailure",
    `Nothing was done, because the state for undo could not be kept. ${message.replace(/\.?$/, ".")} The user can go on without undo, with --no-undo or the workspace's option undo: false.`,
    cause,
  )

const unkeptWarning = (steps: ReadonlyArray<Step>): Array<string> => {
  const paths = netChanges(steps).flatMap(({ path, before, after }) =>
    isKept(before) && (isKept(after) || kindOf(after) !== FILE) ? [] : [JSON.stringify(path)],
  )
  const more = paths.length > NAMED_FILES ? ` and ${paths.length - NAMED_FILES} more` : ""
  return paths.length === 0
    ? []
    : [`Undo cannot take back ${paths.slice(0, NAMED_FILES).join(", ")}${more}, because ${NOT_KEPT.message}.`]
}

/** The `openTurn` of a folder on this machine's disk. */
export const following = Effect.fnUntraced(function* (folder: Folder): Effect.fn.Return<Workspace.Service["openTurn"]> {
  if (!folder.isOnDisk) return undefined
  const store = yield* Effect.exit(Store.of(folder))
  return Effect.fnUntraced(function* (identity, workspace) {
    const follower = new Follower(store, yield* Effect.scope, identity)
    if (identity.key !== undefined && identity.changedFiles !== undefined) yield* follower.resume
    const orRefuse = <A>(
      effect: Effect.Effect<A, Workspace.WorkspaceError | StoreError>,
    ): Effect.Effect<A, Workspace.WorkspaceError> =>
      Effect.catchTag(effect, "StoreError", (error) => {
        const refusal = refuse(error)
        follower.problems.add(
          refusal.message.replace("Nothing was done", "A change was refused").replace("The user can", "You can"),
        )
        return Effect.fail(refusal)
      })
    const edit = <A>(
      path: string,
      lastLink: "follow" | "keep",
      run: Effect.Effect<A, Workspace.WorkspaceError>,
    ): Effect.Effect<A, Workspace.WorkspaceError> =>
      Effect.flatMap(locate(folder, path, lastLink), ({ relative }) =>
        relative === "" ? run : orRefuse(follower.edit(relative, run)),
      )
    return {
      workspace: {
        ...workspace,
        write: (request) =>
          edit(
            request.path,
            "follow",
            Effect.suspend(() => workspace.write(request)),
          ),
        edit: (request) =>
          edit(
            request.path,
            "follow",
            Effect.suspend(() => workspace.edit(request)),
          ),
        delete: (request) =>
          edit(
            request.path,
            "keep",
            Effect.suspend(() => workspace.delete(request)),
          ),
        shell: (request, onOutput) =>
          Effect.suspend(() => {
            const before = follower.record.steps.length
            return Effect.map(
              orRefuse(
                follower.command(
                  Effect.suspend(() => workspace.shell(request, onOutput)),
                  ({ exit }) => exit._tag === "Backgrounded",
                ),
              ),
              (result) => (follower.record.steps.length > before ? { ...result, hasChangedFiles: true } : result),
            )
          }),
      },
      follow: <A>(work: Effect.Effect<A>) => Effect.suspend(() => orRefuse(follower.command(work))),
      changedFiles: Effect.sync(() => follower.changedFiles),
      warnings: Effect.sync(() => [...follower.problems, ...unkeptWarning(follower.record.steps)]),
    }
  })
})
