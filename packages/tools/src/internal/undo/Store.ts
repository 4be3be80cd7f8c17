/**
 * The undo store of one folder:
 *
 *     store.json    the format's version, the folder, and the name of the latest state
 *     turns/        one record for each turn that changed something
 *     states/       the folder's files at one moment: the latest, and the one before each running command
 *     contents/     the bytes of those files
 *
 * Every method but `exists` and `exclusively` needs the lock.
 */
import { createHash, randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { rm, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { Folder } from "../workspace/Folder.ts"
import { Contents } from "./Contents.ts"
import { messageOf, orElse } from "./disk.ts"
import { decode, EMPTY, encode, placesIn, type State } from "./State.ts"
import { Step, Version } from "./steps.ts"

const VERSION = 1
const LOCK_WAIT = "2 minutes"
const DAY_MS = 86_400_000
/** The latest turn stays, whatever its size. */
const KEPT = { turns: 50, ms: 30 * DAY_MS, bytes: 2 ** 30 }

export class StoreError extends Data.TaggedError("StoreError")<{
  readonly kind: "Unavailable" | "Damaged" | "Newer"
  readonly message: string
  readonly cause?: unknown
}> {}

const unavailable = (cause: unknown): StoreError =>
  cause instanceof StoreError ? cause : new StoreError({ kind: "Unavailable", message: messageOf(cause), cause })

/** An interruption asks the operation to stop and waits for it, so that it never runs on behind a released lock. */
export const attempt = <A>(operation: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, StoreError> =>
  Effect.callback((resume, signal) => {
    const ended = operation(signal).then(
      (value) => resume(Effect.succeed(value)),
      (cause: unknown) => resume(Effect.fail(unavailable(cause))),
    )
    return Effect.promise(() => ended)
  })

const Head = Schema.fromJsonString(
  Schema.Struct({
    version: Schema.Number,
    root: Schema.optional(Schema.String),
    state: Schema.optional(Schema.String),
  }),
)

const Name = Schema.String.check(Schema.isPattern(/^[\w-]+$/))

export const TurnRecord = Schema.Struct({
  /** Names the record's file. */
  name: Name,
  id: Schema.String,
  /** By this, a turn that goes on finds its record. */
  key: Schema.optional(Schema.String),
  conversation: Schema.optional(Schema.String),
  prompt: Schema.optional(Schema.String),
  startedAt: Schema.Number,
  resumedAt: Schema.optional(Schema.Number),
  /** Rises with each change in the folder, whatever the clock does. */
  order: Schema.Number,
  status: Schema.Literals(["running", "ended", "killed"]),
  steps: Schema.Array(Step),
  /** The state from before the commands that are running. */
  commands: Schema.optional(Schema.Struct({ state: Name, time: Schema.Number })),
  /** What was at the paths that a file tool is changing. */
  editing: Schema.optional(Schema.Array(Schema.Struct({ path: Schema.String, before: Schema.optional(Version) }))),
  /** Set while the turn is taken back. The highest was taken back last. */
  undoOrder: Schema.optional(Schema.Number),
})
export interface TurnRecord extends Schema.Schema.Type<typeof TurnRecord> {}

const decodeRecord = Schema.decodeOption(Schema.fromJsonString(TurnRecord))

const versionsIn = ({ steps, editing = [] }: TurnRecord): Array<Version> =>
  [...steps.flatMap(({ before, after }) => [before, after]), ...editing.map(({ before }) => before)].filter(
    (version) => version !== undefined,
  )

const readHead = (directory: string): typeof Head.Type | undefined => {
  const file = join(directory, "store.json")
  if (!fs.existsSync(file)) return undefined
  const head = Option.getOrUndefined(Schema.decodeOption(Head)(fs.readFileSync(file, "utf8")))
  if (head === undefined)
    throw new StoreError({ kind: "Damaged", message: `${file} is damaged. Delete its folder to start afresh.` })
  if (head.version > VERSION)
    throw new StoreError({
      kind: "Newer",
      message: `A newer caretwire wrote the undo store in ${directory}. Upgrade caretwire.`,
    })
  return head
}

const stores = Effect.mapBoth(PrivateFile.userDirectory("data"), {
  onFailure: unavailable,
  onSuccess: (data) => join(data, "undo"),
})

/** A turn takes the lock as it ends, when it cannot be cancelled, so a holder that was stopped must not hold it for ever. */
const lockOn = (directory: string): Effect.Effect<unknown, StoreError, Scope.Scope> =>
  Effect.timeoutOrElse(Effect.mapError(FileLock.hold(directory, "wait"), unavailable), {
    duration: LOCK_WAIT,
    orElse: () => unavailable(new Error(`Another process has held the lock on ${directory} for ${LOCK_WAIT}.`)),
  })

/** Takes a conversation's prompts out of every folder's store, and gives the number of turns that had one. */
export const forgetPrompts = Effect.fnUntraced(function* (conversation: string): Effect.fn.Return<number, StoreError> {
  const inside = (folder: string): Array<string> =>
    orElse(() => fs.readdirSync(folder), []).map((name) => join(folder, name))
  const turnsIn = (directory: string): Array<readonly [file: string, record: TurnRecord]> =>
    inside(join(directory, "turns")).flatMap((file) => {
      const text = orElse(() => fs.readFileSync(file, "utf8"), "")
      const record = text.includes(JSON.stringify(conversation)) ? Option.getOrUndefined(decodeRecord(text)) : undefined
      return record?.conversation === conversation && record.prompt !== undefined ? [[file, record] as const] : []
    })
  let count = 0
  for (const directory of inside(yield* stores).filter((one) => turnsIn(one).length > 0)) {
    const rewrite = attempt(async () => {
      readHead(directory)
      for (const [file, record] of turnsIn(directory)) {
        await PrivateFile.replace(file, JSON.stringify({ ...record, prompt: undefined }))
        count++
      }
    })
    yield* Effect.scoped(Effect.andThen(lockOn(directory), rewrite))
  }
  return count
})

export class Store {
  readonly folder: Folder
  readonly contents: Contents
  readonly #directory: string
  readonly #turnstile = Semaphore.makeUnsafe(1)
  readonly #records = new Map<string, { readonly stamp: string; readonly record: TurnRecord | undefined }>()
  #cached: { readonly name: string; readonly state: State } | undefined

  /** It touches no file. */
  static of(folder: Folder): Effect.Effect<Store, StoreError> {
    const name = createHash("sha256").update(folder.root).digest("hex").slice(0, 32)
    return Effect.map(stores, (parent) => new Store(folder, join(parent, name)))
  }

  private constructor(folder: Folder, directory: string) {
    this.folder = folder
    this.#directory = directory
    this.contents = new Contents(join(directory, "contents"), folder.repository?.root ?? folder.root)
  }

  get exists(): Effect.Effect<boolean, StoreError> {
    return attempt(async () => readHead(this.#directory) !== undefined)
  }

  /** Runs an effect under the lock, and makes the store if there is none. */
  exclusively<A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E | StoreError, R> {
    const make = attempt(async () => {
      for (const name of ["turns", "states", "contents"])
        fs.mkdirSync(join(this.#directory, name), { recursive: true, mode: 0o700 })
      if (readHead(this.#directory) === undefined) await this.#writeHead(undefined)
    })
    const lock = Effect.andThen(this.exists, lockOn(this.#directory))
    return Semaphore.withPermit(
      this.#turnstile,
      Effect.scopedWith((scope) => lock.pipe(Scope.provide(scope), Effect.andThen(make), Effect.andThen(effect))),
    )
  }

  #writeHead(state: string | undefined): Promise<void> {
    return PrivateFile.replace(
      join(this.#directory, "store.json"),
      JSON.stringify({ version: VERSION, root: this.folder.root, state }),
    )
  }

  #fileOf(name: string): string {
    return join(this.#directory, "turns", `${name}.json`)
  }

  /** Shows other processes that a turn is alive, until the scope closes. It fails if the turn is alive elsewhere. */
  hold(name: string): Effect.Effect<unknown, StoreError, Scope.Scope> {
    return Effect.mapError(FileLock.hold(this.#fileOf(name), "fail"), unavailable)
  }

  /** The oldest first, and the files that could not be read. */
  turns(): { readonly records: Array<TurnRecord>; readonly damaged: Array<string> } {
    const records: Array<TurnRecord> = []
    const damaged: Array<string> = []
    const names = fs
      .readdirSync(join(this.#directory, "turns"))
      .flatMap((file) => /^([\w-]+)\.json$/.exec(file)?.[1] ?? [])
    for (const name of this.#records.keys()) if (!names.includes(name)) this.#records.delete(name)
    for (const name of names) {
      const [file, stamp] = [this.#fileOf(name), this.#stampOf(name)]
      if (this.#records.get(name)?.stamp !== stamp)
        this.#records.set(name, { stamp, record: Option.getOrUndefined(decodeRecord(fs.readFileSync(file, "utf8"))) })
      const record = this.#records.get(name)?.record
      if (record === undefined) damaged.push(file)
      else records.push(record)
    }
    return { records: records.sort((a, b) => a.order - b.order), damaged }
  }

  #stampOf(name: string): string {
    const { ino, size, ctimeMs } = fs.statSync(this.#fileOf(name))
    return `${ino} ${size} ${ctimeMs}`
  }

  async save(record: TurnRecord): Promise<void> {
    await PrivateFile.replace(this.#fileOf(record.name), JSON.stringify(record))
    this.#records.set(record.name, { stamp: this.#stampOf(record.name), record })
  }

  remove({ name }: TurnRecord): Promise<void> {
    return rm(this.#fileOf(name), { force: true })
  }

  /** Nothing, if the state is lost or damaged. */
  state(name: string): State | undefined {
    if (this.#cached?.name === name) return this.#cached.state
    const state = orElse(() => decode(fs.readFileSync(join(this.#directory, "states", name))), undefined)
    if (state !== undefined) this.#cached = { name, state }
    return state
  }

  latest(): State {
    const name = readHead(this.#directory)?.state
    return (name === undefined ? undefined : this.state(name)) ?? EMPTY
  }

  /** Makes a state the latest, and gives its name. */
  async keep(state: State): Promise<string> {
    const latest = readHead(this.#directory)?.state
    if (this.#cached?.state === state && this.#cached.name === latest) return latest
    const name = randomUUID()
    await writeFile(join(this.#directory, "states", name), encode(state), { mode: 0o600 })
    await this.#writeHead(name)
    this.#cached = { name, state }
    const needed = new Set([name, ...this.turns().records.map(({ commands }) => commands?.state)])
    for (const old of fs.readdirSync(join(this.#directory, "states")))
      if (!needed.has(old)) await rm(join(this.#directory, "states", old), { force: true })
    return name
  }

  /** Drops old turns, and then the contents that nothing needs. */
  async prune(): Promise<void> {
    const now = Date.now()
    fs.utimesSync(this.#directory, now / 1000, now / 1000)
    const { records, damaged } = this.turns()
    const counted = new Set<string>()
    const needed: Array<Array<string>> = []
    let bytes = 0
    for (const [age, record] of records.toReversed().entries()) {
      const versions = versionsIn(record)
      bytes += Contents.bytesOf(versions, counted)
      const isOld = age >= KEPT.turns || now - (record.resumedAt ?? record.startedAt) > KEPT.ms || bytes > KEPT.bytes
      if (isOld && age > 0 && record.status !== "running") await this.remove(record)
      else needed.push(versions.map(({ at }) => at))
    }
    if (damaged.length === 0 && records.every(({ commands }) => commands === undefined))
      await this.contents.sweep([...needed.flat(), ...placesIn(this.latest())])
  }

  /** Once a day, removes the stores of other folders that have not been used for long. It needs no lock. */
  get pruneOthers(): Effect.Effect<void> {
    const parent = dirname(this.#directory)
    const ageOf = (path: string): number => Date.now() - (fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0)
    const isAbandoned = (directory: string): boolean =>
      orElse(() => readHead(directory) !== undefined && ageOf(directory) > KEPT.ms, false)
    const find = attempt(async () => {
      if (ageOf(join(parent, "pruned")) < DAY_MS) return []
      await writeFile(join(parent, "pruned"), "\n", { mode: 0o600 })
      return fs
        .readdirSync(parent)
        .map((name) => join(parent, name))
        .filter(isAbandoned)
    })
    const remove = (directory: string): Effect.Effect<unknown> =>
      FileLock.hold(directory, "fail").pipe(
        Effect.andThen(attempt(async () => isAbandoned(directory) && rm(directory, { recursive: true, force: true }))),
        Effect.scoped,
        Effect.ignore,
      )
    return Effect.ignore(Effect.flatMap(find, (directories) => Effect.forEach(directories, remove)))
  }
}
