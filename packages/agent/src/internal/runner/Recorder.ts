/**
 * Stores a running turn's events in batches, and hears what others add to its log meanwhile. Readers read the log, so
 * only the store can hold the turn back, and only once the buffer is full.
 */
import * as Arr from "effect/Array"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Cancelling, Decided, Steer, TurnEvent } from "../../TurnEvent.ts"
import type { Handle } from "../../TurnEventStore.ts"
import type { EventLog } from "./EventLog.ts"

/** In characters of text. An event that is not joined to the one before also counts as {@link EVENT_WEIGHT}. */
const CAPACITY = 1024 * 1024
const EVENT_WEIGHT = 1024

/** Another process has taken the turn over, or its conversation was deleted. */
export class Displaced extends Data.TaggedError("Displaced") {}

/** What any process may add to the log of a running turn. */
export type Command = Decided | Steer | Cancelling

const isCommand = (event: TurnEvent): event is Command =>
  event.type === "decided" || event.type === "steer" || event.type === "cancelling"

type Recording<A> = Effect.Effect<A, AgentError | Displaced>

export class Recorder {
  readonly #log: EventLog
  readonly #turn: Handle
  readonly #onCommand: (command: Command) => Effect.Effect<unknown>
  readonly #writing = Semaphore.makeUnsafe(1)
  readonly #hasPending = Latch.makeUnsafe()
  #sequence: number
  #pending: Array<TurnEvent> = []
  #weight = 0
  /** Taken from those that are pending, and not yet known to be stored. */
  #batch: Array<TurnEvent> = []
  /** Whether a decision or a cancel has come, so that the turn must not be left suspended. */
  #hasMoreToDo = false

  /** `sequence` is the number of the last event so far. */
  constructor(log: EventLog, turn: Handle, sequence: number, onCommand: (command: Command) => Effect.Effect<unknown>) {
    this.#log = log
    this.#turn = turn
    this.#sequence = sequence
    this.#onCommand = onCommand
  }

  add(events: ReadonlyArray<TurnEvent>): Recording<unknown> {
    for (const event of events) {
      const before = this.#pending.at(-1)
      if ("text" in event) this.#weight += event.text.length
      if ((event.type === "text" || event.type === "thinking") && before?.type === event.type)
        this.#pending[this.#pending.length - 1] = { type: event.type, text: before.text + event.text }
      else {
        this.#pending.push(event)
        this.#weight += EVENT_WEIGHT
      }
    }
    return this.#weight >= CAPACITY ? this.#flush() : this.#hasPending.open
  }

  /** Stores batches and hears commands, until it is interrupted. */
  keep(batchMs: number): Recording<never> {
    const store = Effect.forever(Effect.andThen(this.#hasPending.await, Effect.delay(this.#flush(), batchMs)))
    const listen = Effect.flatMap(this.#log.watch(this.#turn), (watch) => {
      const hearIfDue = (isLocal: boolean): Recording<unknown> =>
        isLocal && (watch.latest.at(-1)?.sequence ?? 0) <= this.#sequence ? Effect.void : this.#hear()
      return Effect.forever(
        Effect.flatMap(this.#log.change(watch), (isLocal) =>
          this.#writing.withPermit(Effect.suspend(() => hearIfDue(isLocal))),
        ),
      )
    })
    return Effect.raceFirst(store, Effect.scoped(listen))
  }

  /** Stores what is left with the ending, and gives the ending if it was stored. */
  close(ending: TurnEvent | undefined): Recording<TurnEvent | undefined> {
    if (ending !== undefined) this.#pending.push(ending)
    return Effect.map(this.#flush(), () => (ending && this.#isOutdated(ending) ? undefined : ending))
  }

  #isOutdated(event: TurnEvent): boolean {
    return event.type === "suspended" && this.#hasMoreToDo
  }

  #flush(): Recording<void> {
    return this.#writing.withPermit(
      Effect.gen({ self: this }, function* () {
        this.#batch = this.#batch.concat(this.#pending)
        this.#pending = []
        this.#weight = 0
        this.#hasPending.closeUnsafe()
        for (;;) {
          const batch = (this.#batch = this.#batch.filter((event) => !this.#isOutdated(event)))
          if (!Arr.isArrayNonEmpty(batch)) return
          if (yield* this.#log.append(this.#turn, this.#sequence, batch)) {
            this.#sequence += batch.length
            this.#batch = []
          } else if (!(yield* this.#hear())) return yield* new Displaced()
        }
      }),
    )
  }

  /** Reads what is new in the log, and says whether there was any. */
  #hear(): Recording<boolean> {
    const before = this.#sequence
    const hearAll = Stream.runForEach(this.#log.read(this.#turn, before), ({ sequence, event }): Recording<unknown> => {
      if (isCommand(event)) {
        this.#sequence = sequence
        this.#hasMoreToDo ||= event.type !== "steer"
        return this.#onCommand(event)
      }
      // Anything else is another runner's, unless it is from a write of ours that seemed to fail.
      if (event.type !== this.#batch[0]?.type) return Effect.fail(new Displaced())
      this.#sequence = sequence
      this.#batch.shift()
      return Effect.void
    })
    return Effect.map(hearAll, () => this.#sequence > before)
  }
}
