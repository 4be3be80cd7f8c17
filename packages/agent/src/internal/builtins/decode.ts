/** Turns each exec that a workspace serves into a plain request. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type * as Schema from "effect/Schema"
import type { Order } from "../../Workspace.ts"
import { digest } from "../text/digest.ts"
import type { ArgsByKind, BuiltinCall, Exec, Request, ServedKind } from "./Call.ts"

/** What the service means by a `timeout` of 0. */
const DEFAULT_TIMEOUT_MS = 30_000
/** The `timeout_behavior` under which `timeout` is only the wait before a command moves to the background. */
const MOVE_TO_BACKGROUND = 2

const positive = (count: number | undefined): number | undefined => (count && count > 0 ? count : undefined)

/** Nothing runs in the background here, so a command that would move there runs until its hard timeout. */
const timeoutOf = ({ timeout, timeoutBehavior, hardTimeout }: AgentV1.ShellArgs): number | undefined =>
  timeoutBehavior === MOVE_TO_BACKGROUND
    ? positive(hardTimeout)
    : (positive(timeout) ?? positive(hardTimeout) ?? DEFAULT_TIMEOUT_MS)

const shell = (args: AgentV1.ShellArgs): Request => ({
  _tag: "Shell",
  command: args.command,
  cwd: args.workingDirectory || undefined,
  timeoutMs: timeoutOf(args),
})

const read = ({ path, offset, limit }: AgentV1.ReadArgs | AgentV1.PiReadExecArgs): Request => ({
  _tag: "Read",
  path,
  offset,
  limit,
})

/** The names are ripgrep's. Its `none`, like any other name, leaves the order to us. */
const orderOf = ({ sort, sortAscending }: AgentV1.GrepArgs): Order => {
  if (sort === "modified" || sort === "accessed" || sort === "created")
    return { sort, descending: !sortAscending || undefined }
  return sort === "path" && sortAscending === false ? { descending: true } : {}
}

const grep = (args: AgentV1.GrepArgs): Request => {
  const page = {
    path: args.path || undefined,
    offset: positive(args.offset),
    limit: positive(args.headLimit),
    ...orderOf(args),
  }
  if (args.pattern === "" && args.glob) return { _tag: "Glob", glob: args.glob, ...page }
  return {
    _tag: "Grep",
    pattern: args.pattern,
    glob: args.glob || undefined,
    type: args.type || undefined,
    mode: args.outputMode === "files_with_matches" ? "files" : args.outputMode === "count" ? "count" : undefined,
    ignoreCase: args.caseInsensitive || undefined,
    multiline: args.multiline || undefined,
    before: positive(args.contextBefore ?? args.context),
    after: positive(args.contextAfter ?? args.context),
    ...page,
  }
}

const requests: { readonly [Kind in ServedKind]: (args: ArgsByKind[Kind]) => Request } = {
  readArgs: read,
  lsArgs: ({ path, ignore }) => ({ _tag: "List", path: path || ".", ignore: ignore.length > 0 ? ignore : undefined }),
  grepArgs: grep,
  writeArgs: ({ path, fileText, fileBytes }) => ({
    _tag: "Write",
    path,
    content: fileBytes.length > 0 ? fileBytes : fileText,
  }),
  deleteArgs: ({ path }) => ({ _tag: "Delete", path }),
  shellArgs: shell,
  shellStreamArgs: shell,
  miniSweAgentBashArgs: shell,
  piReadArgs: read,
  piLsArgs: ({ path, limit }) => ({ _tag: "List", path: path || ".", limit: positive(limit) }),
  piGrepArgs: (args) => ({
    _tag: "Grep",
    pattern: args.pattern,
    path: args.path || undefined,
    glob: args.glob || undefined,
    ignoreCase: args.ignoreCase || undefined,
    literal: args.literal || undefined,
    before: positive(args.context),
    after: positive(args.context),
    limit: positive(args.limit),
  }),
  piFindArgs: ({ pattern, path, limit }) => ({
    _tag: "Glob",
    glob: pattern,
    path: path || undefined,
    limit: positive(limit),
  }),
  piWriteArgs: ({ path, content }) => ({ _tag: "Write", path, content }),
  piEditArgs: ({ path, edits }) => ({ _tag: "Edit", path, edits: edits.map(replacement) }),
  piBashArgs: ({ command, timeout }) => ({
    _tag: "Shell",
    command,
    timeoutMs: Number.isFinite(timeout) ? positive(Math.ceil((timeout ?? 0) * 1000)) : undefined,
  }),
}

/** A pair that cannot be decoded becomes an empty one, which a workspace refuses. */
const replacement = (bytes: Uint8Array): { oldText: string; newText: string } => {
  try {
    const { oldText, newText } = fromBinary(AgentV1.PiEditReplacementSchema, bytes)
    return { oldText, newText }
  } catch {
    return { oldText: "", newText: "" }
  }
}

const tools: Record<Request["_tag"], Pick<BuiltinCall, "name" | "access">> = {
  Read: { name: "read", access: "read" },
  List: { name: "ls", access: "read" },
  Glob: { name: "glob", access: "read" },
  Grep: { name: "grep", access: "read" },
  Write: { name: "write", access: "write" },
  Edit: { name: "edit", access: "write" },
  Delete: { name: "delete", access: "write" },
  Shell: { name: "bash", access: "shell" },
}

/** A request's own fields. Bytes are named by a digest, which still tells two writes apart. */
const argsOf = ({ _tag, ...fields }: Request): Schema.JsonObject =>
  Object.fromEntries(
    Object.entries<Schema.Json | Uint8Array | undefined>({ ...fields, seen: undefined }).flatMap(([key, value]) => {
      if (value === undefined) return []
      return [[key, value instanceof Uint8Array ? `<${value.length} bytes, ${digest(value)}>` : value]]
    }),
  )

const isServed = (exec: AgentV1.ExecServerMessage["message"]): exec is Extract<Exec, { case: ServedKind }> =>
  exec.case !== undefined && exec.case in requests

const requestOf = <Kind extends ServedKind>(exec: { case: Kind; value: ArgsByKind[Kind] }): Request =>
  requests[exec.case](exec.value)

/** The call in an exec, or nothing if no workspace serves its kind. */
export const decode = ({ message: exec }: AgentV1.ExecServerMessage): BuiltinCall | undefined => {
  if (!isServed(exec)) return undefined
  const request = requestOf(exec)
  const wireId = ("toolCallId" in exec.value && exec.value.toolCallId) || undefined
  return { wireId, ...tools[request._tag], args: argsOf(request), request, exec }
}
