/**
 * Runs turns. Each ends in one `Finish` event or one `AgentError`, and leaving its stream early stops it. caretwire
 * runs the calls; for a host that runs them itself, see `Steps`.
 */
import { Credentials } from "@caretwire/auth/Credentials"
import { Transport } from "@caretwire/transport/Transport"
import type * as AiTool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { NoExcessProperties } from "effect/Types"
import type { AgentError } from "./AgentError.ts"
import type { AgentEvent, Finish } from "./AgentEvent.ts"
import * as ConversationStore from "./ConversationStore.ts"
import { finishOf, runTurn } from "./internal/driver/runTurn.ts"
import { cancelTurn } from "./internal/turn/Course.ts"
import { generateWith } from "./internal/turn/structured.ts"
import * as Models from "./Models.ts"
import { invalidInput, translating } from "./shared/HostErrors.ts"
import { type Names, unknownOption } from "./shared/Nearest.ts"
import { asSummary, inherit, resolveDefaults, turn as turnTable } from "./shared/TurnOptions.ts"
import * as Tool from "./Tool.ts"
import type * as Turn from "./Turn.ts"
import type { TurnRecord } from "./TurnRecord.ts"

/** What an {@link Agent} does. The functions of this module do the same, and also take callbacks that need services. */
export interface Service {
  /** The turn's events as they happen. Without a `turn` id, each run of the stream is a new turn. */
  readonly stream: (options: Turn.Options) => Stream.Stream<AgentEvent, AgentError>
  /** Runs the turn to its end. */
  readonly run: (options: Turn.Options) => Effect.Effect<Finish, AgentError>
  /** See {@link cancel}. */
  readonly cancel: (turn: StoredTurn) => Effect.Effect<TurnRecord, AgentError>
}

/** Names a stored turn. */
export interface StoredTurn {
  readonly conversation: string
  readonly turn: string
}

/** The agent. */
export class Agent extends Context.Service<Agent, Service>()("caretwire/agent/Agent") {}

const make = Effect.fnUntraced(function* (defaults: Turn.Settings & Turn.Powers) {
  const services = {
    transport: yield* Transport,
    credentials: yield* Credentials,
    models: yield* Models.Models,
    store: yield* ConversationStore.ConversationStore,
    isBackground: false,
    running: new Map(),
  }
  // The Layer cannot fail, so each turn reports a bad default.
  const resolved = yield* Effect.result(translating(() => resolveDefaults(defaults)))
  const stream: Service["stream"] = (options) =>
    resolved._tag === "Failure"
      ? Stream.fail(resolved.failure)
      : runTurn(
          services,
          options,
          Predicate.hasProperty(options, asSummary) ? inherit("summary", resolved.success) : resolved.success,
        )
  const cancel: Service["cancel"] = ({ conversation, turn }) =>
    Effect.flatMap(Effect.fromResult(resolved), (options) => cancelTurn(services, options, conversation, turn))
  return Agent.of({ stream, run: (options) => finishOf(stream(options)), cancel })
})

/** An agent on the given services, with `defaults` for every turn. */
export const layer = (
  defaults: Turn.Settings & Turn.Powers = {},
): Layer.Layer<Agent, never, Transport | Credentials | Models.Models | ConversationStore.ConversationStore> =>
  Layer.effect(Agent, make(defaults))

/** A turn's options, whose tools and callbacks may need any services. */
export interface Options extends Turn.Options<unknown> {
  /** An `effect/ai` Toolkit, whose tools join `tools`. */
  readonly toolkit?: Toolkit.Any | undefined
}

type Needs<F> = F extends (...args: never) => Effect.Effect<unknown, unknown, infer R> ? R : never
type ToolNeeds<T> = T extends ReadonlyArray<infer One> ? (One extends unknown ? Needs<One[keyof One]> : never) : never
type ToolkitNeeds<T> =
  T extends Toolkit.Toolkit<infer Tools>
    ? AiTool.HandlersFor<Tools> | AiTool.HandlerServices<Tools[keyof Tools]>
    : never

/** The services that a turn with these options needs: the agent, and whatever its tools and callbacks use. */
export type Requirements<O> = Agent | Needs<O[keyof O]> | ToolNeeds<O[keyof O]> | ToolkitNeeds<O[keyof O]>

const OPTIONS: Names<Options> = { ...turnTable, toolkit: true }
const GENERATE_OPTIONS: Names<GenerateOptions> = {
  ...OPTIONS,
  schema: true,
  jsonSchema: true,
  repairs: true,
  onEvent: true,
}

/**
 * A turn's fibers inherit the services of whoever runs it, and the signatures below demand all that the callbacks need.
 * So the requirements can be dropped here.
 */
const withoutRequirements = (given: Options, known: object = OPTIONS): Effect.Effect<Turn.Options, AgentError> => {
  const problem = Predicate.isObject(given) ? unknownOption(given, known) : "The options must be an object."
  if (problem !== undefined) return Effect.fail(invalidInput(problem))
  const { toolkit, ...options } = given
  const own = options as Turn.Options
  if (toolkit === undefined) return Effect.succeed(own)
  const tools = Tool.fromToolkit(toolkit as Toolkit.Toolkit<Record<never, never>>)
  return Effect.map(tools, (more) => ({ ...own, tools: [...(own.tools ?? []), ...more] }))
}

/**
 * The events of a turn, as they happen.
 *
 * ```ts
 * import { Agent } from "caretwire"
 * import { Console, Effect, Stream } from "effect"
 *
 * const printed = Stream.runForEach(Agent.stream({ prompt: "Tell me a story." }), (event) =>
 *   event.type === "text" ? Console.log(event.text) : Effect.void,
 * )
 * ```
 */
export const stream = <const O extends NoExcessProperties<Options, O>>(
  options: O,
): Stream.Stream<AgentEvent, AgentError, Requirements<O>> =>
  Stream.unwrap(Agent.use((agent) => Effect.map(withoutRequirements(options), agent.stream)))

/**
 * Runs a turn to its end.
 *
 * ```ts
 * import { Agent } from "caretwire"
 * import { Effect } from "effect"
 *
 * const greeting = Effect.map(Agent.run({ prompt: "Say hello." }), ({ answer }) => answer)
 * ```
 */
export const run = <const O extends NoExcessProperties<Options, O>>(
  options: O,
): Effect.Effect<Finish, AgentError, Requirements<O>> =>
  Agent.use((agent) => Effect.flatMap(withoutRequirements(options), agent.run))

/**
 * Ends a stored turn for good, and gives its record. If this agent is running it, it stops and fails as `Cancelled`. If
 * another is, this fails as `ConversationBusy`. A turn that is over already stays as it is.
 *
 * ```ts
 * import { Agent } from "caretwire"
 *
 * const cancelled = Agent.cancel({ conversation: "pr-12", turn: "job-7" })
 * ```
 */
export const cancel = (turn: StoredTurn): Effect.Effect<TurnRecord, AgentError, Agent> =>
  Agent.use((agent) => agent.cancel(turn))

/** The options of {@link generate}. */
export interface GenerateOptions extends Options {
  readonly schema: Schema.Top
  /** What the model is shown. Default: the JSON Schema of `schema`. */
  readonly jsonSchema?: Readonly<Record<string, unknown>> | undefined
  /** How often the model is asked to repair an answer. Default: 2. */
  readonly repairs?: number | undefined
  /** Sees the turn's events, but for its `finish`. */
  readonly onEvent?: ((event: AgentEvent) => Effect.Effect<void, never, unknown>) | undefined
}

/** A decoded answer. The text, messages and usage include those of the repairs. */
export interface Generated<A> extends Finish {
  readonly value: A
}

/**
 * Runs a turn whose last answer is decoded by a Schema. If no repair helps, it fails as `InvalidOutput`.
 *
 * ```ts
 * import { Agent } from "caretwire"
 * import { Effect, Schema } from "effect"
 *
 * const City = Schema.Struct({ name: Schema.String, population: Schema.Int })
 * const city = Effect.map(Agent.generate({ prompt: "The capital of Peru?", schema: City }), ({ value }) => value)
 * ```
 */
export const generate = <const O extends NoExcessProperties<GenerateOptions, O>>(
  options: O,
): Effect.Effect<
  Generated<O["schema"]["Type"]>,
  AgentError,
  Requirements<Omit<O, "schema">> | O["schema"]["DecodingServices"]
> =>
  Effect.gen(function* () {
    const { schema, jsonSchema, repairs, onEvent, ...rest }: GenerateOptions = options
    const agent = yield* Agent
    // As in `withoutRequirements`, the signature demands what the callback needs.
    const see = onEvent as ((event: AgentEvent) => Effect.Effect<void>) | undefined
    const watch = (event: AgentEvent): Effect.Effect<void> =>
      see && event.type !== "finish" ? see(event) : Effect.void
    const turn: Service["run"] = see ? (one) => finishOf(Stream.tap(agent.stream(one), watch)) : agent.run
    const structure = { schema: schema as O["schema"], jsonSchema, repairs }
    return yield* generateWith(turn, yield* withoutRequirements(rest, GENERATE_OPTIONS), structure)
  })
