/** Events in words, as lines for the screen. */
import type { AgentEvent, Compacted, ToolCall, ToolResult, Usage } from "@caretwire/agent/AgentEvent"
import type { Plan, Todo } from "@caretwire/agent/Planning"
import { cleanLine, reveal } from "./clean.ts"
import type { Piece, Style } from "./Screen.ts"

const PREVIEW_LENGTH = 100
const SHOWN_DIFF_LINES = 80
const IN_BACKGROUND = /It runs in the background as command (\d+)/

/** The arguments that say what a built-in call is about. */
const SUBJECTS = new Map([
  ...["read", "ls", "write", "edit", "delete"].map((name): [string, Array<string>] => [name, ["path"]]),
  ["glob", ["glob", "path"]],
  ["grep", ["pattern", "glob", "path"]],
  ["bash", ["command"]],
  ["input", ["text"]],
  ["task", ["kind", "prompt"]],
  ["ask_question", ["title"]],
])

const DIFF_STYLES = new Map<string, Style>([
  ["+", "green"],
  ["-", "red"],
  ["@", "cyan"],
])

const TODO_MARKS: Record<Todo["status"], string> = { pending: " ", "in-progress": ">", completed: "x", cancelled: "-" }

export const aside = (text: string): Piece => ({ text: cleanLine(text), style: "dim" })

export const preview = (text: string): string =>
  text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`

export const diffLines = (diff: string, most: number = Infinity): Array<Piece> => {
  const lines = diff === "" ? [] : reveal(diff).replace(/\n$/, "").split("\n")
  const shown = lines.slice(0, most).map((line) => ({ text: `  ${line}`, style: DIFF_STYLES.get(line.charAt(0)) }))
  return lines.length > most ? [...shown, aside(`  … ${count(lines.length - most, "more line")}`)] : shown
}

export const usageText = ({ inputTokens, outputTokens, cacheReadTokens, contextTokens, contextLimit }: Usage): string =>
  [
    inputTokens === undefined ? `${outputTokens} tokens out` : `${inputTokens} tokens in, ${outputTokens} out`,
    cacheReadTokens && `${cacheReadTokens} cached`,
    contextTokens &&
      `context ${contextTokens}${contextLimit ? ` of ${contextLimit} (${Math.round((100 * contextTokens) / contextLimit)}%)` : ""}`,
  ]
    .filter(Boolean)
    .join(", ")

export const compactionLine = ({ summarisedMessages, keptMessages, requests }: Compacted): Piece =>
  aside(
    `compacted: ${count(summarisedMessages, "message")} summarised in ${count(requests, "request")}, ${keptMessages} kept`,
  )

/** In Markdown. */
export const planText = ({ name, overview, plan, todos }: Plan): string =>
  [name && `# ${name}`, overview, plan, todos.map(({ content }) => `- [ ] ${content}`).join("\n")]
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n\n")

export const todoLines = (todos: ReadonlyArray<Todo>): Array<Piece> => [
  aside(todos.length === 0 ? "todo: nothing" : "todo:"),
  ...todos.map(({ content, status }): Piece => ({
    text: `  [${TODO_MARKS[status]}] ${cleanLine(content)}`,
    style: status === "in-progress" ? "cyan" : "dim",
  })),
]

/** What needs attention, and so is shown with or without a terminal. */
export const alertLines = (event: AgentEvent): Array<Piece> => {
  switch (event.type) {
    case "notice":
      return [aside(`${event.kind}: ${event.text}`)]
    case "retry":
      return [aside(`attempt ${event.attempt}${event.remedy ? ` (${event.remedy})` : ""}, after: ${event.message}`)]
    case "mode":
      return [aside(`mode: ${event.mode}`)]
    case "model":
      return [aside(`model: ${event.name}`)]
    case "compaction":
      return [compactionLine(event)]
    case "steering":
      return [aside(`${event.status === "delivered" ? "delivered" : "kept for the next turn"}: ${preview(event.text)}`)]
    default:
      return []
  }
}

export const callLine = ({ name, args }: ToolCall): Piece => {
  const subjects = (SUBJECTS.get(name) ?? []).map((key) => args[key]).filter((value) => typeof value === "string")
  return aside(`→ ${name} ${preview(subjects.length > 0 ? subjects.join(" ") : JSON.stringify(args))}`)
}

/** Output or a diff that is on the screen already is not repeated. */
export const resultLines = ({ name, content, isError, diff = "" }: ToolResult, wasShown: boolean): Array<Piece> => {
  const text = content
    .map((part) => (part.type === "text" ? part.text : `[${part.mediaType}]`))
    .join(" ")
    .trimEnd()
  const lines = text.split("\n")
  const moved = name === "bash" && !isError ? IN_BACKGROUND.exec(lines.at(-1) ?? "")?.[1] : undefined
  const summary =
    moved !== undefined
      ? `goes on as job ${moved}`
      : wasShown && name === "bash"
        ? isError
          ? (lines.at(-1) ?? "")
          : "done"
        : SUBJECTS.has(name) && name !== "task" && !isError && lines.length > 1
          ? count(lines.length, "line")
          : text
  return [
    aside(`${isError ? "✗" : "←"} ${name} ${preview(summary)}`),
    ...diffLines(wasShown ? "" : diff, SHOWN_DIFF_LINES),
  ]
}
