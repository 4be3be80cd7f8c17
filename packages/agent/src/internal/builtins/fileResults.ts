/** The results of the service's own file tools. Each failure goes in the variant that the service acts on. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type * as Workspace from "../../Workspace.ts"
import { isRejection, type Outcome, type Request } from "./Call.ts"
import { encoded, failed, rejected, type Variant } from "./ExecResult.ts"
import { toText } from "./output.ts"

const reasonOf = (outcome: Outcome): Workspace.Reason | undefined =>
  outcome._tag === "Failed" ? outcome.reason : undefined

/** The two variants that every file tool but grep has. */
const refusal = (
  path: string,
  request: Request,
  outcome: Outcome,
): Variant<"rejected", { path: string; reason: string }> | Variant<"error", { path: string; error: string }> =>
  isRejection(outcome)
    ? rejected({ path, reason: toText(request, outcome) })
    : failed({ path, error: toText(request, outcome) })

export const readResult = (
  { path, offset, limit }: AgentV1.ReadArgs,
  request: Request,
  outcome: Outcome,
): MessageInitShape<typeof AgentV1.ReadResultSchema> => {
  if (outcome._tag === "Read") {
    const { content, totalLines, bytes } = outcome.result
    return encoded("success", AgentV1.ReadSuccessSchema, {
      path,
      totalLines,
      fileSize: BigInt(bytes),
      rangeApplied: content.type === "text" && (offset !== undefined || limit !== undefined),
      output:
        content.type === "text" ? { case: "content", value: content.text } : { case: "data", value: content.data },
    })
  }
  switch (reasonOf(outcome)?._tag) {
    // Creating a file starts with a read, and the write follows only after this variant.
    case "NotFound":
      return encoded("fileNotFound", AgentV1.ReadFileNotFoundSchema, { path })
    case "PermissionDenied":
      return encoded("permissionDenied", AgentV1.ReadPermissionDeniedSchema, { path })
    case "NotAFile":
    case "NotText":
      return encoded("invalidFile", AgentV1.ReadInvalidFileSchema, { path, reason: toText(request, outcome) })
    default:
      return refusal(path, request, outcome)
  }
}

export const writeResult = (
  { path, fileText, fileBytes, returnFileContentAfterWrite }: AgentV1.WriteArgs,
  request: Request,
  outcome: Outcome,
): MessageInitShape<typeof AgentV1.WriteResultSchema> => {
  if (outcome._tag === "Written") {
    const { totalLines, bytes, text } = outcome.result
    return encoded("success", AgentV1.WriteSuccessSchema, {
      path,
      linesCreated: totalLines,
      fileSize: bytes,
      // A merged text goes back unasked, since the service would otherwise take the file to hold what it sent.
      fileContentAfterWrite: text ?? (returnFileContentAfterWrite && fileBytes.length === 0 ? fileText : undefined),
    })
  }
  return reasonOf(outcome)?._tag === "PermissionDenied"
    ? encoded("permissionDenied", AgentV1.WritePermissionDeniedSchema, { path, error: toText(request, outcome) })
    : refusal(path, request, outcome)
}

export const deleteResult = (
  { path }: AgentV1.DeleteArgs,
  request: Request,
  outcome: Outcome,
): MessageInitShape<typeof AgentV1.DeleteResultSchema> => {
  if (outcome._tag === "Deleted") {
    const fileSize = BigInt(outcome.result.bytes)
    return encoded("success", AgentV1.DeleteSuccessSchema, { path, deletedFile: path, fileSize })
  }
  const reason = reasonOf(outcome)
  switch (reason?._tag) {
    case "NotFound":
      return encoded("fileNotFound", AgentV1.DeleteFileNotFoundSchema, { path })
    case "NotAFile":
      return encoded("notFile", AgentV1.DeleteNotFileSchema, { path, actualType: reason.actual })
    case "PermissionDenied": {
      const clientVisibleError = toText(request, outcome)
      return encoded("permissionDenied", AgentV1.DeletePermissionDeniedSchema, { path, clientVisibleError })
    }
    default:
      return refusal(path, request, outcome)
  }
}

export const lsResult = (
  { path }: AgentV1.LsArgs,
  request: Request,
  outcome: Outcome,
): MessageInitShape<typeof AgentV1.LsResultSchema> => {
  if (outcome._tag !== "Listed") return refusal(path, request, outcome)
  const { path: absPath, files, folders, omitted } = outcome.result
  const prefix = absPath.endsWith("/") ? absPath : `${absPath}/`
  // The tree has no field that says it was cut, so a last entry does.
  const names = omitted > 0 ? [...files, `[${omitted} more entries]`] : files
  return encoded("success", AgentV1.LsSuccessSchema, {
    directoryTreeRoot: {
      absPath,
      childrenDirs: folders.map((name) => ({ absPath: prefix + name })),
      childrenFiles: names.map((name) => ({ name })),
      childrenWereProcessed: true,
      numFiles: files.length,
    },
  })
}

export const grepResult = (
  args: AgentV1.GrepArgs,
  request: Request,
  outcome: Outcome,
): MessageInitShape<typeof AgentV1.GrepResultSchema> => {
  if (outcome._tag !== "Grepped" && outcome._tag !== "Globbed") return failed({ error: toText(request, outcome) })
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
  return encoded("success", AgentV1.GrepSuccessSchema, {
    pattern: args.pattern,
    path: args.path ?? "",
    outputMode: mode === "files" ? "files_with_matches" : mode,
    // An empty map can stall the turn, so there is an entry even when nothing matched.
    workspaceResults: { [outcome.folder]: { result: matches(mode, files, page) } },
  })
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
