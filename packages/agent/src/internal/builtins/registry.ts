/** The built-in tools. The allow list, the calls, their answers and the refusals all follow from these lists. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as String from "effect/String"
import * as Struct from "effect/Struct"
import type { Content } from "../../Message.ts"
import type { McpOrigin } from "../../Tool.ts"
import { Reason, type ShellOutput } from "../../Workspace.ts"
import { digest } from "../text/digest.ts"
import { offersBackground } from "./background.ts"
import type {
  ArgsByKind,
  Builtin,
  CallKind,
  Exec,
  ExecResult,
  Form,
  Note,
  Offering,
  Servers,
  Surroundings,
  Table,
  Unserved,
  Words,
} from "./Builtin.ts"
import { failed, lookUp, rejected, variant } from "./Builtin.ts"
import { remove } from "./tools/delete.ts"
import { edit, write } from "./tools/edit.ts"
import { input } from "./tools/input.ts"
import { ls } from "./tools/ls.ts"
import { read } from "./tools/read.ts"
import { downloadResource, listResources, readResource } from "./tools/resources.ts"
import { glob, grep } from "./tools/search.ts"
import { outputOf, shell } from "./tools/shell.ts"
import { task } from "./tools/task.ts"

const SERVED = [
  read,
  ls,
  grep,
  glob,
  write,
  edit,
  remove,
  shell,
  input,
  task,
  listResources,
  readResource,
  downloadResource,
] as const

const keepsTodos = ({ workspace, allowsPlans }: Offering): boolean => workspace !== undefined || allowsPlans

/** When to offer the tools that arrive as updates, as queries, or as calls to the caller's own tools. */
const OTHERS: Record<`${string}_tool_call`, (offering: Offering) => boolean> = {
  mcp_tool_call: () => true,
  get_mcp_tools_tool_call: () => true,
  web_search_tool_call: ({ allowsWeb }) => allowsWeb,
  web_fetch_tool_call: ({ allowsWeb }) => allowsWeb,
  exa_search_tool_call: ({ allowsWeb }) => allowsWeb,
  exa_fetch_tool_call: ({ allowsWeb }) => allowsWeb,
  await_tool_call: offersBackground,
  ask_question_tool_call: ({ allowsQuestions }) => allowsQuestions,
  create_plan_tool_call: ({ allowsPlans }) => allowsPlans,
  switch_mode_tool_call: ({ allowsPlans }) => allowsPlans,
  update_todos_tool_call: keepsTodos,
  read_todos_tool_call: keepsTodos,
}

/** Execs that no tool serves, each refused in its own result type. Any other gets a throw. */
const UNSERVED: Table<string> = {
  redactedReadArgs: ({ path }, error) => ({ case: "redactedReadResult", value: failed({ path, error }) }),
  diagnosticsArgs: ({ path }, reason) => ({ case: "diagnosticsResult", value: rejected({ path, reason }) }),
  canvasDiagnosticsArgs: ({ path }, error) => ({ case: "canvasDiagnosticsResult", value: failed({ path, error }) }),
  fetchArgs: ({ url }, error) => ({ case: "fetchResult", value: failed({ url, error }) }),
  recordScreenArgs: (_, error) => ({ case: "recordScreenResult", value: variant("failure")({ error }) }),
  computerUseArgs: (_, error) => ({ case: "computerUseResult", value: failed({ error }) }),
  smartModeClassifierArgs: (_, error) => ({ case: "smartModeClassifierResult", value: failed({ error }) }),
  conversationSearchArgs: (_, error) => ({ case: "conversationSearchResult", value: failed({ error }) }),
  agentStoreConflictArgs: (_, error) => ({ case: "agentStoreConflictResult", value: failed({ error }) }),
}

type Listed = (typeof SERVED)[number]
export type Request = Parameters<Listed["run"]>[0]
type Done = Parameters<Listed["describe"]>[0]
export type Outcome = Done | Unserved
type Tool = Builtin<Request, Done, never>
/** A call is only made if its own server is among these. */
export type AnySurroundings = Surroundings<never> & { readonly [Name in keyof Servers]: Servers[Name] | undefined }

/** This forgets which request and outcome belong to which tool, so a tool is always found by their tags. */
const TOOLS: ReadonlyArray<Tool> = SERVED

const toolOf = ({ _tag }: Request): Tool => {
  for (const tool of TOOLS) if (tool.tags.request === _tag) return tool
  throw new Error(`No tool has the request ${_tag}.`)
}

export interface BuiltinCall extends Pick<Tool, "name" | "access" | "kinds"> {
  /** The service's call id. The `pi_*` execs have none. */
  readonly wireId: string | undefined
  /** For events, the policy and the history. */
  readonly args: Schema.JsonObject
  readonly request: Request
  /** The exec as it came, which decides the form of the answer. */
  readonly exec: Exec
}

/** A call without the exec that it came by, which a stored call no longer has. */
export type BuiltinWork = Pick<BuiltinCall, "name" | "access" | "args" | "request">

/** The call that has these arguments and this kind of request, if its server is there. `more` is what they leave out. */
export const fromArgs = (
  { name, args }: Pick<BuiltinWork, "name" | "args">,
  tag: string,
  more: object | undefined,
  has: Record<keyof Servers, boolean>,
): BuiltinWork | undefined => {
  const tool = TOOLS.find(({ tags }) => tags.request === tag)
  if (tool === undefined || !has[tool.servedBy]) return undefined
  // `argsOf` made the arguments from such a request. A permission is never taken from a store.
  const request = {
    ...(tag === "Write" ? { path: args["path"], content: args["content"] } : args),
    ...more,
    _tag: tag,
    granted: undefined,
  }
  return { name, access: tool.access, args, request: request as Request }
}

/** The `x-cursor-agent-allowed-tools` header, which hides the service's other tools from the model. */
export const allowedTools = (offering: Offering): string => {
  const others = Struct.keys(OTHERS).filter((name) => OTHERS[name]?.(offering))
  const served = TOOLS.filter(({ isOffered }) => isOffered(offering)).map(({ kinds }) => String.camelToSnake(kinds[0]))
  return [...new Set([...others, ...served])].join()
}

export const originOf = (request: Request): McpOrigin | undefined => toolOf(request).origin?.(request)

/** The access of the tool that an announcement names. */
export const accessOfKind = (kind: CallKind): Tool["access"] | undefined =>
  TOOLS.find(({ kinds }) => kinds[0] === kind)?.access

const formOf = <Kind extends keyof ArgsByKind>(
  tool: Tool,
  exec: { readonly case: Kind; readonly value: ArgsByKind[Kind] },
): Form<ArgsByKind[Kind], Request, Done> | undefined => tool.execs[exec.case]

/** A request's own fields. Bytes are named by a digest, which still tells two writes apart. */
const argsOf = ({ _tag, ...fields }: Request): Schema.JsonObject =>
  Object.fromEntries(
    Object.entries<Schema.Json | Uint8Array | undefined>({ ...fields, seen: undefined }).flatMap(([key, value]) => {
      if (value === undefined) return []
      return [[key, value instanceof Uint8Array ? `<${value.length} bytes, ${digest(value)}>` : value]]
    }),
  )

/** The call in an exec, if a tool serves it. `has` says which servers the turn has. */
export const decode = (
  { message: exec }: AgentV1.ExecServerMessage,
  has?: Record<keyof Servers, boolean>,
): BuiltinCall | undefined => {
  if (exec.case === undefined) return undefined
  for (const tool of TOOLS) {
    const request = has?.[tool.servedBy] === false ? undefined : formOf(tool, exec)?.request(exec.value)
    if (request === undefined) continue
    const wireId = ("toolCallId" in exec.value && exec.value.toolCallId) || undefined
    return { wireId, name: tool.name, access: tool.access, kinds: tool.kinds, args: argsOf(request), request, exec }
  }
  return undefined
}

/** The answer to an exec that this turn does not serve. It is empty if the exec has no result that could say so. */
export const refuse = (sent: AgentV1.ExecServerMessage, reason: string): Array<ExecResult> => {
  const call = decode(sent)
  if (call !== undefined) return answer(call, { _tag: "Declined", reason })
  return sent.message.case === undefined ? [] : lookUp(UNSERVED, sent.message, reason)
}

const logDefect = (defect: unknown): Effect.Effect<void> =>
  Effect.logError("The workspace failed unexpectedly.", defect)

/** Whatever its server does, the model gets an outcome. */
export const perform = (request: Request, surroundings: AnySurroundings): Effect.Effect<Outcome> =>
  Effect.suspend(() => toolOf(request).run(request, surroundings)).pipe(
    Effect.catch(({ message, reason }) => Effect.succeed<Outcome>({ _tag: "Failed", message, reason })),
    Effect.catchDefect((defect) =>
      Effect.as(logDefect(defect), { _tag: "Failed", message: "The tool failed unexpectedly." } as const),
    ),
  )

/** The diff that a request would make. There is none if it changes no file or is going to fail. */
export const preview = (request: Request, surroundings: AnySurroundings): Effect.Effect<string | undefined> =>
  Effect.suspend(() => toolOf(request).preview?.(request, surroundings) ?? Effect.undefined).pipe(
    Effect.catch(() => Effect.undefined),
    Effect.catchDefect((defect) => Effect.as(logDefect(defect), undefined)),
  )

const isDone = (outcome: Outcome): outcome is Done => "result" in outcome

const makerOf = ({ _tag }: Done): Tool | undefined => TOOLS.find(({ tags }) => tags.done === _tag)

const explain = (outcome: Unserved): string => {
  switch (outcome._tag) {
    case "Failed":
      return outcome.message
    case "Declined":
      return outcome.reason
    case "TimedOut":
      return `The call timed out after ${outcome.afterMs} ms and was stopped.`
    case "Interrupted":
      return "The call was interrupted before it finished, so its effects are unknown."
  }
}

const describe = (request: Request, outcome: Outcome): Words =>
  isDone(outcome)
    ? (makerOf(outcome) ?? toolOf(request)).describe(outcome, request)
    : { text: explain(outcome), isError: true }

export const toOutput = (request: Request, outcome: Outcome): { content: Content; isError: boolean; diff?: string } => {
  const { text, content = [{ type: "text", text } as const], isError = false, diff } = describe(request, outcome)
  return { content, isError, ...(diff !== undefined && { diff }) }
}

/** A read's outcome can be given up for an error that carries the note. That of a change is kept if the note allows. */
export const withNote = (request: Request, outcome: Outcome, note: Note): Outcome => {
  const line = `\n[${note.text}]`
  if (outcome._tag === "Failed") return { ...outcome, message: outcome.message + line }
  if (outcome._tag === "Declined") return { ...outcome, reason: outcome.reason + line }
  const tool = isDone(outcome) ? makerOf(outcome) : undefined
  if (isDone(outcome) && tool?.withNote) return tool.withNote(outcome, note)
  const isKept = tool?.access === "read" ? note.ifNoRoom === "drop" : note.ifNoRoom !== "fail"
  return isKept ? outcome : { _tag: "Failed", message: describe(request, outcome).text + line }
}

/** What goes out before anything else. Only a streamed exec has any. The caller adds the ids and the stream's close. */
export const opening = ({ request, exec }: BuiltinCall): Array<ExecResult> =>
  [formOf(toolOf(request), exec)?.stream?.start ?? []].flat()

/** What goes out for a piece of live output. */
export const progress = ({ request, exec }: BuiltinCall, output: ShellOutput): Array<ExecResult> =>
  [formOf(toolOf(request), exec)?.stream?.piece(output) ?? []].flat()

/** The end of an answer whose opening and progress have gone out. */
export const closing = ({ request, exec }: BuiltinCall, outcome: Outcome): Array<ExecResult> =>
  [formOf(toolOf(request), exec)?.answer(exec.value, { ...describe(request, outcome), outcome }, request) ?? []].flat()

/** A whole answer, for an exec that has had nothing yet: a declined call, or a repeat of a finished one. */
export const answer = (call: BuiltinCall, outcome: Outcome): Array<ExecResult> => [
  ...opening(call),
  ...outputOf(outcome).flatMap((output) => progress(call, output)),
  ...closing(call, outcome),
]

/** An outcome as JSON in a result's memo, from which any process answers a repeat exactly. */
export const toStored = (outcome: Outcome, [copy]: Content): Schema.Json =>
  JSON.parse(JSON.stringify((isDone(outcome) && makerOf(outcome)?.store?.(outcome, copy)) || outcome))

const isUnserved = Schema.is(
  Schema.TaggedUnion({
    Failed: { message: Schema.String, reason: Schema.optionalKey(Reason) },
    Declined: { reason: Schema.String },
    TimedOut: { afterMs: Schema.Number },
    Interrupted: {},
  }),
)

export const fromStored = (stored: unknown, [copy]: Content): Outcome | undefined =>
  isUnserved(stored) ? stored : TOOLS.map((tool) => tool.restore(stored, copy)).find((done) => done !== undefined)
