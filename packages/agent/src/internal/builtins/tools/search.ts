/** Grep and glob. The service sends both as one exec, in which a glob without a pattern asks for files by name. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Workspace from "../../../Workspace.ts"
import type { Builtin, Ending, ExecResult, Words } from "../Builtin.ts"
import { checked, encoded, failed, inWorkspace, plain, positive } from "../Builtin.ts"

type Grep = { readonly _tag: "Grep" } & Workspace.GrepRequest
type Glob = { readonly _tag: "Glob" } & Workspace.GlobRequest
type Grepped = { readonly _tag: "Grepped"; readonly result: Workspace.GrepResult; readonly folder: string }
type Globbed = { readonly _tag: "Globbed"; readonly result: Workspace.GlobResult; readonly folder: string }

const [Flag, Count, Text] = [Schema.Boolean, Schema.Number, Schema.String]
const Line = Schema.Struct({ number: Count, text: Text, isContext: Flag, isTruncated: Flag })
const File = Schema.Struct({ path: Text, count: Count, lines: Schema.Array(Line) })
const shortfall = { isTruncated: Flag, gaps: Schema.optional(Schema.Array(Text)) }

/** The names are ripgrep's. Its `none`, like any other name, leaves the order to us. */
const orderOf = ({ sort, sortAscending }: AgentV1.GrepArgs): Workspace.Order => {
  if (sort === "modified" || sort === "accessed" || sort === "created")
    return { sort, descending: !sortAscending || undefined }
  return sort === "path" && sortAscending === false ? { descending: true } : {}
}

const pageOf = (args: AgentV1.GrepArgs): Omit<Workspace.GlobRequest, "glob"> => ({
  path: args.path || undefined,
  offset: positive(args.offset),
  limit: positive(args.headLimit),
  ...orderOf(args),
})

const globIn = (args: AgentV1.GrepArgs): Glob | undefined =>
  args.pattern === "" && args.glob ? { _tag: "Glob", glob: args.glob, ...pageOf(args) } : undefined

const grepIn = (args: AgentV1.GrepArgs): Grep => ({
  _tag: "Grep",
  pattern: args.pattern,
  glob: args.glob || undefined,
  type: args.type || undefined,
  mode: args.outputMode === "files_with_matches" ? "files" : args.outputMode === "count" ? "count" : undefined,
  ignoreCase: args.caseInsensitive || undefined,
  multiline: args.multiline || undefined,
  before: positive(args.contextBefore ?? args.context),
  after: positive(args.contextAfter ?? args.context),
  ...pageOf(args),
})

const answer = (args: AgentV1.GrepArgs, ending: Ending<Grepped | Globbed>, request: Grep | Glob): ExecResult => {
  const { outcome } = ending
  // A success has no place for words, and an empty one would say that nothing is there.
  if (
    (outcome._tag !== "Grepped" && outcome._tag !== "Globbed") ||
    (outcome.result.files.length === 0 && outcome.result.gaps?.length)
  )
    return { case: "grepResult", value: failed({ error: ending.text }) }
  const mode = request._tag === "Grep" ? (request.mode ?? "content") : "files"
  const files =
    outcome._tag === "Grepped"
      ? outcome.result.files
      : outcome.result.files.map((path) => ({ path, count: 0, lines: [] }))
  const page = {
    clientTruncated: outcome.result.isTruncated,
    offsetApplied: args.offset,
    headLimitApplied: outcome.result.isTruncated ? args.headLimit : undefined,
  }
  const value = encoded("success", AgentV1.GrepSuccessSchema, {
    pattern: args.pattern,
    path: args.path ?? "",
    outputMode: mode === "files" ? "files_with_matches" : mode,
    // An empty map can stall the turn, so there is an entry even when nothing matched.
    workspaceResults: { [outcome.folder]: { result: matches(mode, files, page) } },
  })
  return { case: "grepResult", value }
}

const matches = (
  mode: NonNullable<Workspace.GrepRequest["mode"]>,
  files: ReadonlyArray<Workspace.GrepFile>,
  page: { clientTruncated: boolean; offsetApplied: number | undefined; headLimitApplied: number | undefined },
): NonNullable<MessageInitShape<typeof AgentV1.GrepUnionResultSchema>["result"]> => {
  const totalFiles = files.length
  const totalMatches = files.reduce((sum, file) => sum + file.count, 0)
  if (mode === "files") return { case: "files", value: { files: files.map((file) => file.path), totalFiles, ...page } }
  if (mode === "count") {
    const counts = files.map(({ path, count }) => ({ file: path, count }))
    return { case: "count", value: { counts, totalFiles, totalMatches, ...page } }
  }
  return {
    case: "content",
    value: {
      matches: files.map(({ path, lines }) => ({
        file: path,
        matches: lines.map((line) => ({
          lineNumber: line.number,
          content: line.text,
          contentTruncated: line.isTruncated,
          isContextLine: line.isContext,
        })),
      })),
      totalLines: files.reduce((sum, file) => sum + file.lines.length, 0),
      totalMatchedLines: totalMatches,
      ...page,
    },
  }
}

/** In ripgrep's form: `path:12:match` and `path-13-context`. */
const matchesOf = ({ path, lines }: Workspace.GrepFile): Array<string> =>
  lines.length === 0
    ? [path]
    : lines.map(
        (line) => [path, line.number, line.text].join(line.isContext ? "-" : ":") + (line.isTruncated ? " [...]" : ""),
      )

const listing = (
  lines: ReadonlyArray<string>,
  { isTruncated, gaps = [] }: Omit<Workspace.GlobResult, "files">,
  whenEmpty: string,
): Words => {
  const found = lines.length > 0 ? "There may be more." : "Nothing was found in what could be searched."
  const note = gaps.length > 0 ? [found, ...gaps].join(" ") : "Stopped at a limit. Narrow the search to see more."
  return { text: (isTruncated || gaps.length > 0 ? [...lines, `[${note}]`] : lines).join("\n") || whenEmpty }
}

const folderOf = ({ environment: { folder } }: Workspace.Service): { folder: string } => ({ folder })

export const grep: Builtin<Grep, Grepped> = {
  name: "grep",
  kinds: ["grepToolCall", "globToolCall"],
  tags: { request: "Grep", done: "Grepped" },
  ...inWorkspace("read"),
  execs: {
    grepArgs: { request: (args) => (globIn(args) ? undefined : grepIn(args)), answer },
    piGrepArgs: {
      request: (args) => ({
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
      answer: (_, ending) => ({ case: "piGrepResult", value: plain(AgentV1.PiGrepExecSuccessSchema, ending) }),
    },
  },
  run: (request, { workspace }) =>
    Effect.map(workspace.grep(request), (result) => ({ _tag: "Grepped", result, ...folderOf(workspace) })),
  describe: ({ result }, { mode }) => {
    const lines = result.files.flatMap((file) => (mode === "count" ? `${file.path}:${file.count}` : matchesOf(file)))
    return listing(lines, result, "No matches found.")
  },
  restore: checked("Grepped", {
    folder: Text,
    result: Schema.Struct({ files: Schema.Array(File), ...shortfall }),
  }),
}

export const glob: Builtin<Glob, Globbed> = {
  name: "glob",
  kinds: ["globToolCall", "grepToolCall"],
  tags: { request: "Glob", done: "Globbed" },
  ...inWorkspace("read"),
  execs: {
    grepArgs: { request: globIn, answer },
    piFindArgs: {
      request: ({ pattern, path, limit }) => ({
        _tag: "Glob",
        glob: pattern,
        path: path || undefined,
        limit: positive(limit),
      }),
      answer: (_, ending) => ({ case: "piFindResult", value: plain(AgentV1.PiFindExecSuccessSchema, ending) }),
    },
  },
  run: (request, { workspace }) =>
    Effect.map(workspace.glob(request), (result) => ({ _tag: "Globbed", result, ...folderOf(workspace) })),
  describe: ({ result }) => listing(result.files, result, "No files found."),
  restore: checked("Globbed", {
    folder: Text,
    result: Schema.Struct({ files: Schema.Array(Text), ...shortfall }),
  }),
}
