/** How an editor shows a call: its kind, title, places, changes and result. */
import { resolve } from "node:path"
import type * as Protocol from "@agentclientprotocol/sdk"
import type { ToolCall, ToolResult } from "@caretwire/agent/AgentEvent"
import type { Content } from "@caretwire/agent/Message"
import * as Schema from "effect/Schema"

export type Call = Pick<ToolCall, "name" | "args">

/** What is known of a built-in tool: its kind, the first words of its title, and the arguments that follow them. */
const BUILTINS = new Map<string, readonly [Protocol.ToolKind, string, ...Array<string>]>([
  ["read", ["read", "Read", "path"]],
  ["ls", ["read", "List", "path"]],
  ["glob", ["search", "Find", "glob", "path"]],
  ["grep", ["search", "Search for", "pattern", "glob", "path"]],
  ["write", ["edit", "Write", "path"]],
  ["edit", ["edit", "Edit", "path"]],
  ["delete", ["delete", "Delete", "path"]],
  ["bash", ["execute", "", "command"]],
  ["input", ["execute", "Type into a background command:", "text"]],
  ["task", ["think", "Start a subagent:", "kind"]],
  ["list_mcp_resources", ["fetch", "List MCP resources", "server"]],
  ["read_mcp_resource", ["fetch", "Read", "uri"]],
  ["download_mcp_resource", ["edit", "Download", "uri", "path"]],
  ["ask_question", ["other", "Ask you", "title"]],
  ["create_plan", ["switch_mode", "Carry out the plan", "name"]],
  ["switch_mode", ["switch_mode", "Switch to the mode", "mode"]],
])

export const blockOf = (part: Content[number]): Protocol.ContentBlock =>
  part.type === "text"
    ? { type: "text", text: part.text }
    : { type: "image", mimeType: part.mediaType, data: Buffer.from(part.data).toString("base64") }

/** Editors render text as Markdown, which a file, a command or its output is not. */
export const verbatim = (text: string): Protocol.ToolCallContent => {
  const fence = "`".repeat((text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3))
  return { type: "content", content: { type: "text", text: `${fence}\n${text.replace(/\n$/, "")}\n${fence}` } }
}

const pathOf = (cwd: string, { name, args: { path } }: Call): string | undefined =>
  BUILTINS.has(name) && typeof path === "string" ? resolve(cwd, path) : undefined

export const summaryOf = (cwd: string, call: Call): Omit<Protocol.ToolCall, "toolCallId"> => {
  const { name, args } = call
  const [kind = "other", lead = name, ...keys] = BUILTINS.get(name) ?? []
  const title = [lead, ...keys.map((key) => args[key])]
    .filter((word) => typeof word === "string" && word !== "")
    .join(" ")
  const [path, { offset }] = [pathOf(cwd, call), args]
  const line = name === "read" && typeof offset === "number" && offset > 0 ? offset : null
  return { name, kind, title, rawInput: args, locations: path === undefined ? [] : [{ path, line }] }
}

/** Only LF ends a line. With `^`, a file's own text could pass for a header after a CR, and so go unseen. */
const HUNK = /(?<=\n)@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@[^\n]*\n/

/** One side of a hunk: the lines that are common or have this sign. */
const sideOf = (hunk: string, sign: "-" | "+"): string =>
  [...hunk.matchAll(/([^\n])([^\n]*\n)(\\[^\n]*\n)?/g)]
    .map(([, mark, line = "", noLineEnd]) =>
      mark !== " " && mark !== sign ? "" : noLineEnd ? line.slice(0, -1) : line,
    )
    .join("")

/** A workspace's unified diff, as a diff for each hunk. One that is cut short, or has no lines, stays text. */
export const changeOf = (cwd: string, call: Call, diff: string): Pick<Protocol.ToolCall, "content" | "locations"> => {
  const path = pathOf(cwd, call)
  const [header = "", ...pieces] = diff.split(HUNK)
  if (path === undefined || pieces.length === 0 || diff.includes("\n[")) return { content: [verbatim(diff)] }
  const isNew = header.startsWith("--- /dev/null")
  const hunks = pieces.filter((_, index) => index % 2 === 1)
  return {
    locations: [{ path, line: Math.max(Number(pieces[0]), 1) }],
    content: hunks.map((hunk) => ({
      type: "diff",
      path,
      oldText: isNew ? null : sideOf(hunk, "-"),
      newText: sideOf(hunk, "+"),
    })),
  }
}

const isEdits = Schema.is(Schema.Array(Schema.Struct({ oldText: Schema.String, newText: Schema.String })))

/** A history keeps no diff, but a call's arguments say what it changed. */
const changeIn = (cwd: string, call: Call): Array<Protocol.ToolCallContent> | undefined => {
  const [path, { name, args }] = [pathOf(cwd, call), call]
  const { edits, content } = args
  if (path === undefined) return undefined
  if (name === "edit" && isEdits(edits)) return edits.map((edit) => ({ type: "diff", path, ...edit }))
  return name === "write" && typeof content === "string" ? [{ type: "diff", path, newText: content }] : undefined
}

export type Result = Pick<ToolResult, "content" | "isError" | "diff">

export const endOf = (
  cwd: string,
  call: Call,
  { content, isError, diff }: Result,
): Omit<Protocol.ToolCallUpdate, "toolCallId"> => {
  const status = isError ? "failed" : "completed"
  if (diff) return { status, ...changeOf(cwd, call, diff) }
  const change = isError || diff === "" ? undefined : changeIn(cwd, call)
  return {
    status,
    content:
      change ??
      content.map((part) => (part.type === "text" ? verbatim(part.text) : { type: "content", content: blockOf(part) })),
  }
}
