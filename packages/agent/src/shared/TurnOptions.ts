/**
 * The one home of a turn's options: the types that `Turn` shows, and below them the table. A new option is a field and a
 * row here. `Agent`, `Steps`, the Promise client, the adapters and the docs' table all follow.
 */
import * as Value from "@caretwire/protocol/Value"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { AgentError } from "../AgentError.ts"
import type { Around } from "../Around.ts"
import type { Selection } from "../Catalog.ts"
import { invalidInput } from "../internal/errors/own.ts"
import { EFFORTS } from "../internal/models/ids.ts"
import { inbox } from "../internal/machine/steeringInbox.ts"
import type { McpServers } from "../McpServers.ts"
import { ImagePart, Message } from "../Message.ts"
import * as Planning from "../Planning.ts"
import { Decision, type Policy } from "../Policy.ts"
import type * as Question from "../Question.ts"
import type { Steering } from "../Steering.ts"
import type { Tool } from "../Tool.ts"
import type * as Workspace from "../Workspace.ts"
import { misspeltOption, type Names } from "./Nearest.ts"
import * as Table from "./OptionTable.ts"

/** Time limits. `Infinity` switches one off. */
export interface Deadlines {
  /** Name lookup, proxy tunnel and handshakes. Default: the transport's. */
  readonly connect?: Duration.Input | undefined
  /** A write that makes no headway. Default: the transport's. */
  readonly write?: Duration.Input | undefined
  /** Time without progress. It stops while we owe the service an answer or the consumer is slow. Default: 2 minutes. */
  readonly idle?: Duration.Input | undefined
  /** The whole turn, with its retries, its tools and any wait for the conversation. It stops while a person is asked. Default: 1 hour. */
  readonly turn?: Duration.Input | undefined
  /** One save to the conversation's store. Default: 30 seconds. */
  readonly store?: Duration.Input | undefined
}

/** The most history that is sent to a third-party model. Images do not count towards `bytes`. */
export interface HistoryCeiling {
  readonly entries: number
  readonly bytes: number
}

/** The service asks to search or fetch on its own side, which uses the account's quota. */
export interface Query {
  readonly kind: "web-search" | "web-fetch"
  /** The search term or the URL, where the service says. */
  readonly subject: string | undefined
}

/** Bounds on tokens, and on calls of every kind. `Infinity` switches one off. */
export interface Limits {
  /**
   * Past this many input and output tokens, the model is stopped and the turn fails as `TokenLimit`. Subagents, summaries,
   * retries, repairs and follow-ups count, and so does what a resumed turn spent before. Default: no limit.
   */
  readonly tokens?: number | undefined
  /** A call past this many is not run, and the turn fails as `CallLimit`. Default: no limit. */
  readonly callsPerTurn?: number | undefined
  /** After this many equal calls with equal results in a row, the turn fails as `CallLimit`. Default: 25. */
  readonly equalCalls?: number | undefined
  /** Calls past this many wait until a running one ends. Default: no limit. */
  readonly concurrentCalls?: number | undefined
  /** A call that runs longer is stopped, and the model is told. Waiting does not count. Default: no limit. */
  readonly callTimeout?: Duration.Input | undefined
  /**
   * The middle of a longer text result is left out, and the model is told. By default the model gets a new result whole,
   * and later requests replay at most a quarter of `historyCeiling.bytes` of it.
   */
  readonly resultBytes?: number | undefined
}

/** How old history is summarised. */
export interface CompactionOptions {
  /** The model that writes the summary. Default: the turn's. */
  readonly model?: string | undefined
  /** What the summary must keep, beyond the goals, decisions and open work that it always keeps. */
  readonly instructions?: string | undefined
}

/** A kind of subagent that the model can give a task to. */
export interface SubagentKind {
  readonly name: string
  /** When the model should use it. */
  readonly description: string
  /** Its instructions, which follow the parent's `system`. */
  readonly system?: string | undefined
  /** Default: the one that the model asks for, or else the parent's. */
  readonly model?: string | undefined
  /** If true, it runs in ask mode, which refuses every change and command. */
  readonly readonly?: boolean | undefined
  /** Which of the parent's tools it gets, by name. Default: all. */
  readonly tools?: ReadonlyArray<string> | undefined
}

/** The service's task tool, and bounds on subagents of every sort. `Infinity` switches a bound off. */
export interface SubagentOptions {
  /** Whether the model is offered the task tool. Default: with a workspace or with `kinds`, but not in a subagent. */
  readonly task?: boolean | undefined
  readonly kinds?: ReadonlyArray<SubagentKind> | undefined
  /** How many levels of subagents there may be below this turn. Default: 3. */
  readonly maxDepth?: number | undefined
  /** How many subagents one turn may start, those of every level together. Default: 50. */
  readonly maxCount?: number | undefined
}

/** Settings that an agent has defaults for, and that each turn can replace. `R` is the services that callbacks need. */
export interface Settings<R = never> extends Selection {
  /** Instructions for the model. The service's own prompt cannot be replaced, and it ranks higher. */
  readonly system?: string | undefined
  readonly deadlines?: Deadlines | undefined
  /** Attempts after the first, for every kind of fault together. Default: 4. */
  readonly retries?: number | undefined
  /** Decides a web search or fetch. Default: decline. */
  readonly approve?: ((query: Query) => Effect.Effect<boolean, unknown, R>) | undefined
  /**
   * Your own way to shorten a history that does not fit. It is called at most once, with everything before the last user
   * message, or in a long turn, before its latest calls. Its result replaces that part of the stored history.
   */
  readonly compact?:
    | ((history: ReadonlyArray<Message>, overflow: AgentError) => Effect.Effect<ReadonlyArray<Message>, unknown, R>)
    | undefined
  /** Default: 192 entries and 512 KiB. */
  readonly historyCeiling?: HistoryCeiling | undefined
  /** Rewrites tool schemas without `anyOf`, `oneOf`, `allOf` and `$ref`. Default: only for Claude Fable models. */
  readonly simplifySchemas?: boolean | undefined
  /** How deeply tool schemas and arguments may nest. Default: 100. */
  readonly maxValueDepth?: number | undefined
  /** What to do while another turn holds the conversation. Default: `"wait"`. */
  readonly whenBusy?: "wait" | "fail" | undefined
}

/** Settings for turns whose calls caretwire runs. `Steps` has none of them, since its host runs the calls. */
export interface Powers<R = never> {
  /** Serves the service's own file and shell tools. Without one they are refused. `false` overrides a default. */
  readonly workspace?: Workspace.Service | false | undefined
  /** The tools, resources and instructions of MCP servers, from `Mcp.start`. `false` overrides a default. */
  readonly mcp?: McpServers | false | undefined
  /** Sees each call before it runs. Default: `Policy.standard`. */
  readonly policy?: Policy<R> | undefined
  /** Wraps each allowed call. It may change the arguments, refuse, or add to the result. */
  readonly around?: Around<R> | undefined
  readonly limits?: Limits | undefined
  /** `"ask"` and `"plan"` refuse every change, whatever the workspace or the policy allows. Default: `"agent"`. */
  readonly mode?: Planning.Mode | undefined
  /** Answers a plan, or a switch to a mode that allows more. Without it, neither is approved. */
  readonly onProposal?: Planning.Handler<R> | undefined
  /** Lets the model ask the user questions. */
  readonly onQuestion?: Question.Handler<R> | undefined
  /** Summarises old history when it no longer fits. The store keeps all of it. Default: off. */
  readonly compaction?: boolean | CompactionOptions | undefined
  readonly subagents?: SubagentOptions | undefined
}

/** One turn. */
export interface Options<R = never> extends Settings<R>, Powers<R> {
  /** Without a prompt or images, the turn answers the history's last user message, or resumes after its last result. */
  readonly prompt?: string | undefined
  readonly images?: ReadonlyArray<ImagePart> | undefined
  /** What came before. If `conversation` holds anything that this lacks, the turn fails as `InvalidInput`. */
  readonly history?: ReadonlyArray<Message> | undefined
  /** If true, `history` replaces whatever `conversation` holds. */
  readonly replaceHistory?: boolean | undefined
  /** The name of the stored conversation to continue or begin. Without one, nothing is stored. */
  readonly conversation?: string | undefined
  /**
   * The turn's id within its conversation, of 1 to 200 characters. Running an id again gives its stored result, or resumes
   * it, and then needs no prompt. Default: a random id, or without a prompt, that of the conversation's last turn.
   */
  readonly turn?: string | undefined
  /** The decisions for the calls that wait in a suspended turn, by call id. */
  readonly decisions?: Readonly<Record<string, Decision>> | undefined
  readonly tools?: ReadonlyArray<Tool<R>> | undefined
  /** Takes messages for this turn while it runs. */
  readonly steering?: Steering | undefined
  /** If true, a turn that starts inside a tool is not bound to that tool's turn as a subagent. */
  readonly independent?: boolean | undefined
}

const { bound, callback, duration, flag, group, kind, oneOf, row, shaped, text, whole } = Table

/** Who else takes an option, from the Layer's defaults or from the turn that it serves. */
export type Heir = "step" | "summary" | "subagent"

const inheritedBy = <A>(heirs: ReadonlyArray<Heir>, option: Table.Row<A>): Table.Row<A> & { heirs: typeof heirs } => ({
  ...option,
  heirs,
})
const ALL = ["step", "summary", "subagent"] as const
const variant = <A>(of: Table.Kind<A>): Table.Row<A | undefined> => ({ ...row(of), combines: "goes with its model" })
type Given<Name extends keyof Options> = NonNullable<Options[Name]>

const selection = {
  model: inheritedBy(ALL, row(text)),
  effort: inheritedBy(ALL, variant(oneOf(...EFFORTS))),
  fast: inheritedBy(ALL, variant(flag)),
  maxMode: inheritedBy(ALL, variant(flag)),
  context: inheritedBy(ALL, variant(text)),
  modelParameters: inheritedBy(ALL, variant(kind(Schema.Record(Schema.String, Schema.String), "an object of texts"))),
} satisfies Names<Selection>

export const settings = {
  ...selection,
  system: inheritedBy(["step"], row(text)),
  deadlines: inheritedBy(
    ALL,
    group({
      connect: row(duration),
      write: row(duration),
      idle: row(duration, 120_000),
      turn: row(duration, 3_600_000),
      store: row(duration, 30_000),
    } satisfies Names<Deadlines>),
  ),
  retries: inheritedBy(ALL, row(whole(0), 4)),
  approve: inheritedBy(["step", "subagent"], row(callback<Given<"approve">>())),
  compact: inheritedBy(["step", "subagent"], row(callback<Given<"compact">>())),
  historyCeiling: inheritedBy(
    ALL,
    group({ entries: row(bound(0), 192), bytes: row(bound(0), 512 * 1024) } satisfies Names<HistoryCeiling>),
  ),
  simplifySchemas: inheritedBy(["step", "subagent"], row(flag)),
  maxValueDepth: inheritedBy(["step", "subagent"], row(bound(0), Value.MAX_DEPTH)),
  whenBusy: inheritedBy([], row(oneOf("wait", "fail"), "wait")),
} satisfies Names<Settings>

export const summaryOptions = { model: row(text), instructions: row(text) } satisfies Names<CompactionOptions>

const isWorkspace = (value: unknown): boolean => value === false || Predicate.hasProperty(value, "read")
const isMcp = (value: unknown): boolean => value === false || Predicate.hasProperty(value, "offer")
const isCompaction = (value: unknown): boolean => typeof value === "boolean" || Predicate.isObject(value)

const Kind = Schema.Struct({
  name: Schema.NonEmptyString,
  description: Schema.String,
  system: Schema.optional(Schema.String),
  model: Schema.optional(Schema.String),
  readonly: Schema.optional(Schema.Boolean),
  tools: Schema.optional(Schema.Array(Schema.String)),
} satisfies Names<SubagentKind>)

/** A misspelt `readonly` would let a child write, so an unknown field is a mistake. */
const areKinds = (value: unknown): boolean =>
  Schema.is(Schema.Array(Kind))(value) &&
  value.every((one) => Object.keys(one).every((field) => field in Kind.fields)) &&
  new Set(value.map(({ name }) => name)).size === value.length

const KINDS = "an array of { name, description, system?, model?, readonly?, tools? }, each with a name of its own"

/** What a Layer may have defaults for. */
export const defaults = {
  ...settings,
  workspace: inheritedBy(
    ["subagent"],
    row(shaped<Given<"workspace">>(isWorkspace, "false, or what NodeWorkspace.make gives")),
  ),
  mcp: inheritedBy(["subagent"], row(shaped<Given<"mcp">>(isMcp, "false, or what Mcp.start gives"))),
  policy: inheritedBy(["subagent"], row(callback<Given<"policy">>())),
  around: inheritedBy(["subagent"], row(callback<Given<"around">>())),
  limits: inheritedBy(
    ["subagent"],
    group({
      tokens: row(bound(1), Infinity),
      callsPerTurn: row(bound(0), Infinity),
      equalCalls: row(bound(2), 25),
      concurrentCalls: row(bound(1), Infinity),
      callTimeout: row(duration, Infinity),
      resultBytes: row(bound(1)),
    } satisfies Names<Limits>),
  ),
  mode: inheritedBy(["subagent"], row(oneOf(...Planning.Mode.literals), "agent")),
  onProposal: inheritedBy([], row(callback<Given<"onProposal">>())),
  onQuestion: inheritedBy([], row(callback<Given<"onQuestion">>())),
  compaction: inheritedBy(["subagent"], {
    ...row(shaped<Given<"compaction">>(isCompaction, "true, false or an object"), false),
    fields: summaryOptions,
  }),
  subagents: inheritedBy(
    ["subagent"],
    group({
      task: row(flag),
      kinds: row(shaped<ReadonlyArray<SubagentKind>>(areKinds, KINDS), []),
      maxDepth: row(bound(0), 3),
      maxCount: row(bound(0), 50),
    } satisfies Names<SubagentOptions>),
  ),
} satisfies Names<Settings & Powers>

export const history: Table.Kind<ReadonlyArray<Message>> = kind(
  Schema.Array(Message),
  "an array of messages, each with a role and an array of parts. See Message.user",
)

export const turn = {
  ...defaults,
  prompt: row(text, ""),
  images: row(kind(Schema.Array(ImagePart), "an array of image parts"), []),
  history: row(history),
  replaceHistory: row(flag),
  conversation: row(text),
  turn: row(kind(Schema.String.check(Schema.isMinLength(1), Schema.isMaxLength(200)), "text of 1 to 200 characters")),
  decisions: row(
    kind(Schema.Record(Schema.String, Decision), "an object of Policy.allow or Policy.decline() by call id"),
  ),
  tools: row(shaped<Given<"tools">>(Array.isArray, "an array"), []),
  steering: row(shaped<Steering>((value) => Predicate.hasProperty(value, inbox), "what Steering.make gives")),
  independent: row(flag),
} satisfies Names<Options>

const TOOL_FIELDS = ["description", "parameters", "needsApproval", "isReadOnly"]

/** A tool may carry data of its own, but a misspelt `needsApproval` would let it run unasked. Throws at such a field. */
export const checkToolFields = (tool: object): void => {
  const problem = misspeltOption(tool, TOOL_FIELDS, "tool.")
  if (problem !== undefined) throw invalidInput(problem)
}

/** A turn's options as the inside sees them: checked, with their defaults, and with durations in milliseconds. */
export type Resolved = Table.Values<typeof turn>

export const builtIn: Resolved = Table.fallbacksOf(turn)

/** Throws an `AgentError` at a bad option. */
export const resolveDefaults = (given: unknown): Resolved => Table.resolve(defaults, builtIn, given, "defaults.")

/** What an heir takes of these options. All the rest is as in `rest`. */
export const inherit = (heir: Heir, from: Resolved, rest: Resolved = builtIn): Resolved => {
  const values: Record<string, unknown> = from
  const taken = Object.entries(defaults).filter(([, { heirs }]) => heirs.includes(heir))
  return { ...rest, ...Object.fromEntries(taken.map(([name]) => [name, values[name]])) }
}

/** Marks the options of a turn that writes a summary, so that the agent gives it only a summary's share of its defaults. */
export const asSummary: unique symbol = Symbol("caretwire/agent/summary")

/** What a turn's last answer must fit. */
export interface Structure {
  /** What the model is told with the prompt. It is never stored. */
  readonly demand: string
  readonly repairs: number
  /** Gives what is wrong with an answer, if anything. */
  readonly check: (answer: string) => Effect.Effect<string | undefined>
}

export const withStructure: unique symbol = Symbol("caretwire/agent/structure")

/** The options of a turn that `Agent.generate` may have begun. */
export interface Structured extends Options {
  readonly [withStructure]?: Structure | undefined
}

/** Every field, in a fixed order. */
export const selectionOf = (options: Selection): Selection => {
  const values: Partial<Record<string, unknown>> = { ...options }
  return Object.fromEntries(Object.keys(selection).map((name) => [name, values[name]]))
}
