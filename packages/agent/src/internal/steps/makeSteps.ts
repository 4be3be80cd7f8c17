/** Carries out what `matchStep` decides for each request, and streams the step. */
import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Notice } from "../../AgentEvent.ts"
import { translating } from "../../shared/HostErrors.ts"
import { fallbacksOf, resolve } from "../../shared/OptionTable.ts"
import { fromAuth } from "../errors/classify.ts"
import { backgroundClock, backgroundScope, deadline, holdProcess } from "../turn/clocks.ts"
import * as telemetry from "../turn/telemetry.ts"
import { ChatState, HostedTurn, type SharedServices } from "./HostedTurn.ts"
import { demandCall } from "./instructions.ts"
import { keysOf, lastResults } from "./keys.ts"
import { LAYER, readRequest, requestDefaults } from "./readRequest.ts"
import { bytesOf, estimateTokens } from "./size.ts"
import { staysParked, StepMemory } from "./StepMemory.ts"
import { StepOutput } from "./StepOutput.ts"
import { turnOptions } from "./turnOptions.ts"
import type { Event, Options, Request, Service } from "./types.ts"

type Pull = Effect.Effect<Arr.NonEmptyReadonlyArray<Event>, AgentError | Cause.Done>

export const makeSteps = Effect.fnUntraced(function* (
  services: SharedServices,
  options: Options,
): Effect.fn.Return<Service, never, Scope.Scope> {
  const read = yield* Effect.result(
    translating(() => ({
      ...resolve(LAYER, fallbacksOf(LAYER), options),
      defaults: requestDefaults(options.defaults),
    })),
  )
  // The Layer cannot fail, so each step reports a bad option.
  if (read._tag === "Failure") return { stream: () => Stream.fail(read.failure) }
  const { defaults, parkTimeout, maxParked, maxParkedBytes, batchWindow: windowMs } = read.success
  const scope = yield* backgroundScope
  const turnsScope = yield* Scope.fork(scope, "parallel")
  const context = yield* Effect.context<never>()
  const inBackground = Effect.provideService(Clock.Clock, backgroundClock(yield* Clock.Clock))
  const memory = new StepMemory({
    parkTimeout,
    maxParked,
    maxBytes: maxParkedBytes,
    fork: yield* inBackground(Scope.provide(FiberSet.makeRuntime<never, void, never>(), scope)),
    // The gauge is shared with other Layers, so each adds only its own change.
    onParkedCount: (change) => telemetry.parkedTurns.modifyUnsafe(change, context),
  })
  yield* Effect.addFinalizer(() => Effect.sync(() => memory.clear()))

  const step = Effect.fnUntraced(function* (given: Request) {
    const request = yield* translating(() => readRequest(defaults, given))
    yield* holdProcess
    const inTime = yield* deadline(request.deadlines.turn)
    const { account } = yield* inTime(
      Effect.mapError(services.credentials.token, (error) => fromAuth(error, services.transport.endpoint)),
    )
    const [keys, historyBytes, estimate] = yield* translating(
      () => [keysOf(account, request), bytesOf(request), estimateTokens(request)] as const,
    )

    let output: StepOutput | undefined
    const { decision, turn } = yield* Effect.acquireRelease(
      Effect.sync(() => {
        const decision = memory.claim(keys)
        if (decision._tag === "Repeat") return { decision, turn: undefined }
        if (decision._tag === "Continue") return { decision, turn: decision.parked.turn }
        const chat = decision.chat?.state ?? new ChatState()
        return { decision, turn: new HostedTurn(chat, Scope.forkUnsafe(turnsScope), windowMs) }
      }),
      ({ turn }) => (turn === undefined || staysParked(output?.finish) ? Effect.void : turn.close()),
    )
    if (turn === undefined) return Stream.fromIterable(decision.outcome.events)

    let notices: ReadonlyArray<Notice> = []
    if (decision._tag === "Continue") turn.resume(demandCall(lastResults(request.messages), request), request)
    else {
      const opening = yield* inTime(turnOptions(services.models, account, request))
      notices = opening.notices
      yield* inTime(inBackground(turn.start(services, opening.options, request)))
    }
    turn.tokens.beginStep(estimate)
    const current = (output = new StepOutput(request, turn.batch, turn.tokens, notices))

    const isResume = decision._tag === "Start" && keys.resultIds.length > 0
    const advance = Effect.suspend(() => inTime(inBackground(turn.advance(current))))
    const pull: Pull = Effect.suspend(() =>
      current.finish !== undefined
        ? Cause.done()
        : Effect.flatMap(advance, () => {
            const fresh = current.take()
            const { events, finish } = current
            if (finish !== undefined) memory.remember({ keys, turn, historyBytes, events, finish, isResume })
            return Arr.isReadonlyArrayNonEmpty(fresh) ? Effect.succeed(fresh) : pull
          }),
    )
    return Stream.catch(Stream.fromPull(Effect.succeed(pull)), (error) => {
      current.flush()
      return Stream.concat(Stream.fromIterable(current.take()), Stream.fail(error))
    })
  })

  return { stream: (request) => Stream.unwrap(step(request)) }
})
