/** Turns' events over a `TurnEventStore`: typed, retried through an outage, and followed as they come. */
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import { unavailable } from "../../shared/StoreKit.ts"
import { type Stored, TurnEvent } from "../../TurnEvent.ts"
import type * as TurnEventStore from "../../TurnEventStore.ts"
import { invalidInput } from "../errors/own.ts"
import { damagedEvents } from "../store/eventFile.ts"
import { History, isEnding } from "./History.ts"

type Handle = TurnEventStore.Handle

const Json = Schema.fromJsonString(Schema.toCodecJson(TurnEvent))
const [encode, decode] = [Schema.encodeSync(Json), Schema.decodeSync(Json)]

export const named = ({ conversation, id }: Handle): string =>
  `turn ${JSON.stringify(id)} of the conversation ${JSON.stringify(conversation)}`

export const unknownTurn = (turn: Handle): AgentError =>
  invalidInput(`There is no ${named(turn)}. Start it with Turns.start.`)

/** About half a minute in all. */
export const throughOutage = Schedule.exponential("100 millis").pipe(
  Schedule.jittered,
  Schedule.setInputType<AgentError>(),
  Schedule.while(({ input, attempt }) => input.isRetryable && attempt <= 8),
)

const patiently = <A>(effect: Effect.Effect<A, AgentError>): Effect.Effect<A, AgentError> =>
  Effect.retry(effect, throughOutage)

const decoding = <A>(turn: Handle, decodeAll: () => A): Effect.Effect<A, AgentError> =>
  Effect.try({
    try: decodeAll,
    catch: () => damagedEvents(named(turn), "one is damaged, or is from a newer caretwire"),
  })

/** Tells one listener of this process's appends to a turn. It keeps only the latest, so a slow listener costs nothing. */
export interface Watch {
  latest: ReadonlyArray<Stored>
  readonly latch: Latch.Latch
}

/** What holds a turn up can change with no event of its own, as when the process that runs the turn before it dies. */
const POLLS_PER_REMINDER = 20

const keyOf = ({ conversation, id }: Handle): string => `${conversation}\0${id}`

export class EventLog {
  readonly store: TurnEventStore.Service
  readonly #pollMs: number
  readonly #watches = new Map<string, Set<Watch>>()

  constructor(store: TurnEventStore.Service, pollMs: number) {
    this.store = store
    this.#pollMs = pollMs
  }

  /** Says whether the events were added. If a store's answer was lost, it may say no although they were. */
  append(
    turn: Handle,
    after: number,
    events: Arr.NonEmptyReadonlyArray<TurnEvent>,
  ): Effect.Effect<boolean, AgentError> {
    return Effect.gen({ self: this }, function* () {
      const lines = yield* Effect.try({
        try: () => Arr.map(events, (event) => encode(event)),
        catch: (cause) => unavailable(`an event of ${named(turn)} cannot be written as JSON.`, cause),
      })
      const last = Arr.lastNonEmpty(events)
      const state = isEnding(last) ? "ended" : last.type === "suspended" ? "waiting" : "runnable"
      const at = yield* Clock.currentTimeMillis
      if (!(yield* patiently(this.store.append(turn, { after, events: lines, state, at })))) return false
      for (const watch of this.#watches.get(keyOf(turn)) ?? []) {
        watch.latest = events.map((event, index) => ({ sequence: after + index + 1, event }))
        yield* watch.latch.open
      }
      return true
    })
  }

  /** What is stored now. */
  read(turn: Handle, after: number): Stream.Stream<Stored, AgentError> {
    return Stream.suspend(() => {
      let seen = after
      const parse = ({ sequence, json }: TurnEventStore.Row): Stored => {
        const stored = { sequence, event: decode(json), ...(sequence > seen + 1 && { isAfterPruned: true as const }) }
        seen = sequence
        return stored
      }
      return Stream.suspend(() => this.store.read(turn, seen)).pipe(
        Stream.mapArrayEffect((rows) => decoding(turn, () => Arr.map(rows, parse))),
        Stream.retry(throughOutage),
      )
    })
  }

  last(turn: Handle): Effect.Effect<Stored | undefined, AgentError> {
    return Effect.flatMap(patiently(this.store.last(turn)), (row) =>
      decoding(turn, () => row && { sequence: row.sequence, event: decode(row.json) }),
    )
  }

  /** Reads the whole turn, or brings an earlier reading up to date. */
  history(turn: Handle, history: History = new History()): Effect.Effect<History, AgentError> {
    const add = (events: ReadonlyArray<Stored>): Effect.Effect<void> =>
      Effect.sync(() => events.forEach((stored) => history.add(stored)))
    return Effect.as(Stream.runForEachArray(this.read(turn, history.sequence), add), history)
  }

  watch(turn: Handle): Effect.Effect<Watch, never, Scope.Scope> {
    const key = keyOf(turn)
    const add = Effect.sync(() => {
      const watch: Watch = { latest: [], latch: Latch.makeUnsafe() }
      this.#watches.set(key, (this.#watches.get(key) ?? new Set<Watch>()).add(watch))
      return watch
    })
    return Effect.acquireRelease(add, (watch) =>
      Effect.sync(() => {
        const watches = this.#watches.get(key)
        if (watches?.delete(watch) && watches.size === 0) this.#watches.delete(key)
      }),
    )
  }

  /** Waits until this process has added events, which gives true, or until it is time to look for another's. */
  change({ latch }: Watch): Effect.Effect<boolean> {
    return Effect.flatMap(Effect.timeoutOption(latch.await, this.#pollMs), (opened) =>
      Effect.as(latch.close, Option.isSome(opened)),
    )
  }

  /**
   * What is stored and what is yet to come, up to the turn's ending. `onLook` gets the turn's last event at first,
   * whenever another process has added one, and now and then, with `isQuiet`, while none comes.
   */
  follow(
    turn: Handle,
    after: number,
    onLook: (last: TurnEvent, isQuiet: boolean) => Effect.Effect<unknown, AgentError>,
  ): Stream.Stream<Stored, AgentError> {
    return Stream.unwrap(
      Effect.map(this.watch(turn), (watch) => {
        let seen = after
        let last: Stored | undefined
        let polls = 0
        const look = Effect.gen({ self: this }, function* () {
          const row = yield* patiently(this.store.last(turn))
          if (row === undefined) return yield* unknownTurn(turn)
          if (row.sequence < seen) return yield* invalidInput(`The ${named(turn)} has no event ${seen}.`)
          const isQuiet = row.sequence === last?.sequence
          if (isQuiet && ++polls % POLLS_PER_REMINDER !== 0) return Stream.empty
          last = { sequence: row.sequence, event: yield* decoding(turn, () => decode(row.json)) }
          yield* onLook(last.event, isQuiet)
          if (row.sequence > seen + 1) return this.read(turn, seen)
          return row.sequence === seen ? Stream.empty : Stream.succeed(last)
        })
        const news = Effect.suspend(() => {
          if (last === undefined) return look
          if (isEnding(last.event) && last.sequence === seen) return Effect.succeed(undefined)
          return Effect.flatMap(this.change(watch), () =>
            watch.latest[0]?.sequence === seen + 1 ? Effect.succeed(Stream.fromArray(watch.latest)) : look,
          )
        })
        return Stream.fromEffectRepeat(news).pipe(
          Stream.takeWhile((events) => events !== undefined),
          Stream.flatMap((events) => events),
          Stream.mapArray((events) => {
            last = Arr.lastNonEmpty(events)
            seen = last.sequence
            return events
          }),
        )
      }),
    )
  }
}
