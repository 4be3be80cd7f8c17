/**
 * One entity for each conversation. What a turn is to do is in its stored events, so the one message says only "look".
 * It stays stored until the conversation has nothing left to run, and the cluster gives it to whoever owns the entity.
 */
import { randomUUID } from "node:crypto"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as ClusterSchema from "effect/cluster/ClusterSchema"
import * as Entity from "effect/cluster/Entity"
import { Sharding } from "effect/cluster/Sharding"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as RcMap from "effect/RcMap"
import * as Rpc from "effect/rpc/Rpc"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"

/** The key makes it safe to store the message again when the database's answer was lost. */
const Wake = Rpc.make("Wake", { payload: { key: Schema.String }, primaryKey: ({ key }) => key })

const Conversation = Entity.make("Conversation", [Wake])
  .annotateRpcs(ClusterSchema.Persisted, true)
  .annotateRpcs(ClusterSchema.InterruptOnTermination, true)

/** A frozen runner takes much longer than this to be given up. Its successor finds the message in the database. */
const SEND_WAIT = "1 second"

/** Has the conversation's runner look at it. It cannot fail, since the turn is stored and {@link sweep} would find it. */
export type Wake = (conversation: string) => Effect.Effect<void>

export const makeWake: Effect.Effect<Wake, never, Sharding | Scope.Scope> = Effect.gen(function* () {
  const scope = yield* Effect.scope
  const clientOf = yield* Conversation.client
  return (conversation) =>
    Effect.suspend(() => clientOf(conversation).Wake({ key: randomUUID() }, { discard: true })).pipe(
      Effect.catch((error) => Effect.logWarning("A turn will begin late, as its runner could not be told.", error)),
      Effect.forkIn(scope, { startImmediately: true }),
      Effect.flatMap((sending) => Effect.timeoutOption(Fiber.await(sending), SEND_WAIT)),
      Effect.asVoid,
    )
})

/**
 * Runs the turns of this runner's conversations.
 *
 * The cluster stops an entity when its shard moves, and at the first hiccup of the database. The turn is protected by its
 * own lease, so it gets `graceMs` more, in which to end or to see its entity come back.
 */
export const serve = Effect.fnUntraced(function* (
  drain: (conversation: string) => Effect.Effect<void, AgentError>,
  graceMs: number,
): Effect.fn.Return<void, never, Sharding | Scope.Scope> {
  const lines = yield* RcMap.make({
    lookup: (_conversation: string) => Effect.map(Effect.scope, (scope) => ({ scope, lock: Semaphore.makeUnsafe(1) })),
    idleTimeToLive: graceMs,
  })
  const run = Effect.fnUntraced(function* (conversation: string) {
    const { scope, lock } = yield* RcMap.get(lines, conversation)
    const draining = lock.withPermit(drain(conversation)).pipe(
      Effect.catchCause((cause) => Effect.logError("The turns of a conversation cannot be run.", cause)),
      Effect.annotateLogs({ conversation }),
    )
    yield* Fiber.join(yield* Effect.forkIn(draining, scope))
  }, Effect.scoped)
  const sharding = yield* Sharding
  yield* sharding.registerEntity(
    Conversation,
    Effect.succeed(Conversation.of({ Wake: ({ address }) => run(address.entityId) })),
  )
})

/** A process can die after it has stored a turn and before it has sent the message. So one runner looks for such turns. */
export const sweep = (
  conversations: Effect.Effect<ReadonlyArray<string>, AgentError>,
  wake: Wake,
  everyMs: number,
): Effect.Effect<void, never, Sharding | Scope.Scope> =>
  Sharding.use((sharding) =>
    sharding.registerSingleton(
      "caretwire/sweep",
      conversations.pipe(
        Effect.flatMap((names) => Effect.forEach(names, wake, { concurrency: 4, discard: true })),
        Effect.catch((error) => Effect.logWarning("The turns that wait for a runner cannot be listed.", error)),
        Effect.andThen(Effect.sleep(everyMs)),
        Effect.forever,
      ),
    ),
  )
