/**
 * The agent with Promises, async iterables and `AbortSignal`, for programs that do not use Effect. It has the workspace,
 * approvals, limits, questions, steering, compaction, structured answers and MCP. Durations are milliseconds, or text
 * such as "5 seconds".
 *
 * Toolkits and workspaces on other file systems are left out: those need the `Agent` module.
 */
import * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { AgentEvent, Compacted, Finish } from "@caretwire/agent/AgentEvent"
import type { Catalog } from "@caretwire/agent/Catalog"
import type * as ConversationFork from "@caretwire/agent/ConversationFork"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import type { Message } from "@caretwire/agent/Message"
import { Models } from "@caretwire/agent/Models"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type { Names } from "@caretwire/agent/shared/Nearest"
import { Parent } from "@caretwire/agent/shared/Parent"
import type * as Turn from "@caretwire/agent/Turn"
import type { TurnRecord } from "@caretwire/agent/TurnRecord"
import type { BackgroundCommand } from "@caretwire/agent/Workspace"
import type * as Undo from "@caretwire/tools/Undo"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { Bridge } from "./internal/Bridge.ts"
import { callerContext } from "./internal/promise/caller.ts"
import { call, check, makeSteering, SETTINGS, toSettings, toTurn, TURN } from "./internal/promise/callbacks.ts"
import type { GenerateOptions, Settings, Steering, TurnOptions } from "./internal/promise/options.ts"
import * as Sources from "./internal/promise/Sources.ts"
import * as Workspaces from "./internal/promise/Workspaces.ts"

export { AgentError } from "@caretwire/agent/AgentError"
export { ToolError } from "./internal/promise/options.ts"
export type {
  Answer,
  Decision,
  GenerateOptions,
  PermissionRules,
  Settings,
  Steering,
  Tool,
  TurnOptions,
} from "./internal/promise/options.ts"
export type { AgentEvent, Finish, Message }

/** Settings of {@link createClient}. What they leave open is read from the environment. */
export interface Options extends Omit<NodeAgent.Options, "defaults" | "parkTimeout" | "maxParked" | "batchWindow"> {
  readonly defaults?: Settings | undefined
}

/** Every failure but an abort is an `AgentError`. */
export interface Client extends AsyncDisposable {
  /** The turn's events. It starts when it is first read, and leaving the loop stops it. */
  readonly stream: (turn: string | TurnOptions) => AsyncIterableIterator<AgentEvent>
  /** Runs the turn to its end. `answer` is the last answer alone. */
  readonly run: (turn: string | TurnOptions) => Promise<Finish>
  /** Runs a turn whose last answer must fit a schema. If no repair helps, it rejects with the reason `InvalidOutput`. */
  readonly generate: <Value = unknown>(turn: GenerateOptions<Value>) => Promise<Agent.Generated<Value>>
  /** A stored turn's record, with its status and the calls that wait. */
  readonly status: (turn: Agent.StoredTurn) => Promise<TurnRecord | undefined>
  /** Ends a stored turn for good, as `Agent.cancel` does. */
  readonly cancel: (turn: Agent.StoredTurn) => Promise<TurnRecord>
  /** Summarises all but the latest messages of a stored conversation. It gives nothing if there were too few. */
  readonly compact: (
    conversation: string,
    options?: Turn.CompactionOptions & { readonly signal?: AbortSignal | undefined },
  ) => Promise<Compacted | undefined>
  /** Copies a stored conversation's first turns to a new name, and gives their number. */
  readonly fork: (conversation: string, options: ConversationFork.Options) => Promise<number>
  /** Takes back the latest turn that changed a folder, or the named one. Each call goes one turn further back. */
  readonly undo: (options?: InFolder<Undo.UndoOptions>) => Promise<Undo.Result>
  /** Reverses the latest `undo`. */
  readonly redo: (options?: InFolder<Undo.Options>) => Promise<Undo.Result>
  /** What a turn changed, as a unified diff. */
  readonly diff: (options?: InFolder<Undo.Options>) => Promise<string>
  /** The turns that changed a folder, the latest first. */
  readonly changes: (options?: { readonly root?: string | undefined }) => Promise<ReadonlyArray<Undo.Turn>>
  /** The background commands of the client's workspaces: those that run, and the latest that have ended. */
  readonly commands: () => Promise<ReadonlyArray<BackgroundCommand>>
  /** Ends a background command and all that it started. */
  readonly stopCommand: (id: number) => Promise<void>
  /** The account's models, and whether the list is live, cached or bundled. */
  readonly models: (options?: {
    readonly refresh?: boolean | undefined
    readonly signal?: AbortSignal | undefined
  }) => Promise<Catalog>
  /** Cancels running turns, stops MCP servers and background commands, and closes the connections. Without MCP, a program also exits without it. */
  readonly close: () => Promise<void>
}

/** Removed. Any use of this type gives a compiler error that says to use {@link Client}. */
export type FullClient = "FullClient is gone. Use Client."

/** Without `root`, the folder is that of the client's default workspace. */
export type InFolder<O> = Omit<O, "root"> & { readonly root?: string | undefined }

/**
 * A handle that sends messages into a running turn.
 *
 * ```ts
 * import { createClient, createSteering } from "caretwire/promise"
 *
 * const steering = createSteering()
 * setTimeout(() => steering.send("Leave the snapshots alone."), 5000)
 * await createClient().run({ prompt: "Tidy up the tests.", steering })
 * ```
 */
export const createSteering: () => Steering = makeSteering

const GENERATE: Names<GenerateOptions<unknown>> = { ...TURN, schema: true, repairs: true, onEvent: true }

const optionsOf = (turn: string | TurnOptions): TurnOptions => (typeof turn === "string" ? { prompt: turn } : turn)

const under = <A, E, R>(
  caller: Context.Context<never>,
  turn: Effect.Effect<A, E, R>,
): Effect.Effect<A, E, Exclude<R, Scope.Scope>> =>
  Effect.provideService(Effect.scoped(turn), Parent, Context.get(caller, Parent))

/**
 * A client. Nothing is read or connected until its first call.
 *
 * ```ts
 * import { createClient } from "caretwire/promise"
 *
 * const client = createClient()
 * const workspace = { root: ".", allow: ["write", "shell"] } as const
 * const { answer } = await client.run({ prompt: "Make the tests pass.", workspace })
 * console.log(answer)
 * ```
 */
export const createClient = (options: Options = {}): Client => {
  const { defaults = {}, proxy, ca } = options
  const bridge = new Bridge(
    Layer.mergeAll(
      NodeAgent.layer({ ...options, defaults: toSettings(defaults) }),
      Layer.provideMerge(Sources.layer(defaults, { proxy, ca }), Workspaces.layer),
      // Standard output belongs to the program.
      Layer.succeed(Logger.LogToStderr, true),
    ),
  )
  const open = (
    given: TurnOptions,
    caller: Context.Context<never>,
    known: object = TURN,
  ): Effect.Effect<Turn.Options, AgentError, Sources.Sources | Scope.Scope> => {
    check(defaults, SETTINGS, "defaults.")
    check(given, known)
    const turn = toTurn(given, defaults)
    return Sources.Sources.use((add) => {
      if (given.independent || Context.getOrUndefined(caller, Sources.Sources) !== add) return add(turn, given)
      // A child of this client takes its parent's workspace, servers and rules, and not the defaults once more.
      const { workspace, mcp, permissions = false } = given
      return Effect.map(add(turn, { ...given, permissions }), (opened) => ({
        ...opened,
        workspace: workspace ? opened.workspace : workspace,
        mcp: mcp ? opened.mcp : mcp === false ? mcp : undefined,
      }))
    })
  }
  /** The `UndoError` is the rejection's cause. */
  const inFolder = async <O extends { readonly root?: string | undefined }, A>(
    given: O,
    pick: (module: typeof Undo) => (options: O & { readonly root: string }) => Effect.Effect<A, Undo.UndoError>,
  ): Promise<A> => {
    const root = given.root ?? (defaults.workspace || undefined)?.root
    if (root === undefined) throw invalidInput("Give root, or create the client with a default workspace.")
    const action = pick(await import("@caretwire/tools/Undo"))
    return bridge.run(Effect.mapError(action({ ...given, root }), (error) => invalidInput(error.message, error)))
  }
  const close = (): Promise<void> => bridge.close()
  return {
    stream: (turn) => {
      const [given, caller] = [optionsOf(turn), callerContext()]
      const events = Stream.unwrap(Effect.map(open(given, caller), (opened) => Agent.stream(opened)))
      return bridge.iterate(Stream.provideService(events, Parent, Context.get(caller, Parent)), given.signal)
    },
    run: async (turn) => {
      const [given, caller] = [optionsOf(turn), callerContext()]
      return bridge.run(
        under(
          caller,
          Effect.flatMap(open(given, caller), (opened) => Agent.run(opened)),
        ),
        given.signal,
      )
    },
    generate: async <Value>({ schema, repairs, onEvent, ...given }: GenerateOptions<Value>) => {
      const caller = callerContext()
      const { toStructure } = await import("./internal/promise/structure.ts")
      const generating = Effect.flatMap(
        Effect.all([toStructure(schema), open(given, caller, GENERATE)]),
        ([structure, turn]) =>
          Agent.generate({
            ...turn,
            ...structure,
            repairs,
            onEvent: (event: AgentEvent) => Effect.asVoid(Effect.orDie(call(() => onEvent?.(event)))),
          }),
      )
      // A Standard Schema has checked this type. With a JSON Schema it is the caller's word.
      return (await bridge.run(under(caller, generating), given.signal)) as Agent.Generated<Value>
    },
    status: ({ conversation, turn }) => bridge.run(ConversationStore.use((store) => store.turn(conversation, turn))),
    cancel: (turn) => bridge.run(Agent.cancel(turn)),
    compact: async (conversation, { signal, ...settings } = {}) => {
      const { compact } = await import("@caretwire/agent/Compaction")
      return bridge.run(compact(conversation, settings), signal)
    },
    fork: async (conversation, settings) => {
      const { fork } = await import("@caretwire/agent/ConversationFork")
      return bridge.run(fork(conversation, settings))
    },
    undo: (given = {}) => inFolder(given, ({ undo }) => undo),
    redo: (given = {}) => inFolder(given, ({ redo }) => redo),
    diff: (given = {}) => inFolder(given, ({ diff }) => diff),
    changes: (given = {}) => inFolder(given, ({ list }) => list),
    commands: () => bridge.run(Workspaces.Workspaces.use(({ commands }) => commands)),
    stopCommand: (id) => bridge.run(Workspaces.Workspaces.use(({ stopCommand }) => stopCommand(id))),
    models: ({ refresh, signal } = {}) => {
      const catalog = Models.use((models) => models.list({ refresh }))
      return bridge.run(catalog, signal)
    },
    close,
    [Symbol.asyncDispose]: close,
  }
}
