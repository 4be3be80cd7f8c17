/** The service edits a file by reading all of it and then writing all of it, under one call id. */
import * as TextDiff from "effect/TextDiff"
import { lineDiff } from "../../shared/LineDiff.ts"
import type { BuiltinCall, Outcome } from "./Call.ts"

/** Whether a write of the same call id may follow. */
export const mayBeginEdit = ({ exec, request }: BuiltinCall): boolean =>
  exec.case === "readArgs" && request._tag === "Read" && request.offset === undefined && request.limit === undefined

/** What a whole read saw: the text, `null` for a missing file, or nothing that an edit could build on. */
export const basisOf = (outcome: Outcome): string | null | undefined => {
  if (outcome._tag === "Read" && outcome.result.content.type === "text") return outcome.result.content.text
  return outcome._tag === "Failed" && outcome.reason?._tag === "NotFound" ? null : undefined
}

/** The outcome of the whole read that saw `basis`. */
export const asRead = (path: string, basis: string | null): Outcome => {
  if (basis === null) return { _tag: "Failed", message: `${path} does not exist.`, reason: { _tag: "NotFound" } }
  const totalLines = basis.split("\n").length - Number(basis === "" || basis.endsWith("\n"))
  return {
    _tag: "Read",
    result: { content: { type: "text", text: basis }, totalLines, bytes: Buffer.byteLength(basis) },
  }
}

/** A write joined to its read. Its arguments hold only the changed lines, so that the history stays small. */
export const asEdit = (write: BuiltinCall, basis: string | null | undefined): BuiltinCall => {
  if (write.request._tag !== "Write" || basis === undefined) return write
  const request = { ...write.request, basis }
  const diff = basis === null || typeof request.content !== "string" ? undefined : lineDiff(basis, request.content)
  if (diff === undefined) return { ...write, request }
  const hunks = TextDiff.hunks(diff, { context: 1 })
  const edits = hunks.map((hunk) => ({ oldText: without("Insert", hunk), newText: without("Delete", hunk) }))
  return { ...write, name: "edit", args: { path: request.path, edits }, request }
}

const without = (tag: TextDiff.HunkLine["_tag"], { lines }: TextDiff.Hunk): string =>
  lines.map((line) => (line._tag === tag ? "" : line.text)).join("")
