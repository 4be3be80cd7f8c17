/** Holds a turn's events for its one consumer. It never drops any: past its bound, the reader of the stream waits. */
import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { AgentError } from "../../AgentError.ts"
import type { Event } from "../machine/types.ts"

/** In characters of text; every event also counts as {@link EVENT_WEIGHT}. */
const CAPACITY = 1024 * 1024
const EVENT_WEIGHT = 128

type Taken = Effect.Effect<Arr.NonEmptyReadonlyArray<Event>, AgentError | Cause.Done>

const textLength = (event: Event): number =>
  event.type === "subagent" ? textLength(event.event) : "text" in event ? event.text.length : 0

export class EventBuffer {
  /** For a subagent, its parent's buffer, which gets its events too. */
  readonly #above: EventBuffer | undefined
  /** The oldest batch, which most often is the only one and is then handed over as it came. */
  #events: Arr.NonEmptyReadonlyArray<Event> | undefined
  #backlog: Array<Event> | undefined
  #weight = 0
  #ending: Taken | undefined
  #resumeConsumer: ((taken: Taken) => void) | undefined
  /** The turn's own reader, and those of its subagents. */
  #readers: Array<() => void> | undefined

  constructor(above?: EventBuffer) {
    this.#above = above
  }

  /** The consumer is not woken until {@link wake}, so that it never runs in the middle of a transition. */
  offer(events: ReadonlyArray<Event>): void {
    if (!Arr.isReadonlyArrayNonEmpty(events)) return
    if (this.#resumeConsumer === undefined) {
      for (const event of events) this.#weight += EVENT_WEIGHT + textLength(event)
    }
    if (this.#events === undefined) this.#events = events
    else for (const event of events) (this.#backlog ??= []).push(event)
  }

  /** Ends the stream, after the events that it still holds. */
  end(exit: Exit.Exit<unknown, AgentError>): void {
    this.#ending = Exit.isSuccess(exit) ? Cause.done() : Effect.failCause(exit.cause)
    this.wake()
  }

  wake(): void {
    const resume = this.#resumeConsumer
    const taken = resume && this.#poll()
    if (resume === undefined || taken === undefined) return
    this.#resumeConsumer = undefined
    resume(taken)
  }

  get isFull(): boolean {
    return this.#weight >= CAPACITY || this.#above?.isFull === true
  }

  /** Waits until the consumer has emptied the buffer. */
  awaitRoom(): Effect.Effect<void> {
    return Effect.callback((resume) => {
      if (this.#weight >= CAPACITY) (this.#readers ??= []).push(() => resume(Effect.void))
      else resume(this.#above?.awaitRoom() ?? Effect.void)
    })
  }

  /** All that the buffer holds, as soon as it holds anything. */
  readonly take: Taken = Effect.callback((resume) => {
    const taken = this.#poll()
    if (taken === undefined) this.#resumeConsumer = resume
    else resume(taken)
  })

  #poll(): Taken | undefined {
    return this.#events === undefined ? this.#ending : this.#drain
  }

  /** Events leave only when their consumer runs, so one that is interrupted loses nothing. */
  readonly #drain: Taken = Effect.suspend(() => {
    const [events, readers] = [this.#events, this.#readers]
    if (events === undefined) return this.take
    const all = this.#backlog === undefined ? events : Arr.appendAll(events, this.#backlog)
    this.#events = this.#backlog = this.#readers = undefined
    this.#weight = 0
    readers?.forEach((resume) => resume())
    return Effect.succeed(all)
  })
}
