/** An outcome in words: for the `tool-result` event, for the history, and for the execs whose result is plain text. */
import type { Content } from "../../Message.ts"
import type * as Workspace from "../../Workspace.ts"
import type { Outcome, Request, Unserved } from "./Call.ts"

export interface BuiltinOutput {
  readonly content: Content
  readonly isError: boolean
  readonly diff?: string
}

export const toOutput = (request: Request, outcome: Outcome): BuiltinOutput => {
  if (outcome._tag === "Read") return { content: [outcome.result.content], isError: false }
  return {
    content: [{ type: "text", text: toText(request, outcome) }],
    isError: isError(outcome),
    ...((outcome._tag === "Written" || outcome._tag === "Deleted") && { diff: outcome.result.diff }),
  }
}

export const isError = (outcome: Outcome): boolean =>
  outcome._tag === "Ran"
    ? outcome.result.exit._tag !== "Exited" || outcome.result.exit.code !== 0
    : !("result" in outcome)

export const toText = (request: Request, outcome: Outcome): string => {
  const path = "path" in request ? request.path : undefined
  switch (outcome._tag) {
    case "Read": {
      const { content, bytes } = outcome.result
      return content.type === "text" ? content.text : `${path} is an image (${content.mediaType}, ${bytes} bytes).`
    }
    case "Listed": {
      const { folders, files, omitted } = outcome.result
      const names = [...folders.map((name) => `${name}/`), ...files]
      return listing(omitted > 0 ? [...names, `[${omitted} more entries]`] : names, false, "The folder is empty.")
    }
    case "Globbed":
      return listing(outcome.result.files, outcome.result.isTruncated, "No files found.")
    case "Grepped": {
      const isCount = request._tag === "Grep" && request.mode === "count"
      const lines = outcome.result.files.flatMap((file) => (isCount ? `${file.path}:${file.count}` : matchesOf(file)))
      return listing(lines, outcome.result.isTruncated, "No matches found.")
    }
    case "Written": {
      const { totalLines, text } = outcome.result
      const wasMerged = request._tag === "Write" && text !== undefined
      return `Wrote ${path} (${totalLines} ${totalLines === 1 ? "line" : "lines"})${wasMerged ? ", merged with changes made since it was read" : ""}.`
    }
    case "Deleted":
      return `Deleted ${path}.`
    case "Ran": {
      const output = textOf(outcome.result.output)
      if (!isError(outcome)) return output || "The command succeeded with no output."
      return `${output}${output === "" || output.endsWith("\n") ? "" : "\n"}${endingOf(outcome.result.exit)}`
    }
    default:
      return explain(outcome)
  }
}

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

/** A command's output: one of its streams, or both as they came. */
export const textOf = (
  output: ReadonlyArray<Workspace.ShellOutput>,
  stream?: Workspace.ShellOutput["stream"],
): string => output.map((piece) => (stream === undefined || piece.stream === stream ? piece.text : "")).join("")

const endingOf = (exit: Workspace.ShellResult["exit"]): string => {
  if (exit._tag === "Exited") return `The command exited with code ${exit.code}.`
  if (exit._tag === "Signaled") return `The command was ended by ${exit.signal}.`
  return `The command timed out after ${exit.afterMs} ms and was stopped.`
}

/** In ripgrep's form: `path:12:match` and `path-13-context`. */
const matchesOf = ({ path, lines }: Workspace.GrepFile): Array<string> =>
  lines.length === 0
    ? [path]
    : lines.map(
        (line) => [path, line.number, line.text].join(line.isContext ? "-" : ":") + (line.isTruncated ? " [...]" : ""),
      )

const listing = (lines: ReadonlyArray<string>, isTruncated: boolean, whenEmpty: string): string =>
  (isTruncated ? [...lines, "[Stopped at a limit. Narrow the search to see more.]"] : lines).join("\n") || whenEmpty
