/**
 * Everything wired together for Node. Building these Layers touches neither the network nor the disk. A workspace and
 * MCP servers are not included: they come from `caretwire/tools`.
 */
import * as Credentials from "@caretwire/auth/Credentials"
import * as FileTokenStore from "@caretwire/auth/FileTokenStore"
import type { TokenStore } from "@caretwire/auth/TokenStore"
import * as NodeTransport from "@caretwire/transport/NodeTransport"
import type { Transport } from "@caretwire/transport/Transport"
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import * as Stream from "effect/Stream"
import * as Agent from "./Agent.ts"
import type { AgentError } from "./AgentError.ts"
import * as ConversationStore from "./ConversationStore.ts"
import * as FileConversationStore from "./FileConversationStore.ts"
import { fromTransport } from "./internal/errors/classify.ts"
import { invalidInput } from "./internal/errors/own.ts"
import { LAYER } from "./internal/steps/readRequest.ts"
import * as Models from "./Models.ts"
import { LAYER_OPTIONS } from "./shared/LayerOptions.ts"
import { type Names, unknownOption } from "./shared/Nearest.ts"
import * as Steps from "./Steps.ts"
import type * as Turn from "./Turn.ts"

/** The services that these Layers provide. */
export type Services =
  | Agent.Agent
  | Steps.Steps
  | Models.Models
  | ConversationStore.ConversationStore
  | Credentials.Credentials
  | Transport

/** The settings of `Steps` and of `Agent`. */
export interface AgentOptions extends Steps.Options {
  /** For every turn and step. Those of `Turn.Powers` apply to `Agent` alone. */
  readonly defaults?: (Turn.Settings & Turn.Powers) | undefined
}

/** Settings of {@link layer}: the transport's, the agent's, and these. `E` and `R` are those of `stores`. */
export interface Options<E = never, R = never> extends NodeTransport.Options, AgentOptions {
  /** Default: `CURSOR_ACCESS_TOKEN`, then `CURSOR_API_KEY`, then the stored login. */
  readonly accessToken?: string | Redacted.Redacted<string> | undefined
  /** Used when there is no `accessToken`. */
  readonly apiKey?: string | Redacted.Redacted<string> | undefined
  /** A source of tokens of your own, instead of all the above. */
  readonly credentials?: Layer.Layer<Credentials.Credentials, never, Transport> | undefined
  /** Where conversations and the login are kept. Default: private files in the user's usual folders. */
  readonly stores?: Layer.Layer<ConversationStore.ConversationStore | TokenStore, AgentError | E, R> | undefined
  /** The folder of the model cache, or false to keep it in memory. Default: the user's usual one. */
  readonly modelCache?: string | false | undefined
}

const OPTIONS: Names<Options> = LAYER_OPTIONS
const DEADLINES: Names<NonNullable<Options["deadlines"]>> = { connect: true, write: true, idle: true, call: true }

type Agents = Layer.Layer<Agent.Agent | Steps.Steps, never, Exclude<Services, Agent.Agent | Steps.Steps>>

const agents = (options: AgentOptions): Agents =>
  Layer.merge(
    Agent.layer(options.defaults),
    Steps.layer(Object.fromEntries(Object.entries(options).filter(([name]) => name in LAYER))),
  )

/** For a Layer that cannot fail: each turn and each step reports the problem. */
const refusing = (problem: string): Agents => {
  const error = invalidInput(problem)
  const stream = (): Stream.Stream<never, AgentError> => Stream.fail(error)
  return Layer.merge(
    Layer.succeed(Agent.Agent, { stream, run: () => Effect.fail(error), cancel: () => Effect.fail(error) }),
    Layer.succeed(Steps.Steps, { stream }),
  )
}

const credentials = (
  options: Omit<Options, "stores">,
): Layer.Layer<Credentials.Credentials, never, Transport | TokenStore> => {
  if (options.credentials !== undefined) return options.credentials
  if (options.accessToken !== undefined) return Credentials.layerToken(options.accessToken)
  return options.apiKey === undefined ? Credentials.layerConfig() : Credentials.layerApiKey(options.apiKey)
}

const modelFromEnvironment = Config.String("CURSOR_MODEL").pipe(
  Config.withDefault(""),
  Effect.mapError((cause) => invalidInput("CURSOR_MODEL cannot be read.", cause)),
)

/**
 * The default Layer. What `options` leave open is read from the environment, `CURSOR_MODEL` included.
 *
 * ```ts
 * import { Agent, NodeAgent } from "caretwire"
 * import { Effect } from "effect"
 *
 * const program = Effect.provide(Agent.run({ prompt: "Hello" }), NodeAgent.layer({ defaults: { model: "auto" } }))
 * ```
 */
export const layer = <E = never, R = never>(
  options: Options<E, R> = {},
): Layer.Layer<Services | TokenStore, AgentError | E, R> =>
  Layer.unwrap(
    Effect.flatMap(modelFromEnvironment, (model) => {
      const problem = unknownOption(options, OPTIONS) ?? unknownOption(options.deadlines ?? {}, DEADLINES, "deadlines.")
      const defaults = { ...options.defaults, model: options.defaults?.model ?? model.trim() }
      return problem === undefined
        ? Effect.succeed(agents({ ...options, defaults }))
        : Effect.fail(invalidInput(problem))
    }),
  ).pipe(
    Layer.provideMerge(Models.layer({ cacheDirectory: options.modelCache })),
    Layer.provideMerge(credentials(options)),
    Layer.provideMerge(options.stores ?? Layer.merge(FileConversationStore.layer(), FileTokenStore.layer())),
    Layer.provideMerge(
      Layer.catch(NodeTransport.layerConfig(options), (error) =>
        Layer.effectContext<Transport, AgentError, never>(Effect.fail(fromTransport(error))),
      ),
    ),
  )

/**
 * The same on a `Transport` of your choice, such as the simulator's. It reads no environment and stores nothing on disk.
 * Without `credentials` it sends a placeholder token, which only a simulator accepts.
 */
export const layerMemory = (
  options: AgentOptions & Pick<Options, "credentials"> = {},
): Layer.Layer<Exclude<Services, Transport>, never, Transport> => {
  const problem = unknownOption(options, { ...LAYER, credentials: true })
  return (problem === undefined ? agents(options) : refusing(problem)).pipe(
    Layer.provideMerge(Models.layer({ cacheDirectory: false })),
    Layer.provideMerge(
      Layer.merge(options.credentials ?? Credentials.layerToken("simulated-token"), ConversationStore.layerMemory()),
    ),
  )
}
