/** The options of the Promise client: those of a turn, with plain functions and plain data in place of Effects. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type * as Around from "@caretwire/agent/Around"
import type { Message } from "@caretwire/agent/Message"
import type * as Planning from "@caretwire/agent/Planning"
import type * as Policy from "@caretwire/agent/Policy"
import type * as Question from "@caretwire/agent/Question"
import type { Status } from "@caretwire/agent/Steering"
import type { Definition, Invocation } from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import type { Permission } from "@caretwire/agent/Workspace"
import type * as LocalWorkspace from "@caretwire/tools/LocalWorkspace"
import type * as Mcp from "@caretwire/tools/Mcp"
import type * as Schema from "effect/Schema"
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "effect/StandardSchema"

/** A tool that caretwire runs, at most once for each call. */
export interface Tool extends Definition {
  /** If true, a call runs only if the turn's `policy` allows it. A function decides that for each call. */
  readonly needsApproval?: boolean | ((args: Schema.JsonObject) => boolean | Promise<boolean>) | undefined
  /** Says that the tool changes nothing. In `ask` and `plan` mode, only such a tool runs. */
  readonly isReadOnly?: boolean | undefined
  /**
   * Returns text, `{ content, isError }` with text and images, or any other value, which is sent as JSON. Whatever it
   * throws gives the model an error result, but only a `ToolError` lends that its message. The signal fires when the
   * turn no longer wants the result.
   */
  run(args: Schema.JsonObject, call: Invocation & { readonly signal: AbortSignal }): unknown
}

/**
 * `true` lets a call run, and `{ grant }` also gives it permissions such as `network`. `false` declines it, and
 * `{ decline }` also gives the model a reason. A person's no does not count towards `BuiltinRefused`.
 */
export type Decision =
  | boolean
  | { readonly grant: ReadonlyArray<Permission> }
  | { readonly decline: string; readonly isByPerson?: boolean | undefined }

/** `"suspend"` leaves the decision for later: the turn rejects as `Suspended`, and is run again with `decisions`. */
export type Answer = Decision | "suspend"

type AroundAnswer = Around.Result | { readonly decline: string }

/** Rules such as `Shell(npm test)`. `Read` and `Write` denials go in the workspace's `deny`. */
export interface PermissionRules {
  readonly allow?: ReadonlyArray<string> | undefined
  readonly deny?: ReadonlyArray<string> | undefined
  /** If true, the rules of the user's own file count too, and those of the project's files that the user has trusted. */
  readonly saved?: boolean | undefined
}

/** Settings that a client has defaults for, and that each turn can replace. */
export interface Settings
  extends
    Omit<Turn.Settings, "approve" | "compact">,
    Pick<Turn.Powers, "limits" | "compaction" | "mode" | "subagents"> {
  /** Decides a web search or fetch. Default: decline. */
  readonly approve?: ((query: Turn.Query) => boolean | Promise<boolean>) | undefined
  /** Shortens a history that does not fit. */
  readonly compact?:
    | ((
        history: ReadonlyArray<Message>,
        overflow: AgentError,
      ) => ReadonlyArray<Message> | Promise<ReadonlyArray<Message>>)
    | undefined
  /** The folder in which the model may read, and what else it may do there. `false` overrides a default. */
  readonly workspace?: LocalWorkspace.Options | false | undefined
  /** The path of an MCP config file, the servers by name, or `true` for those that `Mcp.find` finds. `false` overrides a default. */
  readonly mcp?: string | Mcp.Servers | boolean | undefined
  /** Rules that are applied before `policy` and `approve`. `false` overrides a default. */
  readonly permissions?: PermissionRules | false | undefined
  /** Sees each call before it runs, and may wait for a person. Default: a call runs unless it needs approval. */
  readonly policy?:
    | ((call: Policy.Call, options: { readonly signal: AbortSignal }) => Answer | Promise<Answer>)
    | undefined
  /** Wraps each allowed call. It gives the result of `next`, another result, or `{ decline }` with a reason. */
  readonly around?:
    | ((
        call: Around.Call,
        next: (changes?: Around.Changes) => Promise<Around.Result>,
        options: { readonly signal: AbortSignal },
      ) => AroundAnswer | Promise<AroundAnswer>)
    | undefined
  /**
   * Gets what one of your tools throws, unless that is a `ToolError`. To tell the model more than a fixed sentence,
   * throw a `ToolError` from here.
   */
  readonly onToolError?: ((error: unknown, call: Pick<Policy.Call, "id" | "name" | "args">) => unknown) | undefined
  /** Answers a plan, or a switch to a mode that allows more. Only `true` approves. */
  readonly onProposal?:
    | ((
        proposal: Planning.Proposal,
        options: { readonly signal: AbortSignal },
      ) => Planning.Answer | Promise<Planning.Answer>)
    | undefined
  /** Lets the model ask the user questions. */
  readonly onQuestion?:
    | ((
        form: Question.Form,
        options: { readonly signal: AbortSignal },
      ) => ReadonlyArray<Question.Answer> | Promise<ReadonlyArray<Question.Answer>>)
    | undefined
}

/** Sends text into the turn that has it as its `steering` option. `createSteering` makes one. */
export interface Steering {
  /** Resolves once the message's fate is known. While no turn is running, it is undelivered at once. */
  readonly send: (text: string) => Promise<Status>
}

/** One turn. */
export interface TurnOptions extends Settings, Omit<Turn.Options, keyof Settings | "tools" | "steering" | "decisions"> {
  /** The decisions for the calls that wait in a suspended turn, by call id. */
  readonly decisions?: Readonly<Record<string, Decision>> | undefined
  readonly tools?: ReadonlyArray<Tool> | undefined
  readonly steering?: Steering | undefined
  /** Stops the turn, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined
}

/** A turn whose last answer is a value. */
export interface GenerateOptions<Value> extends TurnOptions {
  /** A JSON Schema, or a Standard Schema that has a JSON Schema form, as those of Zod 4 and ArkType do. */
  readonly schema: (StandardSchemaV1<unknown, Value> & StandardJSONSchemaV1) | Readonly<Record<string, unknown>>
  /** How often the model is asked to repair an answer that does not fit. Default: 2. */
  readonly repairs?: number | undefined
  /** Sees the events as they happen, but for `finish`. A Promise is awaited, and an exception cancels the turn. */
  readonly onEvent?: ((event: AgentEvent) => void) | undefined
}

/** A failure of a tool whose message is meant for the model. */
export class ToolError extends Error {
  override readonly name = "ToolError"
}
