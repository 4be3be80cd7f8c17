/**
 * A turn from its lease to its end, in one process. That is one round of the machine, unless a stop hook or a schema sends
 * the model back to work. The rounds share the conversation, the journal and the turn's record.
 */
import { randomUUID } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { AgentError } from "../../AgentError.ts"
import type { Finish } from "../../AgentEvent.ts"
import { type Message, user, type UserMessage } from "../../Message.ts"
import type { Resolved } from "../../shared/TurnOptions.ts"
import type { TurnRecord } from "../../TurnRecord.ts"
import { amend, invalidInput, turnTimeout } from "../errors/own.ts"
import { cancelled, canResume, statusAfter, unknownTurn } from "../errors/turns.ts"
import { Journal } from "../history/Journal.ts"
import { changed, type Changes, endedAs, Ledger } from "../history/Ledger.ts"
import { fingerprint, keepsAll } from "../history/repair.ts"
import { storedFinish } from "../history/results.ts"
import type { Input } from "../machine/types.ts"
import { NOTHING_SPENT } from "../machine/usage.ts"
import { type GuardedLease, guardLease } from "../store/guardLease.ts"
import { inTime } from "../store/inTime.ts"
import { stableUuid } from "../text/digest.ts"
import type { Plan, Services } from "./plan.ts"
import { moveFor } from "./rerun.ts"

const STILL_HELD = "The store did not release the conversation in time. The turn has ended without waiting for it."

/** What a round takes over from the rounds and the processes before it. */
export type Earlier = Pick<
  TurnRecord,
  "usage" | "mode" | "changedFiles" | "followUps" | "repairs" | "waiting" | "awaitsReview"
>

const NOTHING_EARLIER: Earlier = { usage: NOTHING_SPENT }

interface Round {
  readonly ended: Deferred.Deferred<void>
  dispatch(input: Input): void
}

/** The conversation is held until the scope closes, or the lease is lost. */
interface Hold {
  readonly lease: GuardedLease
  readonly scope: Scope.Closeable
}

const keyOf = (conversation: string, turn: string): string => JSON.stringify([conversation, turn])

export class Course {
  readonly journal: Journal
  earlier: Earlier
  /** The prompt of the coming round. */
  prompt: UserMessage | undefined

  readonly #options: Resolved
  #knownSeed: string | undefined
  #hold: Hold | undefined
  #round: Round | undefined
  #cancelled: AgentError | undefined

  constructor(options: Resolved, journal: Journal, prompt: UserMessage | undefined, hold?: Hold) {
    const record = journal.ledger?.record
    this.journal = journal
    this.earlier = record ?? NOTHING_EARLIER
    this.prompt = prompt
    this.#options = options
    this.#knownSeed = record?.seed
    this.#hold = hold
  }

  /** Undefined unless the turn is stored. */
  get id(): string | undefined {
    return this.journal.ledger?.record.id
  }

  get lease(): GuardedLease | undefined {
    return this.#hold?.lease
  }

  /** Set once the turn has been cancelled by its id. */
  get cancelled(): AgentError | undefined {
    return this.#cancelled
  }

  get #seed(): string {
    return (this.#knownSeed ??= randomUUID())
  }

  /** Tells the turn from every other, and is the same in each of its rounds and processes. */
  get key(): string {
    return stableUuid(this.#seed)
  }

  /** A call's id is unique only within its round. Most tools never ask for the key, so it is made on demand. */
  idempotencyKey(callId: string): () => string {
    const { followUps = 0, repairs = 0 } = this.earlier
    return () => stableUuid(`${this.#seed}:${followUps + repairs}:${callId}`)
  }

  /** Stores the id, the prompt and the decisions, before the round does anything. */
  begin({ running }: Services, changes: Changes): Effect.Effect<void, AgentError> {
    const [{ journal, prompt }, { conversation }, scope] = [this, this.#options, this.#hold?.scope]
    const { ledger } = journal
    if (this.#cancelled) return Effect.fail(this.#cancelled)
    if (ledger === undefined || conversation === undefined || scope === undefined) return Effect.void
    const { followUps, repairs, awaitsReview } = this.earlier
    // Apart from the history that it came with, the prompt would mean something else.
    const kept = journal.isReplacing && !ledger.record.hasOutput ? undefined : prompt
    ledger.update({
      ...endedAs("running"),
      prompt: kept,
      seed: this.#seed,
      followUps,
      repairs,
      awaitsReview,
      ...changes,
    })
    const key = keyOf(conversation, ledger.record.id)
    return Effect.flatMap(journal.save(), () => {
      if (running === undefined || running.get(key) === this) return Effect.void
      running.set(key, this)
      return Scope.addFinalizer(
        scope,
        Effect.sync(() => running.get(key) === this && running.delete(key)),
      )
    })
  }

  /** A cancel, or the loss of the lease, stops this round from now on. */
  attach(round: Round): Effect.Effect<unknown> {
    this.#round = round
    if (this.#hold === undefined) return Effect.void
    const { lease, scope } = this.#hold
    return Effect.forkIn(
      Effect.map(lease.lost, (error) => round.dispatch({ _tag: "Cancel", error })),
      scope,
    )
  }

  /** Has another round follow the one that gave `finish`. */
  goOn({ usage, mode, changedFiles }: Finish, prompt: string, counts: "followUps" | "repairs"): void {
    const { followUps, repairs, [counts]: count = 0 } = this.earlier
    this.prompt = user(prompt)
    this.earlier = {
      usage,
      ...(mode && { mode: { from: this.#options.mode, to: mode } }),
      ...(changedFiles && { changedFiles }),
      ...(followUps && { followUps }),
      ...(repairs && { repairs }),
      [counts]: count + 1,
    }
  }

  /** Ends the turn between rounds. It does nothing if the last round has ended it. */
  end(error?: AgentError): Effect.Effect<void, AgentError> {
    return Effect.suspend(() => {
      if (this.#cancelled && error !== this.#cancelled) return Effect.fail(this.#cancelled)
      if (this.#hold === undefined) return Effect.void
      const { ledger } = this.journal
      if (ledger?.record.status === "running") ledger.update(endedAs(error ? statusAfter(error) : "finished", error))
      return Effect.ensuring(this.journal.save(), this.release())
    })
  }

  get cancel(): Effect.Effect<void, AgentError> {
    return Effect.gen({ self: this }, function* () {
      const [round, error] = [this.#round, cancelled(this.id ?? "")]
      round?.dispatch({ _tag: "Cancel", error })
      if (round) yield* Deferred.await(round.ended)
      if (this.#round !== round) return yield* this.cancel
      if (this.journal.ledger?.record.status === "running") yield* this.end((this.#cancelled ??= error))
    })
  }

  /** The lease ends with the turn and not with its consumer, which may start the next turn on seeing the last event. */
  release(): Effect.Effect<void> {
    return Effect.suspend(() => {
      const scope = this.#hold?.scope
      this.#hold = undefined
      if (scope === undefined) return Effect.void
      return inTime(Scope.close(scope, Exit.void), this.#options.deadlines.store, () => Effect.logWarning(STILL_HELD))
    })
  }
}

const takeLease = (
  { store }: Services,
  { whenBusy, deadlines }: Resolved,
  name: string,
): Effect.Effect<GuardedLease, AgentError, Scope.Scope> =>
  Effect.map(
    Effect.timeoutOrElse(store.lease(name, whenBusy), {
      duration: deadlines.turn,
      orElse: () => {
        const error = turnTimeout(deadlines.turn)
        return Effect.fail(
          amend(error, { message: `${error.message} It was waiting for another turn of this conversation.` }),
        )
      },
    }),
    (taken) => guardLease(name, taken, deadlines.store),
  )

export const promptDigestOf = (prompt: Message | undefined): string | undefined =>
  prompt?.role === "user" ? fingerprint([prompt]).slice(0, 32) : undefined

const WOULD_ERASE =
  "The conversation holds messages that this history lacks, perhaps those of another turn. Leave history out to continue the conversation, or set replaceHistory: true to erase them."

/** Takes the conversation, if there is one. A turn that is finished already gives its stored result instead. */
export const openCourse = Effect.fnUntraced(function* (
  services: Services,
  { options, prompt, structure }: Plan,
): Effect.fn.Return<Course | Finish, AgentError, Scope.Scope> {
  const { conversation: name, history, turn: id, decisions, replaceHistory } = options
  if (name === undefined) {
    if (id !== undefined || decisions !== undefined)
      return yield* invalidInput("turn and decisions need a conversation, in which the turn is stored.")
    return new Course(options, new Journal(undefined, history), prompt)
  }
  const scope = yield* Scope.fork(yield* Effect.scope)
  const held = yield* Scope.provide(takeLease(services, options, name), scope)
  const hold = { scope, lease: held }
  // A host keeps its own history, of which this is only a cache.
  if (services.reportsBatches) return new Course(options, new Journal(held, history), prompt, hold)
  const stored = held.conversation
  const promptDigest = promptDigestOf(prompt ?? history?.at(-1))
  const hasInput = prompt !== undefined || history !== undefined
  const move = moveFor(stored, { id, hasInput, promptDigest, decisions: Object.entries(decisions ?? {}) })
  if (move._tag === "Refuse") return yield* move.error
  if (move._tag === "Replay") {
    const finish = storedFinish(move.record, stored.messages)
    // With a schema and nothing else, the caller asks for the conversation's answer in that form.
    const asksAnew = structure && !id && !decisions && (yield* structure.check(finish.answer)) !== undefined
    if (!asksAnew) return yield* Effect.as(Scope.close(scope, Exit.void), finish)
  }
  const at = yield* Clock.currentTimeMillis
  const fresh = { status: "running", startedAt: at, updatedAt: at, usage: NOTHING_SPENT } as const
  const record: TurnRecord =
    move._tag === "Resume" ? move.record : { id: id ?? randomUUID(), ...fresh, ...(promptDigest && { promptDigest }) }
  const ledger = new Ledger(record, stored)
  if (record.hasOutput) return new Course(options, new Journal(held, undefined, ledger), record.prompt, hold)
  if (history && !replaceHistory && !keepsAll(history, stored.messages)) return yield* invalidInput(WOULD_ERASE)
  return new Course(options, new Journal(held, history, ledger), hasInput ? prompt : record.prompt, hold)
})

/** Cancels a stored turn, wherever it stands, unless it is over or another agent is running it. */
export const cancelTurn = Effect.fnUntraced(function* (
  { store, running }: Services,
  { deadlines }: Resolved,
  conversation: string,
  id: string,
): Effect.fn.Return<TurnRecord, AgentError, Scope.Scope> {
  yield* running?.get(keyOf(conversation, id))?.cancel ?? Effect.void
  const found = yield* store.turn(conversation, id)
  if (found && !canResume(found)) return found
  const held = found && (yield* store.lease(conversation, "fail"))
  const record = held?.conversation.turns.get(id)
  if (held === undefined || record === undefined) return yield* unknownTurn(id)
  if (!canResume(record)) return record
  const at = yield* Clock.currentTimeMillis
  const ended = changed(record, { ...endedAs("cancelled", cancelled(id)), updatedAt: at })
  yield* guardLease(conversation, held, deadlines.store).append({ at, messages: [], blobs: [], turns: [ended] })
  return ended
}, Effect.scoped)
