/**
 * A lock on a file, across processes, with no signal or exit handler.
 *
 * The lock is the empty directory `FILE.lock`, whose time its holder renews every second. A holder also names itself in
 * `FILE.lock.holder`, so that a lock that is not renewed, during a sleep or a blocked event loop, can be told from one
 * whose holder has died. proper-lockfile cannot tell those apart, and hooks the process's exit.
 *
 * Taking, renewing and releasing are each one synchronous step. A tool can block the event loop at any `await`, and the
 * lock may be another's by the time that the rest of a step would run.
 */
import { randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { mkdir } from "node:fs/promises"
import { dirname } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { type Liveness, livenessOf, ownName, ProcessName } from "../internal/processes.ts"
import { codeOf, orMissing, patiently } from "../internal/systemErrors.ts"
import { attempt, FileError, sweep } from "./PrivateFile.ts"

const RENEW_MS = 1000
const STALE_MS = 5000
/** The errors of a file system that never lets a time be set. There the holder's name alone keeps the lock. */
const CANNOT_RENEW = /^E(PERM|NOTSUP|NOSYS)$/
const POLL = "25 millis"

/**
 * When a lock is taken over: after how long without a renewal, and how long it is then watched for one. The watch gives
 * a holder that has just woken up the time to renew.
 */
const PATIENCE: Record<Liveness, { readonly silentMs: number; readonly watchMs: number }> = {
  running: { silentMs: Infinity, watchMs: 0 },
  likely: { silentMs: 10 * 60_000, watchMs: 2 * RENEW_MS },
  unknown: { silentMs: STALE_MS, watchMs: 2 * RENEW_MS },
  ended: { silentMs: -Infinity, watchMs: 0 },
}

const Holder = Schema.fromJsonString(Schema.Struct({ ...ProcessName.fields, directory: Schema.String }))

/** Tells a directory from a later one of the same name. Empty where the file system keeps no time of birth. */
const identityOf = ({ ino, birthtimeMs }: fs.Stats): string => (birthtimeMs > 0 ? `${ino} ${birthtimeMs}` : "")

const directoryOf = (path: string): string => `${path}.lock`
const holderFile = (directory: string): string => `${directory}.holder`
const readHolder = (directory: string): string =>
  Result.getOrElse(
    Result.try(() => fs.readFileSync(holderFile(directory), "utf8")),
    () => "",
  )
const look = (directory: string): fs.Stats | undefined => fs.statSync(directory, { throwIfNoEntry: false })

/** Exists while another process takes the place of an abandoned lock. */
const gateOf = (path: string): string => `${path}.takeover.lock`
const isFresh = (stats: fs.Stats | undefined): boolean => stats !== undefined && Date.now() - stats.mtimeMs <= STALE_MS

const makeDirectory = (directory: string): boolean => {
  try {
    fs.mkdirSync(directory)
    return true
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false
    throw error
  }
}

/** A held lock. */
export interface Lock {
  /** Asks the disk. False once the lock is released or taken over, so ask before each write. */
  readonly isHeld: () => Promise<boolean>
  /** Ends when the lock was taken over, or has not been renewed for so long that it soon may be. */
  readonly lost: Effect.Effect<void>
}

class HeldLock implements Lock {
  readonly #lost = Deferred.makeUnsafe<void>()
  readonly lost = Deferred.await(this.#lost)

  readonly #directory: string
  readonly #gate: string
  readonly #holder: string
  /** The directory as this holder last left it, until the lock is released or lost. */
  #stats: fs.Stats | undefined
  #isNamed = false
  #renewedAt = Date.now()
  readonly #timer: NodeJS.Timeout

  /** Gives undefined if the directory exists. */
  static take(path: string, name: ProcessName): HeldLock | undefined {
    return makeDirectory(directoryOf(path)) ? new HeldLock(path, name, fs.statSync(directoryOf(path))) : undefined
  }

  private constructor(path: string, name: ProcessName, stats: fs.Stats) {
    this.#directory = directoryOf(path)
    this.#gate = gateOf(path)
    this.#holder = JSON.stringify({ ...name, directory: identityOf(stats) })
    this.#stats = stats
    this.#writeName()
    this.#timer = setInterval(() => this.#keep(), RENEW_MS).unref()
  }

  isHeld(): Promise<boolean> {
    return patiently(() => {
      // After a freeze, this may come before the timer.
      if (this.#isLate()) this.#keep()
      if (!Deferred.isDoneUnsafe(this.#lost) && !this.#check()) this.#lose()
      return !Deferred.isDoneUnsafe(this.#lost)
    })
  }

  release(): Promise<void> {
    clearInterval(this.#timer)
    return patiently(() => this.#remove()).finally(() => (this.#stats = undefined))
  }

  /** On a full disk the lock still works without the name, so that a conversation can be deleted to make room. */
  #writeName(): void {
    const path = holderFile(this.#directory)
    this.#isNamed = Result.isSuccess(Result.try(() => fs.writeFileSync(path, this.#holder, { mode: 0o600 })))
    if (!this.#isNamed) Result.try(() => fs.unlinkSync(path))
  }

  #check(): boolean {
    const ours = this.#stats
    const now = ours && look(this.#directory)
    if (ours === undefined || now === undefined) return false
    if (now.mtimeMs === ours.mtimeMs || (identityOf(now) !== "" && identityOf(now) === identityOf(ours))) return true
    this.#stats = undefined
    return false
  }

  #isLate(): boolean {
    return Date.now() - this.#renewedAt > STALE_MS - RENEW_MS
  }

  #lose(): void {
    Deferred.doneUnsafe(this.#lost, Effect.void)
  }

  /** A takeover that looked just before a late renewal may still remove the directory, so its gate counts as the loss. */
  #keep(): void {
    const isLate = this.#isLate()
    try {
      this.#renew()
      if ((isLate && isFresh(look(this.#gate))) || !this.#check()) this.#lose()
    } catch (error) {
      if (!CANNOT_RENEW.test(codeOf(error) ?? "")) return isLate ? this.#lose() : undefined
    }
    this.#renewedAt = Date.now()
  }

  #renew(): void {
    if (!this.#check()) return
    const now = new Date()
    fs.utimesSync(this.#directory, now, now)
    this.#stats = look(this.#directory)
    if (!this.#isNamed) this.#writeName()
  }

  /** The name goes first: a directory that cannot be removed then goes stale, though this process runs on. */
  #remove(): void {
    try {
      if (readHolder(this.#directory) === this.#holder) fs.unlinkSync(holderFile(this.#directory))
    } finally {
      if (this.#check()) fs.rmdirSync(this.#directory)
      this.#stats = undefined
    }
  }
}

const holderOf = async (directory: string, stats: fs.Stats): Promise<Liveness> => {
  const holder = Option.getOrUndefined(Schema.decodeOption(Holder)(readHolder(directory)))
  if (holder === undefined) return "unknown"
  const liveness = await livenessOf(holder)
  // A name can outlast its lock, so its death says nothing about a directory that somebody else has made since.
  const isCurrent = holder.directory !== "" && holder.directory === identityOf(stats)
  return liveness === "ended" && !isCurrent ? "unknown" : liveness
}

/** Two processes could each remove what the other has just made, so a takeover has a short lock of its own. */
const alone = <A>(path: string, takeOver: () => A): A | undefined => {
  const gate = gateOf(path)
  const found = look(gate)
  // Another process may remove a stale gate first, and one that cannot be removed goes stale.
  const open = (): unknown => Result.try(() => fs.rmdirSync(gate))
  if (found !== undefined && !isFresh(found)) open()
  if (!makeDirectory(gate)) return undefined
  try {
    return takeOver()
  } finally {
    open()
  }
}

/** Takes the place of the abandoned directory, unless it has been renewed or replaced since. */
const takeOver = (path: string, abandoned: fs.Stats, name: ProcessName): HeldLock | undefined => {
  const directory = directoryOf(path)
  const now = look(directory)
  if (now?.mtimeMs === abandoned.mtimeMs && identityOf(now) === identityOf(abandoned)) fs.rmdirSync(directory)
  return HeldLock.take(path, name)
}

const tryLock = async (path: string): Promise<HeldLock | undefined> => {
  const directory = directoryOf(path)
  const name = await ownName()
  const take = (): Promise<HeldLock | undefined> => patiently(() => HeldLock.take(path, name))
  const taken = await orMissing(take())
  if (taken !== undefined) return taken
  const found = await patiently(() => look(directory))
  if (found === undefined) return mkdir(dirname(path), { recursive: true, mode: 0o700 }).then(take)
  const { silentMs, watchMs } = PATIENCE[await holderOf(directory, found)]
  if (Date.now() - found.mtimeMs <= silentMs) return undefined
  if (watchMs > 0) await sleep(watchMs)
  const lock = await orMissing(patiently(() => alone(path, () => takeOver(path, found, name))))
  if (lock !== undefined) await sweep(path).catch(() => {})
  return lock
}

/** Whether the lock on `path` has a holder that nobody would take it from. It changes nothing. */
export const isTaken = (path: string): Effect.Effect<boolean, FileError> =>
  attempt(async () => {
    const directory = directoryOf(path)
    const found = await patiently(() => look(directory))
    return found !== undefined && Date.now() - found.mtimeMs <= PATIENCE[await holderOf(directory, found)].silentMs
  })

/** Holds the lock on `path` until the scope closes. If another holds it, waits or fails with the code `ELOCKED`. */
export const hold = (path: string, whenBusy: "wait" | "fail"): Effect.Effect<Lock, FileError, Scope.Scope> => {
  const acquire = Effect.filterOrFail(
    attempt(() => tryLock(path)),
    (lock) => lock !== undefined,
    () => new FileError({ message: `${path} is locked.`, code: "ELOCKED", cause: undefined }),
  )
  return Effect.catch(
    Effect.acquireRelease(acquire, (lock) => Effect.ignore(attempt(() => lock.release()))),
    (error) =>
      error.code === "ELOCKED" && whenBusy === "wait" ? Effect.delay(hold(path, whenBusy), POLL) : Effect.fail(error),
  )
}

/** Removes a brief lock whose holder is gone. Hold the ordinary lock, so that no two processes do so at once. */
const clearAbandoned = async (path: string): Promise<void> => {
  const [found, text] = [look(holderFile(path)), readHolder(path)]
  if (found === undefined) return
  const holder = Option.getOrUndefined(Schema.decodeOption(Holder)(text))
  const { silentMs } = PATIENCE[holder === undefined ? "unknown" : await livenessOf(holder)]
  const isSame = look(holderFile(path))?.mtimeMs === found.mtimeMs && readHolder(path) === text
  if (isSame && Date.now() - found.mtimeMs > silentMs) fs.rmSync(holderFile(path), { force: true })
}

const takeBriefly = async (path: string): Promise<(() => boolean) | undefined> => {
  const text = JSON.stringify({ ...(await ownName()), directory: randomUUID() })
  const create = (): Promise<boolean> =>
    patiently(() => (fs.writeFileSync(holderFile(path), text, { flag: "wx", mode: 0o600 }), true))
  const isTaken = await create().catch((error: unknown) => (codeOf(error) === "EEXIST" ? false : Promise.reject(error)))
  return isTaken ? () => readHolder(path) === text : undefined
}

/**
 * A lock for one write, which waits its turn and gives a function that says whether it still holds. It is only the
 * file `FILE.holder`, and is never renewed, so it costs a fraction of {@link hold}. The two do not exclude each other.
 * The folder must exist.
 */
export const holdBriefly = (path: string): Effect.Effect<() => boolean, FileError, Scope.Scope> => {
  const acquire = Effect.acquireRelease(
    attempt(() => takeBriefly(path)),
    (isHeld) => Effect.ignore(attempt(() => patiently(() => isHeld?.() && fs.unlinkSync(holderFile(path))))),
  )
  const clear = Effect.scoped(
    Effect.andThen(
      hold(path, "wait"),
      attempt(() => clearAbandoned(path)),
    ),
  )
  return Effect.flatMap(acquire, (isHeld) =>
    isHeld ? Effect.succeed(isHeld) : Effect.andThen(Effect.delay(clear, POLL), holdBriefly(path)),
  )
}

/** Whether {@link holdBriefly} would find the lock taken, if only by a process that has died. */
export const isHeldBriefly = (path: string): boolean => fs.existsSync(holderFile(path))
