/**
 * `Turns` in this process, with no server, on any conversation store. Processes that share a store may each have one:
 * a turn runs in one of them at a time, and all can read, decide, steer and cancel it.
 */
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { Agent } from "./Agent.ts"
import type { AgentError } from "./AgentError.ts"
import { ConversationStore } from "./ConversationStore.ts"
import { untilUp } from "./internal/runner/drain.ts"
import { digest } from "./internal/text/digest.ts"
import { translating } from "./shared/HostErrors.ts"
import * as Table from "./shared/OptionTable.ts"
import { leaseLost } from "./shared/StoreKit.ts"
import * as TurnsCore from "./shared/TurnsCore.ts"
import { isUnfinished } from "./TurnRecord.ts"
import * as Turns from "./Turns.ts"

/** Settings of {@link layer}. */
export interface Options<R = never> extends Turns.Options<R> {
  /**
   * Whether to go on with turns that a process has left, when the Layer starts and when somebody waits for one. If
   * false, they wait for the next `start`, `decide` or `cancel` in their conversation. Default: true.
   */
  readonly resume?: boolean | undefined
}

const OPTIONS = { ...TurnsCore.OPTIONS, resume: Table.row(Table.flag, true) }

const make = Effect.fnUntraced(function* <R>(given: Options<R>) {
  const { resume, ...options } = yield* translating(() => Table.resolve(OPTIONS, Table.fallbacksOf(OPTIONS), given))
  const core = yield* TurnsCore.make<R>(options)
  const store = yield* ConversationStore
  const fork = yield* FiberSet.makeRuntime()
  /** The conversations that this process is draining, and whether it must do so once more. */
  const isDue = new Map<string, boolean>()
  /** Why a conversation's last drain failed, if its store could not take that as an event, as on a full disk. */
  const failures = new Map<string, AgentError>()

  /**
   * A turn's last events are stored after its own lease has ended, so its runner holds a second one, under a name that
   * nothing is stored for. Whoever waits for that lease takes over if the runner dies.
   */
  const drainAlone = (conversation: string): Effect.Effect<void, AgentError> =>
    Effect.scoped(
      Effect.flatMap(store.lease(`runner of ${digest(conversation)}`, "wait"), ({ lost }) =>
        Effect.raceFirst(core.drain(conversation), Effect.andThen(lost, Effect.fail(leaseLost(conversation)))),
      ),
    )
  const work = Effect.fnUntraced(function* (conversation: string) {
    const what = `The conversation ${JSON.stringify(conversation)}`
    while (isDue.get(conversation)) {
      isDue.set(conversation, false)
      failures.delete(conversation)
      yield* untilUp(what, drainAlone(conversation)).pipe(
        Effect.catch((error) => {
          if (error.reason._tag === "StoreUnavailable") failures.set(conversation, error)
          return Effect.logError(`${what} cannot go on. ${error.message}`)
        }),
        Effect.catchDefect((defect) => Effect.logError(`${what} cannot go on.`, defect)),
      )
    }
    isDue.delete(conversation)
  })
  const wake = (conversation: string): Effect.Effect<void> =>
    Effect.sync(() => {
      const isWorking = isDue.has(conversation)
      isDue.set(conversation, true)
      if (!isWorking) fork(work(conversation))
    })
  const onAwaited = Effect.fnUntraced(function* ({ conversation, id }: Turns.Handle, isQuiet: boolean) {
    if (isDue.has(conversation)) return
    const failure = failures.get(conversation)
    // A new reader gets another try, since the store may have been mended.
    if (failure !== undefined) return yield* isQuiet ? failure : wake(conversation)
    // A turn that has ended needs only its last events, which its readers get in any case.
    if (resume || !isUnfinished((yield* store.turn(conversation, id))?.status ?? "running")) yield* wake(conversation)
  })

  if (resume) yield* Effect.forEach(yield* core.events.conversations, wake, { discard: true })
  return core.service({ wake, onAwaited })
})

/**
 * The Layer. Closing it interrupts the running turns and does not cancel them, so the next one goes on with them.
 *
 * ```ts
 * import { EmbeddedTurns, NodeAgent, Policy } from "caretwire"
 * import { Effect, Layer } from "effect"
 *
 * const policy: Policy.Policy = (call) => Effect.succeed(call.needsApproval ? Policy.suspend : Policy.allow)
 * export const layer = EmbeddedTurns.layer({ agents: { default: { policy } } }).pipe(Layer.provide(NodeAgent.layer()))
 * ```
 */
export const layer = <R = never>(
  options: Options<R> = {},
): Layer.Layer<Turns.Turns, AgentError, Agent | ConversationStore | Exclude<R, Scope.Scope>> =>
  Layer.effect(Turns.Turns, make(options))
