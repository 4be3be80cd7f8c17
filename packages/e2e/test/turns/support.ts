import { Agent, ConversationStore, NodeAgent, Policy, Turns } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { Context, Deferred, Effect, Exit, Layer, Option, Scope, Stream } from "effect"

export const always = (when, ...steps) => ({ when, times: "always", steps })

/**
 * Processes that share one storage and one simulator. `layers.store()` gives a process's `ConversationStore`, and
 * `layers.turns(options)` its `Turns`.
 */
export const world = Effect.fnUntraced(function* (layers, replies = []) {
  const simulator = yield* Layer.build(Layer.fresh(Simulator.layer({ replies, callGapMs: 0, callCount: "early" })))
  /** The calls that have begun, and those that were stopped. */
  const [ran, stopped] = [[], []]
  const [atGate, gate] = [yield* Deferred.make(), yield* Deferred.make()]
  const tool = (name, work, more) => ({
    name,
    run: (_, { id }) =>
      Effect.suspend(() => (ran.push(id), Effect.as(work, `did ${id}`))).pipe(
        Effect.onInterrupt(() => Effect.sync(() => stopped.push(id))),
      ),
    ...more,
  })
  const tools = [
    tool("work", Effect.void),
    tool("pay", Effect.void, { needsApproval: true }),
    tool("block", Effect.andThen(Deferred.succeed(atGate, undefined), Deferred.await(gate))),
  ]
  const policy = (call) => Effect.succeed(call.needsApproval ? Policy.suspend : Policy.allow)

  /** `wrap` stands between `Turns` and the stored events. */
  const boot = Effect.fnUntraced(function* ({ wrap, ...options } = {}) {
    const scope = yield* Scope.fork(yield* Effect.scope)
    const base = yield* Layer.buildWithScope(Layer.fresh(layers.store()), scope)
    const store = Context.get(base, ConversationStore.ConversationStore)
    let isDead = false
    const mortal = (lease) => ({ ...lease, append: (entry) => (isDead ? Effect.void : lease.append(entry)) })
    const agent = Agent.layer().pipe(
      Layer.provide(
        Layer.succeed(ConversationStore.ConversationStore, {
          ...store,
          lease: (...args) => Effect.map(store.lease(...args), mortal),
        }),
      ),
      Layer.provide(NodeAgent.layerMemory()),
    )
    const settings = {
      agents: { default: { tools, policy } },
      batchInterval: 2,
      pollInterval: 10,
      ...(wrap && { events: { ...store.events, ...wrap(store.events) } }),
      ...options,
    }
    const layer = layers
      .turns(settings)
      .pipe(Layer.provideMerge(agent), Layer.provide(Layer.succeedContext(Context.merge(base, simulator))))
    const context = yield* Layer.buildWithScope(Layer.fresh(layer), scope)
    const turns = Context.get(context, Turns.Turns)
    const stop = Scope.close(scope, Exit.void)
    return {
      ...turns,
      store,
      agent: Context.get(context, Agent.Agent),
      stop,
      /** Stops it so that nothing more is saved. */
      kill: Effect.suspend(() => ((isDead = true), stop)),
      all: (turn, after) => Stream.runCollect(turns.events(turn, { after })),
      /** The events up to the first of this type. */
      upTo: (turn, type) => Stream.runCollect(Stream.takeUntil(turns.events(turn), ({ event }) => event.type === type)),
      statusOf: (turn) => Effect.map(turns.status(turn), (state) => state?.status),
      next: (turn, after) => Effect.map(Stream.runHead(turns.events(turn, { after })), Option.getOrThrow),
    }
  })
  return {
    boot,
    ran,
    stopped,
    tools,
    blocked: Deferred.await(atGate),
    unblock: Deferred.succeed(gate, undefined),
    runs: () => Context.get(simulator, Simulator.Simulator).runs(),
  }
})

export const typesOf = (events) => events.map(({ event }) => event.type).filter((type) => type !== "usage")

/** The text as a reader puts it together. */
export const textOf = (events) =>
  events.reduce(
    (text, { event }) => (event.type === "reset" ? event.text : event.type === "text" ? text + event.text : text),
    "",
  )

export const failure = (effect) =>
  Effect.map(Effect.flip(effect), ({ reason, message }) => `${reason._tag}: ${message}`)

export const until = (effect, isDone) => Effect.repeat(Effect.delay(effect, 2), { until: isDone })
