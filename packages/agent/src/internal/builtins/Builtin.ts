/** What one built-in tool consists of, and the pieces that the tools share. `registry.ts` lists them. */
import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { McpServers, Offer as McpOffer } from "../../McpServers.ts"
import type { Content } from "../../Message.ts"
import type { SubagentKind } from "../../shared/TurnOptions.ts"
import type { McpOrigin } from "../../Tool.ts"
import type * as Workspace from "../../Workspace.ts"

export type Exec = Exclude<AgentV1.ExecServerMessage["message"], { case: undefined }>
export type ArgsByKind = { [E in Exec as E["case"]]: E["value"] }
/** The body of one `ExecClientMessage`, before it is encoded. */
export type ExecResult = NonNullable<MessageInitShape<typeof AgentV1.ExecClientMessageSchema>["message"]>
export type ResultOf<Case> = Extract<ExecResult, { case: Case }>["value"]
/** A variant of `ToolCall`. In snake case it is a name in the allow list. */
export type CallKind = NonNullable<AgentV1.ToolCall["tool"]["case"]>
export type Tagged = { readonly _tag: string }

/** A task for a subagent. */
export interface TaskRequest {
  readonly kind: string
  readonly prompt: string
  readonly model?: string | undefined
  readonly readonly?: boolean | undefined
  /** The id of an earlier child, which is to go on. */
  readonly resume?: string | undefined
}

/** What a subagent made of a task. */
export interface Delegation {
  readonly agentId: string
  readonly kind: string
  readonly isReadonly: boolean
  /** Its last answer, or why it failed. */
  readonly answer: string
  readonly isError: boolean
  readonly calls: number
  readonly hasChangedFiles: boolean
  /** What this task added to its history. */
  readonly messages: Schema.Json
}

/** What can serve a tool. A turn refuses the execs of a tool whose server it lacks. */
export interface Servers {
  readonly workspace: Workspace.Service
  readonly mcp: Pick<McpServers, "listResources" | "readResource"> & Pick<McpOffer, "resourceServers">
  readonly subagents: (task: TaskRequest) => Effect.Effect<Delegation, Workspace.WorkspaceError>
}

/** What a turn gives to one call. */
export type Surroundings<Server extends keyof Servers = "workspace"> = Pick<Servers, Server> & {
  readonly seen?: Workspace.Seen
  readonly onOutput?: (output: Workspace.ShellOutput) => Effect.Effect<void>
  /** Puts the credentials that this file holds in the place of their stand-ins. */
  readonly restore: <A>(value: A, file: string) => A
}

/** What decides which tools a turn offers. */
export interface Offering {
  readonly allowsWeb: boolean
  readonly allowsQuestions: boolean
  /** Whether a plan or a switch of mode could be of use. */
  readonly allowsPlans: boolean
  /** The custom kinds, if the turn serves tasks. */
  readonly subagentKinds?: ReadonlyArray<SubagentKind> | undefined
  readonly mcp?: Pick<McpOffer, "resourceServers"> | undefined
  /** `possible` is what may be allowed, at once or by the policy. */
  readonly workspace:
    | { readonly possible: ReadonlyArray<Workspace.Permission>; readonly hasBackground?: boolean }
    | undefined
}

/** Requests and outcomes are plain data, so that the turn machine can remember them. */
export interface Builtin<Request extends Tagged, Done extends Tagged, Server extends keyof Servers = "workspace"> {
  /** The first is its own, and goes in the allow list. Its execs may also follow an announcement of the others. */
  readonly kinds: readonly [CallKind, ...Array<CallKind>]
  readonly isOffered: (offering: Offering) => boolean
  /** For events, the policy and the history. */
  readonly name: string
  readonly access: "read" | "write" | "shell" | "subagent"
  readonly servedBy: keyof Servers
  readonly tags: { readonly request: Request["_tag"]; readonly done: Done["_tag"] }
  readonly execs: { readonly [Kind in keyof ArgsByKind]?: Form<ArgsByKind[Kind], Request, Done> }
  run(request: Request, surroundings: Surroundings<Server>): Effect.Effect<Done, Workspace.WorkspaceError>
  /** The MCP server that a call goes to, for the policy. */
  origin?(request: Request): McpOrigin | undefined
  /** The diff that `run` would make. */
  preview?(
    request: Request,
    surroundings: Surroundings<Server>,
  ): Effect.Effect<string, Workspace.WorkspaceError> | undefined
  /** For the `tool-result` event, for the history, and for the execs whose result is plain text. */
  describe(done: Done, request: Request): Words
  /** Most successes have no room for a note to the model. A tool whose success has, or may not become an error, says so. */
  withNote?(done: Done, note: Note): Done | Unserved
  /** Reads the outcome back from a result's memo. `copy` is the result in the history, which `store` may leave out. */
  restore(stored: unknown, copy: Content[number] | undefined): Done | undefined
  store?(done: Done, copy: Content[number] | undefined): unknown
}

/** One exec by which a tool is called. Its refusal is its answer to `Declined`. */
export interface Form<Args, Request, Done> {
  /** Nothing, if these arguments mean another tool. */
  request(args: Args): Request | undefined
  answer(args: Args, ending: Ending<Done>, request: Request): ExecResult | Array<ExecResult>
  /** What a streamed exec is sent before its answer. */
  readonly stream?: { readonly start: ExecResult; readonly piece: (output: Workspace.ShellOutput) => ExecResult }
}

export interface Words {
  readonly text: string
  /** Default: the text. */
  readonly content?: Content
  readonly isError?: boolean
  readonly diff?: string
}

export type Ending<Done> = Words & { readonly outcome: Done | Unserved }

/** What the model is told beside a result. */
export interface Note {
  readonly text: string
  /** What to do where only an error could carry the note. */
  readonly ifNoRoom: "drop" | "fail-search" | "fail"
}

/** A request that has no result. The turn makes these too. */
export type Unserved =
  | { readonly _tag: "Failed"; readonly message: string; readonly reason?: Workspace.Reason }
  | { readonly _tag: "Declined"; readonly reason: string; readonly isByPerson?: boolean }
  | ({ readonly _tag: "TimedOut"; readonly afterMs: number } & Printed)
  | ({ readonly _tag: "Interrupted" } & Printed)

/** What a command had printed when the turn stopped it. */
interface Printed {
  readonly output?: ReadonlyArray<Workspace.ShellOutput>
}

export const is = <A extends Tagged>(value: Tagged, tag: A["_tag"]): value is A => value._tag === tag

export const reasonOf = (outcome: Tagged): Workspace.Reason | undefined =>
  is<Extract<Unserved, { _tag: "Failed" }>>(outcome, "Failed") ? outcome.reason : undefined

/** Whether the call was not allowed, as opposed to tried in vain. */
export const isRejection = (outcome: Tagged): boolean =>
  outcome._tag === "Declined" || ["OutsideFolder", "Hidden", "Denied"].includes(reasonOf(outcome)?._tag ?? "")

/** The workspace's reading tools are always offered, and the others if their permission could be given. */
export const inWorkspace = (
  access: "read" | "write" | "shell",
): Pick<Builtin<Tagged, Tagged>, "access" | "servedBy" | "isOffered"> => ({
  access,
  servedBy: "workspace",
  isOffered: ({ workspace }) => workspace !== undefined && (access === "read" || workspace.possible.includes(access)),
})

/** A stored outcome is checked and not decoded, so it keeps any further fields. */
export const checked = <const Tag extends string, const Fields extends Schema.Struct.Fields>(
  tag: Tag,
  fields: Fields,
): ((stored: unknown) => Schema.TaggedStruct<Tag, Fields>["Type"] | undefined) => {
  const schema = Schema.TaggedStruct(tag, fields)
  return (stored) => (Schema.is(schema)(stored) ? stored : undefined)
}

export const positive = (count: number | undefined): number | undefined => (count && count > 0 ? count : undefined)

export interface Variant<Case, Value> {
  result: { case: Case; value: Value }
}

/** Builds one variant of a message's `result`. */
export const variant =
  <const Case extends string>(name: Case) =>
  <Value>(value: Value): Variant<Case, Value> => ({ result: { case: name, value } })

export const rejected = variant("rejected")
export const failed = variant("error")

/** A variant that our schema declares as bytes. */
export const encoded = <const Case extends string, Desc extends DescMessage>(
  name: Case,
  schema: Desc,
  value: MessageInitShape<Desc>,
): Variant<Case, Uint8Array> => variant(name)(toBinary(schema, create(schema, value)))

/** The two variants that every file tool but grep has. */
export const unserved = (
  path: string,
  { outcome, text }: Ending<Tagged>,
): Variant<"rejected", { path: string; reason: string }> | Variant<"error", { path: string; error: string }> =>
  isRejection(outcome) ? rejected({ path, reason: text }) : failed({ path, error: text })

/** The `pi_*` execs take plain text. */
export const plain = (
  schema: (typeof AgentV1)[`Pi${"Read" | "Ls" | "Grep" | "Find" | "Write" | "Edit" | "Bash"}ExecSuccessSchema`],
  { text, isError, diff }: Words,
): Variant<"success", Uint8Array> | Variant<"error", { error: string }> =>
  isError ? failed({ error: text }) : encoded("success", schema, { output: text, ...(diff !== undefined && { diff }) })

/** Answers that need no call, by the kind of exec. */
export type Table<With> = {
  readonly [Kind in keyof ArgsByKind]?: (
    args: ArgsByKind[Kind],
    given: With,
  ) => ExecResult | Array<ExecResult> | undefined
}

/** The results that a table has for an exec, if any. */
export const lookUp = <Kind extends keyof ArgsByKind, With>(
  table: Table<With>,
  exec: { readonly case: Kind; readonly value: ArgsByKind[Kind] },
  given: With,
): Array<ExecResult> => [table[exec.case]?.(exec.value, given) ?? []].flat()
