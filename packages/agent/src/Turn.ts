/** What a caller can say about one turn. */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type { AgentError } from "./AgentError.ts"
import type { Selection } from "./Catalog.ts"
import type { ImagePart, Message } from "./Message.ts"
import type { Tool } from "./Tool.ts"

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

/** Settings that an agent has defaults for, and that each turn can replace. */
export interface Settings extends Selection {
  /** Instructions for the model. The service's own prompt cannot be replaced, and it ranks higher. */
  readonly system?: string | undefined
  readonly deadlines?: Deadlines | undefined
  /** Attempts after the first, for every kind of fault together. Default: 4. */
  readonly retries?: number | undefined
  /** Decides a query. Default: decline. */
  readonly approve?: ((query: Query) => Effect.Effect<boolean, unknown>) | undefined
  /**
   * Shortens a history that does not fit. It is called at most once, with everything before the last user message, and
   * its result replaces that part of the stored history.
   */
  readonly compact?:
    | ((history: ReadonlyArray<Message>, overflow: AgentError) => Effect.Effect<ReadonlyArray<Message>, unknown>)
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

/** One turn. */
export interface Options extends Settings {
  /** Without a prompt or images, the turn answers the history's last user message, or resumes after its last result. */
  readonly prompt?: string | undefined
  readonly images?: ReadonlyArray<ImagePart> | undefined
  /** What came before. If `conversation` holds a different history, this one replaces it. */
  readonly history?: ReadonlyArray<Message> | undefined
  /** The name of the stored conversation to continue or begin. Without one, nothing is stored. */
  readonly conversation?: string | undefined
  readonly tools?: ReadonlyArray<Tool> | undefined
}
