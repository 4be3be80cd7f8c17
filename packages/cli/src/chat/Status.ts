/** The lines above a chat's prompt: the text that is still arriving, and the state of the chat. */
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type { Mode, Todo } from "@caretwire/agent/Planning"
import type { BackgroundCommand } from "@caretwire/agent/Workspace"
import { cleanLine } from "../output/clean.ts"
import { isDumb, paint, spinnerNow } from "../output/Screen.ts"
import { shorten, usableColumns } from "../terminal/layout.ts"
import type { Terminal } from "../terminal/Terminal.ts"
import { MarkdownStream } from "./markdown.ts"

const { stdout } = process
const NEXT_MODE: Record<Mode, Mode> = { agent: "plan", plan: "ask", ask: "agent" }

const todoLine = (todos: ReadonlyArray<Todo>): string | undefined => {
  const open = todos.filter(({ status }) => status === "pending" || status === "in-progress")
  const current = open.find(({ status }) => status === "in-progress") ?? open[0]
  return current && `todo (${todos.length - open.length} of ${todos.length} done): ${current.content}`
}

const jobsLine = (jobs: ReadonlyArray<BackgroundCommand>): string | undefined =>
  jobs.length === 0 ? undefined : `${jobs.length} running: ${jobs.map(({ command }) => command).join(" · ")}`

export class Status {
  /** Only where the answer goes to a terminal that can show it as it grows. */
  readonly markdown: MarkdownStream | undefined
  readonly #terminal: Terminal | undefined
  conversation: string
  mode: Mode
  isBusy = false
  jobs: ReadonlyArray<BackgroundCommand> = []
  #todos: ReadonlyArray<Todo> = []
  model: string | undefined
  #contextUse: string | undefined

  constructor(terminal: Terminal | undefined, conversation: string, mode: Mode) {
    ;[this.#terminal, this.conversation, this.mode] = [terminal, conversation, mode]
    if (terminal === undefined || !stdout.isTTY || isDumb()) return
    this.markdown = new MarkdownStream(
      (style, text) => paint({ text, style, stream: stdout }),
      () => usableColumns(stdout),
    )
  }

  begin(conversation: string): void {
    ;[this.conversation, this.#contextUse, this.#todos] = [conversation, undefined, []]
  }

  /** A running turn keeps its mode, so the status must too. */
  nextMode(): void {
    if (!this.isBusy) this.mode = NEXT_MODE[this.mode]
  }

  note(event: AgentEvent): void {
    if (event.type === "mode") this.mode = event.mode
    if (event.type === "todos") this.#todos = event.todos
    if (event.type !== "usage" && event.type !== "finish") return
    const { contextTokens, contextLimit } = event.usage
    if (contextTokens && contextLimit) this.#contextUse = `context ${Math.round((100 * contextTokens) / contextLimit)}%`
  }

  lines(columns: number): Array<string> {
    const stream = this.#terminal?.output
    const mode = `${this.mode} mode`
    const state = this.isBusy ? [`${spinnerNow()} ${mode}`, "Esc stops"] : [mode, "/help", this.#contextUse, this.model]
    const lines = [todoLine(this.#todos), jobsLine(this.jobs), state.filter(Boolean).join(" · ")].filter(
      (line) => line !== undefined,
    )
    return [
      ...(this.markdown?.pending ?? []),
      "",
      ...lines.map((line) => paint({ text: shorten(cleanLine(line), columns), style: "dim", stream })),
    ]
  }
}
