/** The agent with Promises, async iterables and `AbortSignal`. Durations are milliseconds, or text such as "5 seconds". */
import { Agent } from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { AgentEvent, Finish } from "@caretwire/agent/AgentEvent"
import type { Catalog } from "@caretwire/agent/Catalog"
import { Content, type Message } from "@caretwire/agent/Message"
import { Models } from "@caretwire/agent/Models"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import * as AgentTool from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { Bridge } from "./internal/Bridge.ts"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"

export { AgentError } from "@caretwire/agent/AgentError"
export type { AgentEvent, Finish, Message }

/** A tool that caretwire runs, at most once for each call. */
export interface Tool extends AgentTool.Definition {
  /**
   * Returns text, `{ content, isError }` with text and images, or any other value, which is sent as JSON. What it throws
   * goes to the model as an error result. The signal fires when the turn no longer wants the result.
   */
  run(args: Schema.JsonObject, call: { readonly id: string; readonly signal: AbortSignal }): unknown
}

/** Settings that a client has defaults for, and that each turn can replace. */
export interface Settings extends Omit<Turn.Settings, "approve" | "compact"> {
  /** Decides a web search or fetch. Default: decline. */
  readonly approve?: ((query: Turn.Query) => boolean | Promise<boolean>) | undefined
  /** Shortens a history that does not fit. */
  readonly compact?:
    | ((
        history: ReadonlyArray<Message>,
        overflow: AgentError,
      ) => ReadonlyArray<Message> | Promise<ReadonlyArray<Message>>)
    | undefined
}

/** One turn. */
export interface TurnOptions extends Settings, Omit<Turn.Options, keyof Settings | "tools"> {
  readonly tools?: ReadonlyArray<Tool> | undefined
  /** Cancels the turn, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined
}

/** Settings of {@link createClient}. What they leave open is read from the environment. */
export interface Options extends Omit<NodeAgent.Options, "defaults" | "parkTimeout" | "maxParked" | "batchWindow"> {
  readonly defaults?: Settings | undefined
}

/** Every failure but an abort is an `AgentError`. */
export interface Client extends AsyncDisposable {
  /** The turn's events. It starts when it is first read, and leaving the loop cancels it. */
  readonly stream: (turn: string | TurnOptions) => AsyncIterableIterator<AgentEvent>
  /** Runs the turn to its end. */
  readonly run: (turn: string | TurnOptions) => Promise<Finish>
  /** The account's models, and whether the list is live, cached or bundled. */
  readonly models: (options?: {
    readonly refresh?: boolean | undefined
    readonly signal?: AbortSignal | undefined
  }) => Promise<Catalog>
  /** Cancels running turns and closes the connections. A program also exits without it. */
  readonly close: () => Promise<void>
}

const call = <A>(body: (signal: AbortSignal) => A | Promise<A>): Effect.Effect<A, unknown> =>
  Effect.tryPromise({ try: async (signal) => body(signal), catch: (error) => error })

const hasOutputFields = Schema.is(Schema.Struct({ content: Content, isError: Schema.optional(Schema.Boolean) }))

/** Any further field shows that `content` is just a part of the tool's data. */
const isOutput = (result: unknown): result is AgentTool.Output =>
  hasOutputFields(result) && Object.keys(result).every((key) => key === "content" || key === "isError")

const toTool = (tool: Tool): AgentTool.Tool => ({
  name: tool.name,
  description: tool.description,
  parameters: tool.parameters,
  run: (args, { id }) =>
    call(async (signal) => {
      const result = await tool.run(args, { id, signal })
      return isOutput(result) ? result : AgentTool.output(result)
    }),
})

const toSettings = ({ approve, compact, ...settings }: Settings): Turn.Settings => ({
  ...settings,
  approve: approve && ((query) => call(() => approve(query))),
  compact: compact && ((history, overflow) => call(() => compact(history, overflow))),
})

const notAnArray = (): never => {
  throw invalidInput("tools must be an array, and each tool must have a name.")
}

const toTurn = (turn: string | TurnOptions): readonly [Turn.Options, AbortSignal | undefined] => {
  if (typeof turn === "string") return [{ prompt: turn }, undefined]
  const { tools, signal, ...rest } = turn
  return [{ ...toSettings(rest), tools: Array.isArray(tools) ? tools.map(toTool) : tools && notAnArray() }, signal]
}

/** A client. Nothing is read or connected until its first call. */
export const createClient = (options: Options = {}): Client => {
  const bridge = new Bridge(NodeAgent.layer({ ...options, defaults: toSettings(options.defaults ?? {}) }))
  const close = (): Promise<void> => bridge.close()
  return {
    stream: (given) => {
      const [turn, signal] = toTurn(given)
      return bridge.iterate(Stream.unwrap(Agent.useSync((agent) => agent.stream(turn))), signal)
    },
    run: async (given) => {
      const [turn, signal] = toTurn(given)
      const finish = Agent.use((agent) => agent.run(turn))
      return bridge.run(finish, signal)
    },
    models: ({ refresh, signal } = {}) => {
      const catalog = Models.use((models) => models.list({ refresh }))
      return bridge.run(catalog, signal)
    },
    close,
    [Symbol.asyncDispose]: close,
  }
}
