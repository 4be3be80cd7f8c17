/** Saves entries to a locked log: by adding a line, or by writing a new file and renaming it over the old one. */
import { constants, existsSync, fstatSync, futimesSync, type Stats, statSync } from "node:fs"
import { type FileHandle, truncate } from "node:fs/promises"
import type { Lock } from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { AgentError } from "../../AgentError.ts"
import type { Entry } from "../../Conversation.ts"
import { EntrySum } from "../../shared/EntrySum.ts"
import { encodeEntry, leaseLost, prepareSave, unavailable } from "../../shared/StoreKit.ts"
import type { TurnRecord } from "../../TurnRecord.ts"
import { advance, entryLine, headerLine, LINE_END, type Log, onFile, START, VERSION, PASSING_ERRORS } from "./log.ts"

const lineOf = (entry: Entry, unfinished: ReadonlyArray<TurnRecord>): Buffer =>
  entryLine(Result.getOrThrow(encodeEntry(entry)), unfinished)

const attempt = (operation: () => Promise<void>): Effect.Effect<void, AgentError> =>
  Effect.mapError(PrivateFile.attempt(operation), ({ message, code = "", cause }) =>
    cause instanceof AgentError ? cause : unavailable(message, cause, PASSING_ERRORS.test(code)),
  )

const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino

/**
 * The file's status, for the cache to compare. The system's file times are coarse, so the time is set first: a change
 * within the same tick then still shows. The save has succeeded by now, so a failure only costs the cache.
 */
const stamp = async (file: FileHandle): Promise<Stats | undefined> => {
  const now = new Date()
  try {
    futimesSync(file.fd, now, now)
    return fstatSync(file.fd)
  } catch {
    return undefined
  }
}

export class LogWriter {
  /** Undefined until the file exists. */
  log: Log | undefined

  readonly #name: string
  readonly #path: string
  readonly #lock: Lock
  #mayCompact = true
  /** Whether a save that failed may be in the file all the same. Only a rewrite can then take its place. */
  #isUnsure = false

  constructor(name: string, path: string, lock: Lock, log: Log | undefined) {
    this.#name = name
    this.#path = path
    this.#lock = lock
    this.log = log
  }

  get sum(): EntrySum {
    return this.log?.sum ?? new EntrySum()
  }

  save(given: Entry): Effect.Effect<void, AgentError> {
    return Effect.suspend(() => {
      const { log, sum } = this
      return Effect.flatMap(prepareSave(sum, given), ({ how, entry }) => {
        const rewrite = attempt(() => this.#rewrite(sum.rewrittenWith(entry)))
        if (log === undefined || this.#isUnsure) return rewrite
        const append = attempt(() => this.#append(log, entry))
        // An older release would drop what it does not know, so the first save gives its log the new version.
        if ((how === "append" && log.version === VERSION) || !this.#mayCompact) return append
        // A disk with no room for a second copy, or a reader on Windows, must not cost the save.
        return Effect.catch(rewrite, (error) => {
          if (error.reason._tag === "InvalidInput" || this.#isUnsure) return Effect.fail(error)
          this.#mayCompact = false
          return Effect.andThen(
            Effect.mapError(append, () => error),
            Effect.logWarning(`${this.#path} was saved, but not compacted. ${error.message}`),
          )
        })
      })
    }).pipe(Effect.uninterruptible)
  }

  async #checkLock(): Promise<void> {
    if (!(await this.#lock.isHeld())) throw leaseLost(this.#name)
  }

  /** Whether a torn line follows ours. A whole line of another's is never cut off, even if the lock has failed. */
  async #hasTornTail(file: FileHandle, size: number): Promise<boolean> {
    const excess = fstatSync(file.fd).size - size
    if (excess === 0) return false
    const { buffer } = await file.read(Buffer.alloc(Math.max(0, excess)), { position: size })
    if (excess < 0 || buffer.includes(LINE_END)) throw new Error(`another process has changed ${this.#path}.`)
    return true
  }

  async #checkUnchanged(log: Log | undefined): Promise<void> {
    if (log !== undefined) await onFile(this.#path, "r", (file) => this.#hasTornTail(file, log.position.size))
    else if (existsSync(this.#path)) throw leaseLost(this.#name)
  }

  async #append({ version, sum, position }: Log, entry: Entry): Promise<void> {
    const line = lineOf(entry, sum.unfinishedWith(entry))
    await this.#checkLock()
    const stats = await onFile(this.#path, constants.O_RDWR | constants.O_APPEND, async (file) => {
      // By its path, because Windows cannot truncate through a handle that appends.
      const cut = (): Promise<void> => truncate(this.#path, position.size)
      if (await this.#hasTornTail(file, position.size)) await cut()
      this.#isUnsure = true
      try {
        await file.appendFile(position.lacksLineEnd ? Buffer.concat([Buffer.of(LINE_END), line]) : line)
        await file.datasync()
      } catch (error) {
        await cut()
        this.#isUnsure = false
        throw error
      }
      return stamp(file)
    })
    this.#isUnsure = false
    this.log = { version, sum: sum.add(entry), position: advance(position, line), stats }
  }

  async #rewrite(sum: EntrySum): Promise<void> {
    const header = headerLine(this.#name)
    let position = advance(START, header)
    function* lines(): Generator<Buffer> {
      yield header
      for (const piece of sum.pieces()) {
        const line = lineOf(piece, sum.unfinished)
        position = advance(position, line)
        yield line
      }
    }
    const [replaced, wasUnsure, inode] = [this.log, this.#isUnsure, inodeOf(this.#path)]
    let isRenaming = false
    try {
      await PrivateFile.replace(this.#path, lines(), async () => {
        await this.#checkLock()
        if (!wasUnsure) await this.#checkUnchanged(replaced)
        isRenaming = this.#isUnsure = true
      })
    } catch (error) {
      if (isRenaming && inodeOf(this.#path) === inode) this.#isUnsure = wasUnsure
      throw error
    }
    this.#isUnsure = false
    // If another process has come between, the size differs, and the next reader must look for itself.
    const stats = await onFile(this.#path, "r+", stamp).catch(() => undefined)
    this.log = { version: VERSION, sum, position, stats: stats?.size === position.size ? stats : undefined }
  }
}
