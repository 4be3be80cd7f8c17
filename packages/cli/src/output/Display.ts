/** Shows a turn to a person: the answer on standard output, and all else on standard error. */
import type { AgentEvent, Subagent } from "@caretwire/agent/AgentEvent"
import type { Mode, Plan } from "@caretwire/agent/Planning"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { clean, cleanLine } from "./clean.ts"
import { alertLines, aside, callLine, planText, resultLines, todoLines } from "./describe.ts"
import { write } from "./print.ts"
import { isDumb, type Piece, type Screen } from "./Screen.ts"
import { Tally } from "./Tally.ts"

const { stdout, stderr } = process
const KIND_LENGTH = 20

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
  event.type === "plan" ||
  event.type === "todos" ||
  event.type === "mode" ||
  (event.type === "notice" && event.kind === "refusal") ||
  (event.type === "steering" && event.status === "delivered")

/** These calls are shown as the events that they bring. */
const SILENT_CALLS = new Set(["create_plan", "switch_mode"])

/** Whose an event is: a subagent's, whose lines all begin with its name, or with both empty, the turn's own. */
interface Author {
  readonly agentId: string
  readonly margin: string
}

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
  /** What a subagent that a running call starts is called. */
  readonly #kinds = new Map<string, string>()
  readonly #children = new Map<string, Author>()
  #mode: Mode | undefined
  #shownPlan: string | undefined
  /** The last two characters that a pipe was given. */
  #tail = ""
  #isStepOver = false
  #hasThought = false
  readonly #tally = new Tally()

  constructor(screen: Screen, options: DisplayOptions) {
    this.#screen = screen
    this.#options = options
  }

  readonly markShown = (callId: string, agentId: string = ""): void => void this.#shown.add(agentId + callId)

  hasShown(plan: Plan): boolean {
    return this.#shownPlan === planText(plan)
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
      // The mode is reported again when the model is prompted to carry out its plan.
      if (event.type === "mode" && event.mode === this.#mode) continue
      if (event.type === "mode") this.#mode = event.mode
      if (event.type === "plan") yield* this.#plan(planText(event))
      this.#tally.add(event)
      this.#report(event, { agentId: "", margin: "" })
    }
  })

  #plan(text: string): Effect.Effect<void> {
    if (this.#options.hidesText) return Effect.void
    if (stdout.isTTY) this.#shownPlan = text
    return Effect.andThen(
      this.#say(text),
      Effect.suspend(() => this.#endStep()),
    )
  }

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

  /** A subagent's words are left out: its answer comes as its call's result. */
  #report(event: AgentEvent, author: Author): void {
    if (event.type === "subagent") return this.#report(event.event, this.#child(event, author))
    const { agentId, margin } = author
    const print = (lines: ReadonlyArray<Piece>): void =>
      this.#screen.lines(lines.map((line) => ({ ...line, text: margin + line.text })))
    if (event.type === "retry" && event.dropsThinking && this.#hasThought && agentId === "") {
      this.#hasThought = false
      print([aside("(The thinking above was cut off, and is discarded.)")])
    }
    print(alertLines(event))
    if (event.type === "todos" && (stderr.isTTY || this.#options.logsCalls)) print(todoLines(event.todos))
    if (event.type !== "tool-call" && event.type !== "tool-result" && event.type !== "tool-progress") return
    const key = agentId + event.id
    if (event.type === "tool-call")
      this.#kinds.set(key, event.name === "task" ? String(event.args["kind"]) : event.name)
    if (event.type === "tool-result") this.#kinds.delete(key)
    if ((!stderr.isTTY && !this.#options.logsCalls) || SILENT_CALLS.has(event.name)) return
    if (event.type === "tool-call") return print([callLine(event)])
    if (event.type === "tool-result") return print(resultLines(event, this.#shown.delete(key)))
    if (event.kind === "preliminary") return print([aside(`  │ ${event.text}`)])
    this.#shown.add(key)
    // A progress bar returns to the start of its line, and would otherwise run into itself.
    const text = clean(event.text.replace(/\r(?=[^\n])/g, "\n"))
    this.#screen.append(`call ${key}`, { text, style: "dim" }, `${margin}  │ `)
  }

  /** Children may run side by side, so each has a number. */
  #child({ id, agentId }: Subagent, parent: Author): Author {
    const kind = cleanLine(this.#kinds.get(parent.agentId + id) ?? "subagent").slice(0, KIND_LENGTH)
    const indent = /^ */.exec(parent.margin)?.[0] ?? ""
    const child = this.#children.get(agentId) ?? { agentId, margin: `${indent}  [${kind} ${this.#children.size + 1}] ` }
    this.#children.set(agentId, child)
    return child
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
