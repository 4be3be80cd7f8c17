/**
 * The front matter of rules and skills, as people save it. A YAML parser will not do: Cursor's own examples have
 * `globs: *.ts` and `description: Use when: x`, which are not YAML.
 */
import { stripVTControlCharacters } from "node:util"
import type { Instruction } from "@caretwire/agent/ProjectContext"

export interface Header extends Pick<Instruction, "when" | "globs" | "description"> {
  readonly body: string
  /** Each follows the file's name in a sentence. */
  readonly problems: ReadonlyArray<string>
}

/** A key's value: the rest of its line, and the lines up to the next key. */
type Fields = ReadonlyMap<string, ReadonlyArray<string>>

const FENCE = /^(-{3,}|\.{3})\s*$/
const KEY = /^(\s*)["']?([a-z][\w-]*)["']?\s*:(.*)$/i
const KNOWN = new Set(["alwaysapply", "globs", "paths", "description", "name", "disablemodelinvocation"])
const BLOCK = /^[|>][-+\d]{0,2}(\s+#.*)?$/
const CLOSING: Readonly<Record<string, string>> = { '"': '"', "'": "'", "“": "”", "‘": "’" }

const fieldsOf = (lines: ReadonlyArray<string>): Fields => {
  const fields = new Map<string, Array<string>>()
  let current: { readonly lines: Array<string>; readonly indent: number; readonly nests: boolean } | undefined
  for (const line of lines) {
    const [, space = "", written, rest = ""] = KEY.exec(line) ?? []
    const key = written?.toLowerCase().replace(/[-_]/g, "")
    // A stray space before a key does not make it a part of the value above, unless that value is a block or a map.
    if (key !== undefined && (!current || space.length <= current.indent || (KNOWN.has(key) && !current.nests))) {
      const value = rest.trim()
      current = { lines: [value], indent: space.length, nests: BLOCK.test(value) || (value === "" && !KNOWN.has(key)) }
      fields.set(key, current.lines)
    } else if (!(current?.nests ? line : line.trimStart()).startsWith("#")) current?.lines.push(line.trim())
  }
  return fields
}

const withoutComment = (text: string): string => text.replace(/(^|\s)#(\s.*|$)/, "").trim()

/** The text inside the quotes, if they go around all of the value. */
const quoted = (text: string): string | undefined => {
  const closing = CLOSING[text.charAt(0)]
  const end = closing === undefined ? -1 : text.lastIndexOf(closing)
  if (end < 1 || withoutComment(text.slice(end + 1)) !== "") return undefined
  const inner = text.slice(1, end)
  if (closing === "'") return inner.replaceAll("''", "'")
  return inner.replace(/\\(["\\nt])/g, (_, char: string) => ("nt".includes(char) ? " " : char))
}

const textOf = ([first = "", ...rest]: ReadonlyArray<string> = []): string => {
  const text = (BLOCK.test(first) ? rest : [first, ...rest]).filter((line) => line !== "").join(" ")
  return BLOCK.test(first) ? text : (quoted(text) ?? (/^(null|~|#\s.*)$/.test(text) ? "" : text)).trim()
}

/** Splits at the commas outside braces. */
const itemsOf = (text: string): Array<string> => {
  const items: Array<string> = []
  let [depth, start] = [0, 0]
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "{") depth++
    else if (text[at] === "}") depth = Math.max(0, depth - 1)
    else if (text[at] === "," && depth === 0) {
      items.push(text.slice(start, at))
      start = at + 1
    }
  }
  return [...items, text.slice(start)]
}

/** One string with commas, or a list in either of YAML's forms. No glob has a quote at its edge. */
const globsOf = (lines: ReadonlyArray<string> = []): Array<string> => {
  const entries = lines.filter((line) => !BLOCK.test(line)).map((line) => withoutComment(line.replace(/^-(\s|$)/, "")))
  const text = entries.filter((entry) => entry !== "").join(",")
  return itemsOf(text.startsWith("[") && text.endsWith("]") ? text.slice(1, -1) : text)
    .map((item) => item.trim().replace(/^["'“‘]|["'”’]$/g, ""))
    .map((item) => item.trim().replace(/^(!?)\.?\//, "$1"))
    .filter((glob) => !["", "null", "~"].includes(glob))
}

const flagOf = (fields: Fields, name: string, problems: Array<string>): boolean => {
  const value = withoutComment((fields.get(name.toLowerCase().replaceAll("-", "")) ?? []).join(" ").trim())
  if (/^(true|yes|on)$/i.test(value)) return true
  if (!/^["']?(false|no|off|null|)["']?$/i.test(value))
    problems.push(`has ${name}: ${value.slice(0, 40)}, which counts as false. Write true or false, with no quotes`)
  return false
}

/** Without what a paste from a web page or a terminal brings along. */
const asTyped = (line: string): string => stripVTControlCharacters(line).replaceAll("\u00A0", " ")

/** `text` has been trimmed, and its lines end in LF. */
const split = (text: string): { fields: Fields; body: string; problems: Array<string> } => {
  const lines = text.split("\n")
  if (!FENCE.test(lines[0] ?? "")) return { fields: new Map(), body: text, problems: [] }
  const margin = lines.findIndex((line, at) => at > 0 && FENCE.test(line))
  const end = margin === -1 ? lines.findIndex((line, at) => at > 0 && FENCE.test(line.trim())) : margin
  if (end === -1) return { fields: new Map(), body: text, problems: ["has front matter that no --- line closes"] }
  const body = lines.slice(end + 1).join("\n")
  return { fields: fieldsOf(lines.slice(1, end).map(asTyped)), body: body.trim(), problems: [] }
}

export const parseRule = (text: string): Header => {
  const { fields, body, problems } = split(text)
  const [globs, description] = [globsOf(fields.get("globs")), textOf(fields.get("description"))]
  if (flagOf(fields, "alwaysApply", problems)) return { when: "always", globs: [], description, body, problems }
  return { when: globs.length > 0 ? "files" : description ? "relevant" : "named", globs, description, body, problems }
}

export const parseSkill = (text: string): Header => {
  const { fields, body, problems } = split(text)
  const [globs, description] = [globsOf(fields.get("paths") ?? fields.get("globs")), textOf(fields.get("description"))]
  const isManual = flagOf(fields, "disable-model-invocation", problems)
  if (!isManual && description === "" && problems.length === 0)
    problems.push("has no description in its front matter, so the model is not told of it")
  if (isManual || description === "") return { when: "named", globs: [], description, body, problems }
  return { when: globs.length > 0 ? "files" : "relevant", globs, description, body, problems }
}
