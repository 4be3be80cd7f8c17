/** Applies a model's replacements to a text, and leaves its byte order mark and line ends as they are. */
import { splice, type Splice } from "@caretwire/agent/shared/Merge"
import type { EditRequest, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Result from "effect/Result"
import { failure } from "./errors.ts"
import { BOM, withoutBom } from "./text.ts"

const MAX_REPLACEMENTS = 200

const withCrlf = (text: string): string => text.replace(/\r?\n/g, "\r\n")

/** Whether the line at this position ends in CRLF. A last line with no end is like the one before it. */
const isCrlfAt = (text: string, at: number): boolean => {
  const next = text.indexOf("\n", at)
  return text[(next === -1 ? text.lastIndexOf("\n") : next) - 1] === "\r"
}

/** The splice, or what is wrong with the old text. Models write LF whatever the file has, so CRLF is tried too. */
const find = (text: string, oldText: string, newText: string): Splice | string => {
  if (oldText === "") return "is empty"
  const forms = [...new Set([withCrlf(oldText), oldText])].filter((form) => text.includes(form))
  const [form] = forms
  if (form === undefined) return "is not in the file. Read the file again, and copy the text exactly"
  const start = text.indexOf(form)
  const end = start + form.length
  if (forms.some((one) => text.indexOf(one) < start || text.includes(one, end - one.length + 1)))
    return "occurs more than once. Include more of the lines around it"
  return { start, end, text: isCrlfAt(text, start) ? withCrlf(newText) : newText }
}

export const replace = (saved: string, { path, edits }: EditRequest): Result.Result<string, WorkspaceError> => {
  const refuse = (why: string): Result.Result<never, WorkspaceError> =>
    Result.fail(failure("InvalidRequest", `${path} was not changed: ${why}.`))
  if (edits.length === 0 || edits.length > MAX_REPLACEMENTS)
    return refuse(`an edit has from 1 to ${MAX_REPLACEMENTS} replacements`)
  const text = withoutBom(saved)
  const bom = text === saved ? "" : BOM
  const splices: Array<Splice> = []
  for (const [index, { oldText, newText }] of edits.entries()) {
    const found =
      bom && oldText.startsWith(bom) ? find(text, oldText.slice(1), withoutBom(newText)) : find(text, oldText, newText)
    if (typeof found === "string") return refuse(`the old text of replacement ${index + 1} ${found}`)
    splices.push(found)
  }
  const result = splice(text, splices)
  return result === undefined ? refuse("two replacements overlap") : Result.succeed(bom + result)
}
