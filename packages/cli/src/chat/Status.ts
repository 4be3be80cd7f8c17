/** The lines above a chat's prompt: the text that is still arriving, and the state of the chat. */
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import { cleanLine } from "../output/clean.ts"
import { isDumb, paint, spinnerNow } from "../output/Screen.ts"
import { shorten, usableColumns } from "../terminal/layout.ts"
import type { Terminal } from "../terminal/Terminal.ts"
import { MarkdownStream } from "./markdown.ts"

const { stdout } = process

export class Status {
  /** Only where the answer goes to a terminal that can show it as it grows. */
  readonly markdown: MarkdownStream | undefined
  readonly #terminal: Terminal | undefined
  conversation: string
  isBusy = false
  model: string | undefined
  #contextUse: string | undefined

  constructor(terminal: Terminal | undefined, conversation: string) {
    ;[this.#terminal, this.conversation] = [terminal, conversation]
    if (terminal === undefined || !stdout.isTTY || isDumb()) return
    this.markdown = new MarkdownStream(
      (style, text) => paint({ text, style, stream: stdout }),
      () => usableColumns(stdout),
    )
  }

  begin(conversation: string): void {
    ;[this.conversation, this.#contextUse] = [conversation, undefined]
  }

  note(event: AgentEvent): void {
    if (event.type !== "usage" && event.type !== "finish") return
    const { contextTokens, contextLimit } = event.usage
    if (contextTokens && contextLimit) this.#contextUse = `context ${Math.round((100 * contextTokens) / contextLimit)}%`
  }

  lines(columns: number): Array<string> {
    const stream = this.#terminal?.output
    const state = this.isBusy ? [`${spinnerNow()} Esc stops`] : ["/help", this.#contextUse, this.model]
    const lines = [state.filter(Boolean).join(" · ")]
    return [
      ...(this.markdown?.pending ?? []),
      "",
      ...lines.map((line) => paint({ text: shorten(cleanLine(line), columns), style: "dim", stream })),
    ]
  }
}
