/**
 * A lock on a file, across processes, with no signal or exit handler.
 *
 * The lock is the empty directory `FILE.lock`, whose time its holder renews every second. That much is the protocol of
 * proper-lockfile, which caretwire 0.1 uses. A holder also names itself in `FILE.lock.holder`, so that a lock that is
 * not renewed, during a sleep or a blocked event loop, can be told from one whose holder has died.
 */
import { type Stats, statSync, writeFileSync } from "node:fs"
import * as fs from "node:fs/promises"
import { dirname } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { type Liveness, livenessOf, ownName, ProcessName } from "../internal/processes.ts"
import { codeOf, orMissing, patiently } from "../internal/systemErrors.ts"
import { attempt, FileError, sweep } from "./PrivateFile.ts"

const RENEW_MS = 1000
const STALE_MS = 5000
const POLL = "25 millis"

/**
 * When a lock is taken over: after how long without a renewal, and how long it is then watched for one. The watch gives
 * a holder that has just woken up the time to renew.
 */
const PATIENCE: Record<Liveness | "unnamed", { readonly silentMs: number; readonly watchMs: number }> = {
  running: { silentMs: Infinity, watchMs: 0 },
  likely: { silentMs: 10 * 60_000, watchMs: 2 * RENEW_MS },
  unknown: { silentMs: STALE_MS, watchMs: 2 * RENEW_MS },
  unnamed: { silentMs: STALE_MS, watchMs: 0 },
  ended: { silentMs: -Infinity, watchMs: 0 },
}

const Holder = Schema.fromJsonString(Schema.Struct({ ...ProcessName.fields, directory: Schema.String }))

/** Tells a directory from a later one of the same name. Empty where the file system keeps no time of birth. */
const identityOf = ({ ino, birthtimeMs }: Stats): string => (birthtimeMs > 0 ? `${ino} ${birthtimeMs}` : "")

const holderFile = (directory: string): string => `${directory}.holder`
const readHolder = (directory: string): Promise<string> => fs.readFile(holderFile(directory), "utf8").catch(() => "")
/** Calls that do not wait for the disk are synchronous: a trip through the thread pool costs many times what they do. */
const look = (directory: string): Promise<Stats | undefined> =>
  patiently(async () => statSync(directory, { throwIfNoEntry: false }))
const removeDirectory = (directory: string): Promise<void> => orMissing(patiently(() => fs.rmdir(directory)))

const makeDirectory = (directory: string): Promise<boolean> =>
  patiently(() => fs.mkdir(directory)).then(
    () => true,
    (error: unknown) => (codeOf(error) === "EEXIST" ? false : Promise.reject(error)),
  )

const holderOf = async (directory: string, stats: Stats): Promise<keyof typeof PATIENCE> => {
  const holder = Option.getOrUndefined(Schema.decodeOption(Holder)(await readHolder(directory)))
  if (holder === undefined) return "unnamed"
  const liveness = await livenessOf(holder)
  // A name can outlast its lock, so its death says nothing about a directory that somebody else has made since.
  const isCurrent = holder.directory !== "" && holder.directory === identityOf(stats)
  return liveness === "ended" && !isCurrent ? "unnamed" : liveness
}

const isUntouched = async (directory: string, before: Stats): Promise<boolean> => {
  const now = await look(directory)
  return now?.mtimeMs === before.mtimeMs && identityOf(now) === identityOf(before)
}

/** Two processes could each remove what the other has just made, so a takeover has a short lock of its own. */
const alone = async (path: string, takeOver: () => Promise<boolean>): Promise<boolean> => {
  const gate = `${path}.takeover.lock`
  const found = await look(gate)
  if (found !== undefined && Date.now() - found.mtimeMs > STALE_MS) await removeDirectory(gate)
  return (await makeDirectory(gate)) && takeOver().finally(() => removeDirectory(gate))
}

/** Makes the lock's directory, in place of an abandoned one if need be. */
const claim = async (path: string, directory: string): Promise<boolean> => {
  const isMade = await orMissing(makeDirectory(directory))
  if (isMade) return true
  if (isMade === undefined) await fs.mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const found = await look(directory)
  if (found === undefined) return makeDirectory(directory)
  const { silentMs, watchMs } = PATIENCE[await holderOf(directory, found)]
  if (Date.now() - found.mtimeMs <= silentMs) return false
  if (watchMs > 0) await sleep(watchMs)
  return alone(path, async () => {
    if (!(await isUntouched(directory, found))) return false
    await removeDirectory(directory)
    if (!(await makeDirectory(directory))) return false
    await sweep(path, { from: found.birthtimeMs, to: found.mtimeMs + RENEW_MS }).catch(() => {})
    return true
  })
}

/** A held lock. */
export interface Lock {
  /** Asks the disk. False once the lock is released or taken over, so ask before each write. */
  readonly isHeld: () => Promise<boolean>
}

class HeldLock implements Lock {
  readonly #directory: string
  readonly #holder: string
  /** The directory as this holder last left it, until the lock is released or lost. */
  #stats: Stats | undefined
  /** Operations take turns, or a check would take a renewal in progress for a takeover. */
  #last: Promise<unknown> = Promise.resolve()
  readonly #timer = setInterval(() => void this.#inTurn(() => this.#renew()), RENEW_MS).unref()

  constructor(directory: string, holder: string, stats: Stats) {
    this.#directory = directory
    this.#holder = holder
    this.#stats = stats
  }

  isHeld(): Promise<boolean> {
    return this.#inTurn(() => this.#check())
  }

  release(): Promise<void> {
    clearInterval(this.#timer)
    return this.#inTurn(async () => {
      const isHeld = await this.#check()
      this.#stats = undefined
      // The name goes first: a directory that cannot be removed then goes stale, though this process runs on.
      if (isHeld || (await readHolder(this.#directory)) === this.#holder)
        await patiently(() => fs.unlink(holderFile(this.#directory))).catch(() => {})
      if (isHeld) await removeDirectory(this.#directory)
    })
  }

  #inTurn<A>(operation: () => Promise<A>): Promise<A> {
    const result = this.#last.then(operation)
    this.#last = result.catch(() => {})
    return result
  }

  async #check(): Promise<boolean> {
    const ours = this.#stats
    const now = ours && (await look(this.#directory))
    if (ours === undefined || now === undefined) return false
    if (now.mtimeMs === ours.mtimeMs || (identityOf(now) !== "" && identityOf(now) === identityOf(ours))) return true
    this.#stats = undefined
    return false
  }

  async #renew(): Promise<void> {
    if (!(await this.#check())) return
    const now = new Date()
    await fs.utimes(this.#directory, now, now)
    this.#stats = await look(this.#directory)
  }
}

const tryLock = async (path: string): Promise<HeldLock | undefined> => {
  const directory = `${path}.lock`
  const name = await ownName()
  if (!(await claim(path, directory))) return undefined
  try {
    const stats = statSync(directory)
    const holder = JSON.stringify({ ...name, directory: identityOf(stats) })
    // On a full disk the lock still works without the name, so that a conversation can be deleted to make room.
    await patiently(async () => writeFileSync(holderFile(directory), holder, { mode: 0o600 })).catch(() => {})
    return new HeldLock(directory, holder, stats)
  } catch (error) {
    await removeDirectory(directory)
    throw error
  }
}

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
