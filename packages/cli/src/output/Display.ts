/** Shows a turn to a person: the answer on standard output, and all else on standard error. */
import { styleText } from "node:util"
import type { AgentEvent, Usage } from "@caretwire/agent/AgentEvent"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { clean, cleanLine } from "./clean.ts"
import { write } from "./print.ts"

const { stdout, stderr } = process
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
const CLEAR_LINE = "\r\u001B[K"
const PREVIEW_LENGTH = 100

const dim = (text: string): string =>
  stderr.isTTY && stderr.hasColors() ? styleText("dim", text, { validateStream: false }) : text

const preview = (text: string): string =>
  cleanLine(text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text)

const usageLine = (usage: Usage): string =>
  [
    usage.inputTokens !== undefined && `${usage.inputTokens} tokens in`,
    `${usage.outputTokens} out`,
    usage.cacheReadTokens && `${usage.cacheReadTokens} cached`,
    usage.contextTokens && `context ${usage.contextTokens}${usage.contextLimit ? ` of ${usage.contextLimit}` : ""}`,
  ]
    .filter(Boolean)
    .join(", ")

/** Without a terminal, only what needs attention gets a line. */
const lineFor = (event: AgentEvent): string | false => {
  if (event.type === "notice") return `${event.kind}: ${event.text}`
  if (event.type === "retry")
    return `attempt ${event.attempt}${event.remedy ? ` (${event.remedy})` : ""}, after: ${event.message}`
  if (!stderr.isTTY) return false
  if (event.type === "tool-call") return `→ ${event.name} ${preview(JSON.stringify(event.args))}`
  if (event.type !== "tool-result") return event.type === "finish" && usageLine(event.usage)
  const text = event.content.map((part) => (part.type === "text" ? part.text : `[${part.mediaType}]`)).join(" ")
  return `${event.isError ? "✗" : "←"} ${event.name} ${preview(text)}`
}

class Display {
  readonly #pieces: Array<{ readonly stream: NodeJS.WriteStream; text: string }> = []
  /** What the terminal's last line holds, if it is unfinished. */
  #open: "text" | "thinking" | "spinner" | undefined
  #isAnswerOpen = false
  #ticks = 0

  show(events: ReadonlyArray<AgentEvent>): Effect.Effect<void> {
    let text = ""
    for (const [index, event] of events.entries()) {
      if (event.type === "text" || event.type === "thinking") {
        // Deltas are cleaned together, because one escape sequence may span several.
        text += event.text
        if (events[index + 1]?.type === event.type) continue
        this.#delta(event.type, text)
        text = ""
      } else {
        const line = lineFor(event)
        if (line === false) continue
        this.#endLine()
        this.#add(stderr, `${dim(cleanLine(line))}\n`)
      }
    }
    return this.#flush()
  }

  #delta(type: "text" | "thinking", raw: string): void {
    if (type === "text" && !stdout.isTTY) {
      this.#isAnswerOpen = !raw.endsWith("\n")
      return this.#add(stdout, raw)
    }
    const text = clean(raw)
    if (text === "" || (type === "thinking" && !stderr.isTTY)) return
    if (this.#open !== type) this.#endLine()
    this.#add(type === "text" ? stdout : stderr, type === "text" ? text : dim(text))
    this.#open = text.endsWith("\n") ? undefined : type
  }

  #endLine(): void {
    if (this.#open !== undefined)
      this.#add(this.#open === "text" ? stdout : stderr, this.#open === "spinner" ? CLEAR_LINE : "\n")
    this.#open = undefined
  }

  #add(stream: NodeJS.WriteStream, text: string): void {
    const last = this.#pieces.at(-1)
    if (last?.stream === stream) last.text += text
    else this.#pieces.push({ stream, text })
  }

  #flush(): Effect.Effect<void> {
    return Effect.forEach(this.#pieces.splice(0), ({ stream, text }) => write(stream, text), { discard: true })
  }

  spin(): void {
    if (this.#open !== undefined && this.#open !== "spinner") return
    this.#open = "spinner"
    stderr.write(`\r${dim(SPINNER.charAt(this.#ticks++ % SPINNER.length))}`)
  }

  close(): Effect.Effect<void> {
    this.#endLine()
    if (this.#isAnswerOpen) this.#add(stdout, "\n")
    return this.#flush()
  }
}

/** Shows one turn's events, with a spinner while it waits, and tidies up when the scope closes. */
export const display: Effect.Effect<(events: ReadonlyArray<AgentEvent>) => Effect.Effect<void>, never, Scope.Scope> =
  Effect.gen(function* () {
    const screen = yield* Effect.acquireRelease(
      Effect.sync(() => new Display()),
      (opened) => opened.close(),
    )
    // A reader of the pipe may print to the same terminal, where a spinner would overwrite its text.
    if (stderr.isTTY && stdout.isTTY && process.env["TERM"] !== "dumb")
      yield* Effect.forkScoped(
        Effect.forever(
          Effect.delay(
            Effect.sync(() => screen.spin()),
            "100 millis",
          ),
        ),
      )
    return (events) => screen.show(events)
  })
