/** What every `ConversationStore` has in common: the rule for names, the queue for a lease, the errors and the stored form. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { AgentError } from "../AgentError.ts"
import { type Conversation, Entry, interruption } from "../Conversation.ts"
import { invalidInput, ownError } from "../internal/errors/own.ts"
import { copyEntry } from "../internal/store/copyEntry.ts"
import { isUnfinished, TurnRecord, type Unfinished } from "../TurnRecord.ts"
import type { EntrySum, Save } from "./EntrySum.ts"

const MAX_NAME_LENGTH = 200

/** The rule for a conversation's name, and for a turn's id. */
export const isName = (name: string): boolean =>
  name.length >= 1 && name.length <= MAX_NAME_LENGTH && name.isWellFormed() && !name.includes("\0")

export const checkName = (name: string, what = "A conversation's name"): Effect.Effect<void, AgentError> =>
  isName(name) ? Effect.void : Effect.fail(invalidInput(`${what} must be text of 1 to ${MAX_NAME_LENGTH} characters.`))

export const checkTurnIds = ({ turns = [] }: Entry): Effect.Effect<void, AgentError> => {
  const bad = turns.find(({ id }) => !isName(id))
  return bad === undefined ? Effect.void : checkName(bad.id, "A turn's id")
}

export const busy = (name: string): AgentError =>
  ownError(
    { _tag: "ConversationBusy" },
    `The conversation ${JSON.stringify(name)} is busy with another turn. Try again when that has ended.`,
  )

export const damaged = (name: string, why: string): AgentError =>
  ownError(
    { _tag: "StoreDamaged" },
    `The stored conversation ${JSON.stringify(name)} cannot be read: ${why}. It was left as it is. Restore it, or remove it with \`caretwire conversations delete\`.`,
  )

export const unavailable = (why: string, cause: unknown, isRetryable = false): AgentError =>
  ownError({ _tag: "StoreUnavailable" }, `The conversation store cannot be used: ${why}`, {
    code: isRetryable ? "unavailable" : "failed_precondition",
    isRetryable,
    cause,
  })

export const leaseLost = (name: string): AgentError =>
  unavailable(
    `this process no longer holds the conversation ${JSON.stringify(name)}, because it was frozen or cut off from the store for too long, or its lock was removed. What it had not yet saved is in the error's partial output.`,
    undefined,
    true,
  )

/**
 * Lines up one process's turns for each conversation, so that only the first has to ask the disk or the database.
 * `RcMap` cannot refuse a key that is in use in the step that would take it, and starts a fiber for each new key.
 */
export class LeaseQueue {
  /** `users` counts the holder and all who wait. */
  readonly #lines = new Map<string, { users: number; readonly lock: Semaphore.Semaphore }>()

  isBusy(name: string): boolean {
    return this.#lines.has(name)
  }

  /** Runs `acquire` in its turn, and holds the name until the scope closes. A failure lets go of everything at once. */
  take<A>(
    name: string,
    whenBusy: "wait" | "fail",
    acquire: Effect.Effect<A, AgentError, Scope.Scope>,
  ): Effect.Effect<A, AgentError, Scope.Scope> {
    const join = Effect.suspend(() => {
      if (whenBusy === "fail" && this.isBusy(name)) return Effect.fail(busy(name))
      const line = this.#lines.get(name) ?? { users: 0, lock: Semaphore.makeUnsafe(1) }
      this.#lines.set(name, line)
      line.users++
      return Effect.succeed(line)
    })
    const take = checkName(name).pipe(
      Effect.andThen(
        Effect.acquireRelease(join, (line) => Effect.sync(() => --line.users === 0 && this.#lines.delete(name))),
      ),
      Effect.flatMap(({ lock }) => lock.takeScoped(1)),
      Effect.andThen(acquire),
    )
    return Effect.flatMap(Effect.flatMap(Effect.scope, Scope.fork), (scope) =>
      Effect.onExit(Scope.provide(take, scope), (exit) =>
        exit._tag === "Failure" ? Scope.close(scope, exit) : Effect.void,
      ),
    )
  }
}

/** Begins a lease: stores that the turns of earlier holders no longer run, and gives the conversation. */
export const takeOver = (
  sum: () => EntrySum,
  append: (entry: Entry) => Effect.Effect<void, AgentError>,
): Effect.Effect<Conversation, AgentError> => {
  const entry = hasRunning(sum()) ? interruption(sum().conversation()) : undefined
  return Effect.map(entry === undefined ? Effect.void : append(entry), () => sum().conversation())
}

export const hasRunning = (sum: EntrySum): boolean => sum.unfinished.some(({ status }) => status === "running")

/** The sum as readers see it while no live lease holds it. */
export const unheld = (sum: EntrySum): EntrySum => {
  const entry = hasRunning(sum) ? interruption(sum.conversation()) : undefined
  return entry === undefined ? sum : sum.fork().add(entry)
}

/** One conversation's lines in the listing of unfinished turns. */
export const listTurns = (
  conversation: string,
  records: ReadonlyArray<TurnRecord>,
  statuses: ReadonlyArray<Unfinished>,
): Array<{ conversation: string; id: string; status: Unfinished }> =>
  records.flatMap(({ id, status }) =>
    isUnfinished(status) && statuses.includes(status) ? [{ conversation, id, status }] : [],
  )

const EntryText = Schema.fromJsonString(Schema.toCodecJson(Entry))

export const unstorable = (cause: unknown): AgentError =>
  invalidInput("The history holds a message that cannot be stored.", cause)

/** One line of JSON, with bytes in base64. */
export const encodeEntry = (entry: Entry): Result.Result<string, AgentError> =>
  Result.mapError(Schema.encodeResult(EntryText)(entry), unstorable)

/**
 * How to save an entry, and a copy of it for the store to keep: the caller may reuse an image's buffer or change a
 * call's arguments afterwards. This fails where encoding would, as for arguments that refer to themselves.
 */
export const prepareSave = (sum: EntrySum, given: Entry): Effect.Effect<{ how: Save; entry: Entry }, AgentError> =>
  Effect.andThen(
    checkTurnIds(given),
    Effect.try({ try: () => ({ how: sum.howToSave(given), entry: copyEntry(given) }), catch: unstorable }),
  )

export const decodeEntry = (text: string): Entry | undefined =>
  Option.getOrUndefined(Schema.decodeOption(EntryText)(text))

const TurnText = Schema.fromJsonString(Schema.toCodecJson(TurnRecord))

export const encodeTurn = (record: TurnRecord): Result.Result<string, AgentError> =>
  Result.mapError(Schema.encodeResult(TurnText)(record), unstorable)

export const decodeTurn = (text: string): TurnRecord | undefined =>
  Option.getOrUndefined(Schema.decodeOption(TurnText)(text))
