/** Reads a client's answer to a built-in exec as the service would, and says where it breaks the protocol. */
import { type DescMessage, fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Predicate from "effect/Predicate"
import * as String from "effect/String"
import type { BuiltinResult } from "../../RunLog.ts"

/** A command that the client has put in the background. */
export interface Shell {
  readonly shellId: number
  readonly pid: number | undefined
}

export interface Outcome extends Omit<BuiltinResult, "id" | "tool"> {
  /** False for a read that gave bytes and no text. */
  readonly isText?: boolean
  /** The id that the client gave to a subagent. */
  readonly agentId?: string | undefined
  readonly faults: ReadonlyArray<string>
  /** For a command that is in the background. */
  readonly shell?: Shell
}

/** The `result` oneof that nearly every answer has. */
export type Variant = { readonly case: string | undefined; readonly value?: unknown }

/** The texts of the rules that are broken. */
export const broken = (rules: Readonly<Record<string, boolean>>): Array<string> =>
  Object.keys(rules).filter((rule) => rules[rule])

export const succeeded = (text: string, faults: ReadonlyArray<string> = []): Outcome => ({
  outcome: "success",
  text,
  isError: false,
  faults,
})

export const failed = (outcome: string, why = "", faults: ReadonlyArray<string> = []): Outcome => ({
  outcome,
  text: why === "" ? outcome : `${outcome}: ${why}`,
  isError: true,
  faults,
})

/** Any variant but a success. `encoded` gives the schemas of those that are bytes and hold a reason. */
export const refused = (variant: Variant, encoded: Readonly<Record<string, DescMessage>> = {}): Outcome => {
  if (variant.case === undefined) return failed("empty", "", ["its result has no variant, which reads as a success"])
  const schema = encoded[variant.case]
  const value: unknown =
    schema && variant.value instanceof Uint8Array ? fromBinary(schema, variant.value) : variant.value
  const reasons = ["reason", "error", "errorMessage", "clientVisibleError"].map((key) =>
    Predicate.hasProperty(value, key) ? value[key] : undefined,
  )
  return failed(String.camelToSnake(variant.case), reasons.find(Predicate.isString))
}

export const readOutcome = ({ result }: AgentV1.ReadResult, hasRange: boolean): Outcome => {
  if (result.case !== "success") return refused(result, { invalidFile: AgentV1.ReadInvalidFileSchema })
  const { output, fileSize, truncated, rangeApplied } = fromBinary(AgentV1.ReadSuccessSchema, result.value)
  const size = Buffer.byteLength(output.value ?? "")
  const faults = broken({
    "a read with no range is cut short, which would corrupt an edit": !hasRange && (truncated || rangeApplied),
    [`it holds ${size} bytes and no range, but file_size is ${fileSize}`]:
      !truncated && !rangeApplied && BigInt(size) !== fileSize,
  })
  return output.case === "data"
    ? { ...succeeded(`${size} bytes of binary data`, faults), isText: false }
    : succeeded(output.value ?? "", faults)
}

/** Its `file_size` is not checked, since a client may merge the text with a change made since the read. */
export const writeOutcome = ({ result }: AgentV1.WriteResult): Outcome => {
  if (result.case !== "success") return refused(result, { permissionDenied: AgentV1.WritePermissionDeniedSchema })
  const { path } = fromBinary(AgentV1.WriteSuccessSchema, result.value)
  return succeeded(`Wrote ${path}`, broken({ "it has no path": path === "" }))
}

export const deleteOutcome = ({ result }: AgentV1.DeleteResult): Outcome => {
  if (result.case !== "success") return refused(result, { permissionDenied: AgentV1.DeletePermissionDeniedSchema })
  const { path } = fromBinary(AgentV1.DeleteSuccessSchema, result.value)
  return succeeded(`Deleted ${path}`, broken({ "it has no path": path === "" }))
}

export const lsOutcome = ({ result }: AgentV1.LsResult): Outcome => {
  if (result.case !== "success") return refused(result)
  const root = fromBinary(AgentV1.LsSuccessSchema, result.value).directoryTreeRoot
  const folders = root?.childrenDirs.map(({ absPath }) => `${absPath.split(/[\\/]/).at(-1)}/`) ?? []
  return succeeded(
    [...folders, ...(root?.childrenFiles.map(({ name }) => name) ?? [])].join("\n"),
    broken({ "its root lacks abs_path or children_were_processed": !root?.absPath || !root.childrenWereProcessed }),
  )
}

const GREP_VARIANTS = { content: "content", files_with_matches: "files", count: "count" } as const

/** As ripgrep prints them. */
const grepLines = (result: AgentV1.GrepUnionResult["result"]): Array<string> => {
  if (result.case === "files") return result.value.files
  if (result.case === "count") return result.value.counts.map(({ file, count }) => `${file}:${count}`)
  return (result.value?.matches ?? []).flatMap(({ file, matches }) =>
    matches.map(({ lineNumber, content, isContextLine }) =>
      [file, lineNumber, content].join(isContextLine ? "-" : ":"),
    ),
  )
}

export const grepOutcome = ({ result }: AgentV1.GrepResult, mode: keyof typeof GREP_VARIANTS, offset = 0): Outcome => {
  if (result.case !== "success") return refused(result)
  const { workspaceResults } = fromBinary(AgentV1.GrepSuccessSchema, result.value)
  const found = Object.values(workspaceResults).map((union) => union.result)
  const matches = found.flatMap((one) => (one.case === "content" ? one.value.matches : []))
  return succeeded(
    found.flatMap(grepLines).join("\n"),
    broken({
      "workspace_results is empty, which can stall the turn": found.length === 0,
      [`its results are not in the mode ${mode}`]: found.some((one) => one.case !== GREP_VARIANTS[mode]),
      "offset_applied does not echo the offset": found.some((one) => (one.value?.offsetApplied ?? 0) !== offset),
      "a line_number is below 1": matches.some((file) => file.matches.some(({ lineNumber }) => lineNumber < 1)),
    }),
  )
}

export const resourcesOutcome = ({ result }: AgentV1.ListMcpResourcesExecResult): Outcome => {
  if (result.case !== "success") return refused(result)
  const lines = result.value.resources.map(({ server, uri, name, description }) =>
    [server, uri, name, description].filter(Boolean).join(" "),
  )
  return succeeded(lines.join("\n"))
}

export const resourceOutcome = ({ result }: AgentV1.ReadMcpResourceExecResult): Outcome => {
  if (result.case !== "success") return refused(result)
  const { uri, mimeType, content, downloadPath } = result.value
  const faults = broken({ "it has no uri": uri === "" })
  if (downloadPath) return succeeded(`Wrote ${downloadPath}`, faults)
  const text = content.case === "blob" ? `${content.value.length} bytes of ${mimeType ?? "binary data"}` : content.value
  return succeeded(text ?? "", faults)
}

export const movedTo = ({ shellId, pid }: { shellId: number; pid?: number | undefined }, output: string): Outcome => ({
  ...succeeded(output),
  outcome: "backgrounded",
  shell: { shellId, pid },
})

export const shellOutcome = ({ result, isBackground }: AgentV1.ShellResult): Outcome => {
  if (result.case === "success") {
    const { stdout, stderr, exitCode, shellId, pid } = fromBinary(AgentV1.ShellSuccessSchema, result.value)
    if (isBackground && shellId !== undefined) return movedTo({ shellId, pid }, stdout + stderr)
    return {
      ...succeeded(stdout + stderr, broken({ [`a success has exit code ${exitCode}`]: exitCode !== 0 })),
      exitCode,
    }
  }
  if (result.case !== "failure")
    return refused(result, {
      spawnError: AgentV1.ShellSpawnErrorSchema,
      permissionDenied: AgentV1.ShellPermissionDeniedSchema,
    })
  const { stdout, stderr, exitCode, aborted, signal } = fromBinary(AgentV1.ShellFailureSchema, result.value)
  const faults = broken({ "a failure has exit code 0": exitCode === 0 && !aborted && signal === "" })
  return { outcome: "failure", text: stdout + stderr, isError: true, exitCode, faults }
}

const STREAM_ORDER = /^start( (stdout|stderr|rejected|permissionDenied|hookContext))* (exit shellResult|backgrounded)$/

/** `messages` is all that came before the stream_close. */
export const shellStreamOutcome = (messages: ReadonlyArray<AgentV1.ExecClientMessage["message"]>): Outcome => {
  const events = messages.flatMap((message) => (message.case === "shellStream" ? [message.value.event] : []))
  const order = messages.map((message) => (message.case === "shellStream" ? message.value.event.case : message.case))
  const last = messages.at(-1)
  const ending = last?.case === "shellResult" ? shellOutcome(last.value) : failed("empty")
  const output = events
    .map((event) => (event.case === "stdout" || event.case === "stderr" ? event.value.data : ""))
    .join("")
  const exit = events.find((event) => event.case === "exit")?.value
  const faults = broken({
    "its messages are not start, output, exit, shell_result and stream_close": !STREAM_ORDER.test(order.join(" ")),
    "its exit code is negative, but the field is unsigned": (exit?.code ?? 0) >= 2 ** 31,
    "it timed out, but its exit is not marked as aborted": ending.outcome === "timeout" && exit?.aborted === false,
  })
  const moved = events.find((event) => event.case === "backgrounded")?.value
  if (moved !== undefined) return { ...movedTo(moved, output), faults }
  const text = ending.exitCode === undefined ? output + ending.text : output || ending.text
  return { ...ending, text, faults: [...ending.faults, ...faults] }
}

/** The success of every `pi_*` exec has its text in the same field. */
export const piOutcome = (result: Variant): Outcome =>
  result.case === "success" && result.value instanceof Uint8Array
    ? succeeded(fromBinary(AgentV1.PiWriteExecSuccessSchema, result.value).output)
    : refused(result)
