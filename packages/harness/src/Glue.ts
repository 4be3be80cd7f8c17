/**
 * The small contract, for the few lines that connect a client of your own to the checker. It needs no MCP, no stored
 * conversations and no flags. This module only describes it; `Target.module` and `Target.command` run it.
 */
import * as Schema from "effect/Schema"

/**
 * Something that a client may declare. What it does not declare is not played, and its properties are skipped. Only a
 * module can declare the last three.
 */
export const Feature = Schema.Literals([
  "text",
  "tools",
  "thinking",
  "history",
  "retries",
  "cancel",
  "idle-timeout",
  "approvals",
  "edits",
  "steering",
])
export type Feature = typeof Feature.Type

/** One turn, as a program reads it from standard input. */
export interface Request {
  /** The simulator, on loopback. */
  readonly baseUrl: string
  /** The bearer token. */
  readonly token: string
  readonly model: string
  readonly prompt: string
  /** A UUID that the turns of one conversation share. */
  readonly conversation: string
  /** The conversation's finished turns, oldest first. */
  readonly history: ReadonlyArray<{ readonly role: "user" | "assistant"; readonly text: string }>
  /** To run one, POST its arguments as JSON to `url`. The body is the result, and any status but 200 is a failure. */
  readonly tools: ReadonlyArray<{
    readonly name: string
    readonly description: string
    readonly parameters: Schema.JsonObject
    readonly url: string
  }>
  /** How long the client may wait without progress. Heartbeats are not progress. */
  readonly idleTimeoutMs: number
}

/** One turn, as a module's function gets it. */
export interface Turn extends Request {
  /** `run` resolves to the result, or rejects with an error whose message is the result. */
  readonly tools: ReadonlyArray<Request["tools"][number] & { readonly run: (args: unknown) => Promise<string> }>
  /** Aborts when the caller cancels the turn. */
  readonly signal: AbortSignal
  readonly onText: (text: string) => void
  readonly onThinking: (text: string) => void
  /** Says that the client tries again, so that the thinking since the last text or call is dropped. */
  readonly onRetry: () => void
  /**
   * With `approvals`: asks the user about a call, which may run only if this resolves to true. For a write, give the name
   * `"write"` and the arguments `{ path, text }`.
   */
  readonly approve: (call: { readonly name: string; readonly args: unknown }) => Promise<boolean>
  /** With `edits`: the files for the service's read and write execs. Send the message of a rejection as the result. */
  readonly files: {
    /** Resolves to null if there is no such file. */
    readonly read: (path: string) => Promise<string | null>
    /** `basis` is what the same call read. If the file has changed since, the two changes are merged or this rejects. */
    readonly write: (path: string, text: string, basis?: string | null) => Promise<void>
  }
  /**
   * With `steering`: takes the function that sends a message into the running turn. That resolves to true once the model
   * has the message, and to false if it is handed back.
   */
  readonly onSteer: (send: (text: string) => Promise<boolean>) => void
}

/**
 * A module's default export. It resolves when the turn has succeeded, and rejects when it has failed.
 *
 * ```ts
 * import type { Glue } from "caretwire/harness"
 *
 * declare function ask(baseUrl: string, token: string, prompt: string): AsyncIterable<string>
 *
 * const client: Glue.Client = async ({ baseUrl, token, prompt, onText }) => {
 *   for await (const text of ask(baseUrl, token, prompt)) onText(text)
 * }
 * export default client
 * ```
 */
export type Client = (turn: Turn) => Promise<unknown>
