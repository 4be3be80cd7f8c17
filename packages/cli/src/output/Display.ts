/** Shows a turn to a person: the answer on standard output, and all else on standard error. */
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { clean } from "./clean.ts"
import { alertLines, aside, callLine, resultLines } from "./describe.ts"
import { write } from "./print.ts"
import { isDumb, type Screen } from "./Screen.ts"
import { Tally } from "./Tally.ts"

const { stdout, stderr } = process

/** Lays out the model's text. Each method gives the lines that have become final. */
export interface Prose {
  readonly write: (text: string) => ReadonlyArray<string>
  readonly end: () => ReadonlyArray<string>
}

export interface DisplayOptions {
  /** Whether calls are shown even without a terminal. */
  readonly logsCalls: boolean
  /** If true, the model's text is not the answer, and is shown as thinking is. */
  readonly hidesText?: boolean
  /** Default: the text is shown as it is. */
  readonly prose?: Prose | undefined
}

/** After one of these, the model's next text is a new thought. */
const endsStep = (event: AgentEvent): boolean =>
  event.type === "tool-call" ||
  event.type === "tool-result" ||
  (event.type === "notice" && event.kind === "refusal") ||
  (event.type === "steering" && event.status === "delivered")

/** Makes one event of each run of text or of thinking. */
const joinDeltas = (events: ReadonlyArray<AgentEvent>): Array<AgentEvent> => {
  const joined: Array<AgentEvent> = []
  let text = ""
  events.forEach((event, index) => {
    if (event.type !== "text" && event.type !== "thinking") return void joined.push(event)
    text += event.text
    if (events[index + 1]?.type === event.type) return
    joined.push({ type: event.type, text })
    text = ""
  })
  return joined
}

export class Display {
  readonly #screen: Screen
  readonly #options: DisplayOptions
  /** The calls whose output or diff is on the screen. */
  readonly #shown = new Set<string>()
  /** The last two characters that a pipe was given. */
  #tail = ""
  #isStepOver = false
  #hasThought = false
  readonly #tally = new Tally()

  constructor(screen: Screen, options: DisplayOptions) {
    this.#screen = screen
    this.#options = options
  }

  markShown(callId: string): void {
    this.#shown.add(callId)
  }

  readonly show = Effect.fnUntraced({ self: this }, function* (this: Display, events: ReadonlyArray<AgentEvent>) {
    // Deltas are cleaned together, because one escape sequence may span several.
    for (const event of joinDeltas(events)) {
      if (event.type === "text" || event.type === "thinking") {
        if (event.type === "thinking" || this.#options.hidesText) this.#think(event.text)
        else yield* this.#say(event.text)
        continue
      }
      if (endsStep(event)) yield* this.#endStep()
      this.#report(event)
    }
  })

  #think(text: string): void {
    if (!stderr.isTTY) return
    this.#hasThought = true
    this.#print(this.#options.prose?.end())
    this.#screen.append("thinking", { text: clean(text), style: "dim" })
  }

  #say(text: string): Effect.Effect<void> {
    if (text === "") return Effect.void
    const needsGap = this.#isStepOver && this.#tail !== "" && this.#tail !== "\n\n" && !text.startsWith("\n")
    this.#isStepOver = this.#hasThought = false
    if (!stdout.isTTY) return this.#pipe(needsGap ? `\n${text}` : text)
    const { prose } = this.#options
    if (prose === undefined) this.#screen.append("text", { text: clean(text), stream: stdout })
    else {
      this.#screen.endLine()
      this.#print(prose.write(text))
    }
    return Effect.void
  }

  #print(lines: ReadonlyArray<string> = []): void {
    if (lines.length > 0) this.#screen.lines([{ text: lines.join("\n"), stream: stdout }])
  }

  #pipe(text: string): Effect.Effect<void> {
    this.#tail = (this.#tail + text.slice(-2)).slice(-2)
    return write(stdout, text)
  }

  #endStep(): Effect.Effect<void> {
    this.#isStepOver = true
    this.#hasThought = false
    this.#print(this.#options.prose?.end())
    this.#screen.endLine()
    return this.#tail === "" || this.#tail.endsWith("\n") ? Effect.void : this.#pipe("\n")
  }

  #report(event: AgentEvent): void {
    const screen = this.#screen
    this.#tally.add(event)
    if (event.type === "retry" && event.dropsThinking && this.#hasThought) {
      this.#hasThought = false
      screen.lines([aside("(The thinking above was cut off, and is discarded.)")])
    }
    screen.lines(alertLines(event))
    if (!stderr.isTTY && !this.#options.logsCalls) return
    if (event.type === "tool-call") screen.lines([callLine(event)])
    if (event.type === "tool-result") screen.lines(resultLines(event, this.#shown.delete(event.id)))
    if (event.type !== "tool-progress") return
    if (event.kind === "preliminary") return screen.lines([aside(`  │ ${event.text}`)])
    this.markShown(event.id)
    // A progress bar returns to the start of its line, and would otherwise run into itself.
    screen.append(`call ${event.id}`, { text: clean(event.text.replace(/\r(?=[^\n])/g, "\n")), style: "dim" }, "  │ ")
  }

  close(): Effect.Effect<void> {
    return Effect.map(this.#endStep(), () => this.#screen.lines(this.#tally.lines()))
  }
}

/** Turns a spinner until the scope closes. A reader of the pipe may print to the same terminal, so a pipe means none. */
export const spinner = (screen: Screen): Effect.Effect<void, never, Scope.Scope> =>
  stderr.isTTY && stdout.isTTY && !isDumb()
    ? Effect.sync(() => screen.spin()).pipe(
        Effect.delay("100 millis"),
        Effect.forever,
        Effect.ensuring(Effect.sync(() => screen.endLine())),
        Effect.forkScoped,
        Effect.asVoid,
      )
    : Effect.void

/** A display for one turn, which tidies up when the scope closes. */
export const display = (screen: Screen, options: DisplayOptions): Effect.Effect<Display, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => new Display(screen, options)),
    (opened) => opened.close(),
  ).pipe(Effect.tap(() => spinner(screen)))
