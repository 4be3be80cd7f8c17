/** Decides what a step is: one to repeat, the sequel to a parked turn, or the start of a new Run. */
import { randomUUID } from "node:crypto"
import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Event, Finish, Options, Request, Service } from "./types.ts"
import { fromAuth } from "../classify.ts"
import { checkHistory, millisOf, type Services, turnMillis, withDefaults } from "../driver/plan.ts"
import * as telemetry from "../telemetry.ts"
import { backgroundClock, backgroundScope, holdProcess } from "./background.ts"
import { deadline } from "./deadline.ts"
import { HostedTurn } from "./HostedTurn.ts"
import { type Keys, keysOf, sequelKey } from "./keys.ts"
import { Shelf } from "./Shelf.ts"

/** A step that a host may follow up. */
interface Answered {
  readonly key: string
  readonly keys: Keys
  readonly chatId: string | undefined
}

interface Parked extends Answered {
  readonly turn: HostedTurn
  readonly callIds: ReadonlyArray<string>
}

interface Outcome extends Answered {
  readonly events: ReadonlyArray<Event>
  readonly reason: Finish["reason"]
}

interface EndedChat extends Answered {
  readonly conversation: string
}

/** How long a chat keeps its wire id and checkpoint between turns. */
const CHAT_TIME_TO_LIVE = "1 hour"

export const makeSteps = Effect.fnUntraced(function* (
  services: Services,
  options: Options,
): Effect.fn.Return<Service, never, Scope.Scope> {
  const { defaults = {}, parkTimeout = "5 minutes", maxParked: capacity = 256, batchWindow = "50 millis" } = options
  const scope = yield* backgroundScope
  const layerScope = yield* Scope.fork(scope, "parallel")
  const context = yield* Effect.context<never>()
  const inBackground = Effect.provideService(Clock.Clock, backgroundClock(yield* Clock.Clock))
  const fork = yield* inBackground(Scope.provide(FiberSet.makeRuntime<never, void, never>(), scope))
  // The gauge is shared with other Layers, so each adds only its own change.
  let counted = 0
  const countParked = (): void => {
    const count = parked.items.length
    telemetry.parkedTurns.modifyUnsafe(count - counted, context)
    counted = count
  }
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      for (const item of parked.items) parked.take(item)
      countParked()
    }),
  )

  const release = ({ turn }: Parked): Effect.Effect<void> => Effect.andThen(Effect.sync(countParked), turn.close())
  const parked: Shelf<Parked> = new Shelf({ capacity, timeToLive: parkTimeout, fork, release })
  const outcomes = new Shelf<Outcome>({ capacity, timeToLive: parkTimeout, fork })
  const chats = new Shelf<EndedChat>({ capacity, timeToLive: CHAT_TIME_TO_LIVE, fork })

  /** Among steps that are alike, the one under the same chat id is the likeliest. */
  const pick = <A extends Answered>(candidates: ReadonlyArray<A>, chatId: string | undefined): A | undefined =>
    candidates.find((candidate) => candidate.chatId === chatId) ?? candidates[0]

  const isSequel = (item: Parked, keys: Keys): boolean =>
    item.key === keys.follows &&
    item.keys.setup === keys.setup &&
    !keys.hasMore &&
    keys.results.length === item.callIds.length &&
    item.callIds.every((id) => keys.results.some((result) => result.id === id))

  const unpark = (keys: Keys, chatId: string | undefined): HostedTurn | undefined => {
    const answered = new Set(keys.results.map(({ id }) => id))
    const concerned = parked.items.filter(
      (item) => item.keys.account === keys.account && item.callIds.some((id) => answered.has(id)),
    )
    const match = pick(
      concerned.filter((item) => isSequel(item, keys)),
      chatId,
    )
    if (match === undefined) {
      // Its results have come, but in a history that it cannot continue: edited, say, or with more from the user.
      const outdated =
        pick(
          concerned.filter((item) => item.key === keys.follows),
          chatId,
        ) ?? concerned.find((item) => item.chatId === chatId)
      if (outdated !== undefined) parked.discard(outdated)
      return undefined
    }
    parked.take(match)
    countParked()
    match.turn.supply(keys.results)
    return match.turn
  }

  const startTurn = Effect.fnUntraced(function* (keys: Keys, request: Request) {
    const chat = pick(
      chats.items.filter(({ key }) => key === keys.follows),
      request.chatId,
    )
    if (chat !== undefined) chats.take(chat)
    const turn = new HostedTurn(chat?.conversation ?? randomUUID(), yield* Scope.fork(layerScope))
    yield* inBackground(turn.start(services, request))
    return turn
  })

  const remember = (
    turn: HostedTurn,
    keys: Keys,
    chatId: string | undefined,
    events: ReadonlyArray<Event>,
    finish: Finish,
  ): void => {
    const content = events.filter((event) => event.type === "text" || event.type === "tool-call")
    const answered = { key: sequelKey(keys.account, keys.history, { role: "assistant", content }), keys, chatId }
    // A plain answer to a prompt is not remembered: asking again is how a user gets another one.
    if (finish.reason === "tool-calls" || keys.results.length > 0)
      outcomes.put({ ...answered, events, reason: finish.reason })
    if (finish.reason === "stop") return chats.put({ ...answered, conversation: turn.conversation })
    const item = { ...answered, turn, callIds: content.flatMap((part) => (part.type === "tool-call" ? [part.id] : [])) }
    turn.onAbandoned = () => parked.discard(item)
    parked.put(item)
    countParked()
  }

  const step = Effect.fnUntraced(function* (request: Request) {
    const { chatId } = request
    yield* Effect.all([
      millisOf("parkTimeout", parkTimeout),
      millisOf("batchWindow", batchWindow),
      checkHistory(request.messages),
    ])
    yield* holdProcess
    const inTime = yield* deadline(yield* turnMillis(request))
    const keys = keysOf(
      (yield* inTime(
        Effect.mapError(services.credentials.token, (error) => fromAuth(error, services.transport.endpoint)),
      )).account,
      request,
    )
    const repeated = outcomes.items.find(
      (item) => item.keys.setup === keys.setup && item.keys.history === keys.history && item.chatId === chatId,
    )
    // A stream that waits for these very results belongs to another chat that is alike.
    if (repeated !== undefined && !parked.items.some((item) => isSequel(item, keys))) {
      // A final answer is given again only once, so that a host which cannot use it gets another.
      if (repeated.reason === "stop") outcomes.take(repeated)
      return Stream.fromIterable(repeated.events)
    }
    // The host has plainly got the step before this one, so the same request again would be a new chat.
    for (const outcome of outcomes.items)
      if (outcome === repeated || (outcome.key === keys.follows && outcome.chatId === chatId)) outcomes.take(outcome)

    const events: Array<Event> = []
    let finish: Finish | undefined
    const turn = yield* Effect.acquireRelease(
      Effect.suspend(() => {
        const resumed = unpark(keys, chatId)
        return resumed === undefined ? startTurn(keys, request) : Effect.succeed(resumed)
      }),
      (turn) => (finish?.reason === "tool-calls" ? Effect.void : turn.close()),
    )
    const pull: Effect.Effect<Arr.NonEmptyReadonlyArray<Event>, AgentError | Cause.Done> = Effect.suspend(() =>
      finish !== undefined
        ? Cause.done()
        : Effect.flatMap(inTime(inBackground(turn.next(batchWindow))), (batch) => {
            if (!Arr.isReadonlyArrayNonEmpty(batch)) return pull
            for (const event of batch) events.push(event)
            const last = Arr.lastNonEmpty(batch)
            if (last.type === "finish") remember(turn, keys, chatId, events, (finish = last))
            return Effect.succeed(batch)
          }),
    )
    return Stream.fromPull(Effect.succeed(pull))
  })

  return {
    stream: (request) => {
      // A host's own prompt, or an adapter's, must not push out the one that its embedder has set.
      const system = [defaults.system, request.system].filter(Boolean).join("\n\n") || undefined
      return Stream.unwrap(step({ ...withDefaults(defaults, request), system }))
    },
  }
})
