/** The options of a turn. This module has types only; `Agent` runs the turn. */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type { AgentError } from "./AgentError.ts"
import type { Selection } from "./Catalog.ts"
import type { ImagePart, Message } from "./Message.ts"
import type { Policy } from "./Policy.ts"
import type * as Question from "./Question.ts"
import type { Steering } from "./Steering.ts"
import type { Tool } from "./Tool.ts"
import type * as Workspace from "./Workspace.ts"

/** Time limits. `Infinity` switches one off. */
export interface Deadlines {
  /** Name lookup, proxy tunnel and handshakes. Default: the transport's. */
  readonly connect?: Duration.Input | undefined
  /** A write that makes no headway. Default: the transport's. */
  readonly write?: Duration.Input | undefined
  /** Time without progress. It stops while we owe the service an answer or the consumer is slow. Default: 2 minutes. */
  readonly idle?: Duration.Input | undefined
  /** The whole turn, with its retries, its tools and any wait for the conversation. Default: 1 hour. */
  readonly turn?: Duration.Input | undefined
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

/** Bounds on calls of every kind. `Infinity` switches one off. */
export interface Limits {
  /** A call past this many is not run, and the turn fails as `CallLimit`. Default: no limit. */
  readonly callsPerTurn?: number | undefined
  /** Calls past this many wait until a running one ends. Default: no limit. */
  readonly concurrentCalls?: number | undefined
  /** A call that runs longer is stopped, and the model is told. Waiting does not count. Default: no limit. */
  readonly callTimeout?: Duration.Input | undefined
  /**
   * The middle of a longer text result is left out, and the model is told. Default: a quarter of
   * `historyCeiling.bytes` on a third-party model, and otherwise no limit.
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
  /** Sees each call before it runs. Default: `Policy.standard`. */
  readonly policy?: Policy<R> | undefined
  readonly limits?: Limits | undefined
  /** Lets the model ask the user questions. */
  readonly onQuestion?: Question.Handler<R> | undefined
  /** Summarises old history when it no longer fits. The store keeps all of it. Default: off. */
  readonly compaction?: boolean | CompactionOptions | undefined
}

/**
 * One turn.
 *
 * ```ts
 * import { Agent, type Turn } from "caretwire/agent"
 *
 * const options: Turn.Options = {
 *   conversation: "trip",
 *   prompt: "What should I pack?",
 *   deadlines: { turn: "5 minutes" },
 *   limits: { callsPerTurn: 20 },
 * }
 * const turn = Agent.run(options)
 * ```
 */
export interface Options<R = never> extends Settings<R>, Powers<R> {
  /** Without a prompt or images, the turn answers the history's last user message, or resumes after its last result. */
  readonly prompt?: string | undefined
  readonly images?: ReadonlyArray<ImagePart> | undefined
  /** What came before. If `conversation` holds a different history, this one replaces it. */
  readonly history?: ReadonlyArray<Message> | undefined
  /** The name of the stored conversation to continue or begin. Without one, nothing is stored. */
  readonly conversation?: string | undefined
  readonly tools?: ReadonlyArray<Tool<R>> | undefined
  /** Takes messages for this turn while it runs. */
  readonly steering?: Steering | undefined
}
