/** The bottom of the terminal: it takes the keys, shows what is typed, and decides who gets it. */
import { createInterface, emitKeypressEvents, type Key } from "node:readline"
import { PassThrough } from "node:stream"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { interrupt } from "../interrupts.ts"
import { clean } from "../output/clean.ts"
import { isDumb, paint, type Piece, type Screen } from "../output/Screen.ts"
import type { Ask } from "./consent.ts"
import { Draft } from "./Draft.ts"
import { CONTINUATION, drawing, erasure, type Frame, layout, usableColumns } from "./layout.ts"
import type { Terminal } from "./Terminal.ts"

const MESSAGE_PROMPT = "> "
const BRACKETED_PASTE = { on: "\u001B[?2004h", off: "\u001B[?2004l" }
const CLEAR_SCREEN = "\u001B[H\u001B[2J"
/** From the terminals that tell it from Enter. */
const SHIFT_ENTER = "\u001B[13;2u"
/** Esc is a key of its own, and no sequence's start, if nothing follows it so soon. */
const ESCAPE_MS = 100
/** A pause this long ends an answer whose question went while it was typed. */
const STRAY_PAUSE_MS = 1000

/** What Tab does: `text` replaces the `length` characters before the cursor, and `choices` are shown. */
export interface Completion {
  readonly length: number
  readonly text: string
  readonly choices: ReadonlyArray<string>
}

export interface EditorOptions {
  /** Earlier messages, the oldest first. */
  readonly history?: ReadonlyArray<string>
  /** Gets each message that is typed while nothing waits for one. */
  readonly onTyped?: (line: string) => void
  /** The styled lines above the message. */
  readonly status?: (columns: number) => ReadonlyArray<string>
  /** Gets the text before the cursor. Later keys wait for it, so it must be quick. */
  readonly complete?: (before: string) => Promise<Completion | undefined>
  /** Default: what Ctrl-C does. */
  readonly onEscape?: () => void
  readonly onShiftTab?: () => void
}

/** A read of the next line. A message has no `question`. */
interface Waiter {
  readonly question?: { readonly about: ReadonlyArray<Piece>; readonly prompt: string }
  readonly resume: (line: string | undefined) => void
}

export class Editor {
  readonly #screen: Screen
  readonly #terminal: Terminal
  readonly #options: EditorOptions
  readonly #draft: Draft
  #waiter: Waiter | undefined
  /** The prompt of the question on the screen. */
  #asked: string | undefined
  #choices: ReadonlyArray<string> = []
  #pasted: string | undefined
  /** The keys that came after a Tab whose completion is still being looked for. */
  #afterTab: Array<[string | undefined, Key]> | undefined
  #frame: Frame | undefined
  #strayUntil = 0
  #isDrawDue = false
  #isEnded = false
  #isClosed = false

  constructor(screen: Screen, terminal: Terminal, options: EditorOptions) {
    ;[this.#screen, this.#terminal, this.#options] = [screen, terminal, options]
    this.#draft = new Draft(options.history ?? [])
    emitKeypressEvents(terminal.input, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS }))
    terminal.input.on("keypress", this.#onKey).on("end", this.#end).on("error", this.#end)
    terminal.output.on("resize", this.redraw)
    this.#takeTerminal(true)
    screen.cover({ holdsOutput: () => this.#asked !== undefined, erase: () => this.#erase(), draw: this.redraw })
  }

  /** The next message, or nothing once input has ended. */
  readonly read: Effect.Effect<string | undefined> = Effect.suspend(() => this.#wait(undefined))

  /** Shows what a question is about, and gives the answer. Only one may be open at a time. */
  ask(about: ReadonlyArray<Piece>, prompt: string): Effect.Effect<string | undefined> {
    return this.#wait({ about: about.map((line) => ({ ...line, stream: this.#terminal.output })), prompt })
  }

  readonly paste = (text: string): void => {
    this.#draft.paste(text)
    this.redraw()
  }

  /** Many changes at once cost one drawing. */
  readonly redraw = (): void => {
    if (!this.#isDrawDue) setImmediate(() => this.#draw())
    this.#isDrawDue = true
  }

  close(): void {
    this.#isClosed = true
    this.#erase()
    this.#screen.uncover()
    this.#takeTerminal(false)
    this.#terminal.input.off("keypress", this.#onKey).off("end", this.#end).off("error", this.#end)
    this.#terminal.output.off("resize", this.redraw)
  }

  /** In raw mode Ctrl-C is a key, so the terminal does not signal child processes. */
  #takeTerminal(isTaken: boolean): void {
    const { input, output } = this.#terminal
    input.setRawMode(isTaken)
    if (!isDumb()) output.write(isTaken ? BRACKETED_PASTE.on : BRACKETED_PASTE.off)
    if (isTaken) input.resume()
    else input.pause()
  }

  #wait(question: Waiter["question"]): Effect.Effect<string | undefined> {
    return Effect.callback((resume) => {
      if (this.#isEnded) return resume(Effect.undefined)
      this.#waiter = { ...(question && { question }), resume: (line) => resume(Effect.succeed(line)) }
      this.#settle()
      return Effect.sync(() => {
        this.#waiter = undefined
        if (this.#asked === undefined) return
        if (this.#draft.text !== "") this.#strayUntil = performance.now() + STRAY_PAUSE_MS
        this.#finishLine()
      })
    })
  }

  /** A question never takes over a half-typed message, whose keys would answer it. */
  #settle(): void {
    const question = this.#waiter?.question
    if (
      question &&
      this.#asked === undefined &&
      this.#draft.text === "" &&
      this.#pasted === undefined &&
      !this.#afterTab
    ) {
      this.#screen.lines(question.about)
      this.#asked = question.prompt
    }
    this.redraw()
  }

  #draw(): void {
    this.#isDrawDue = false
    if (this.#isClosed) return
    // The reader of a pipe may print the answer to this terminal, and a redrawing would wipe that out.
    if (this.#waiter === undefined && this.#draft.text === "" && (isDumb() || !process.stdout.isTTY))
      return this.#erase()
    if (isDumb()) return this.#drawByAdding()
    const { output } = this.#terminal
    const columns = usableColumns(output)
    const dim = (text: string): string => paint({ text, style: "dim", stream: output })
    const above = (): Array<string> => [
      ...this.#screen.unfinished,
      ...(this.#options.status?.(columns) ?? []),
      ...(this.#waiter?.question ? [dim("A question is waiting. Send or clear your line to see it.")] : []),
    ]
    const view = {
      above: this.#asked === undefined ? above() : [],
      prompt: this.#asked ?? MESSAGE_PROMPT,
      text: this.#draft.text,
      cursor: this.#draft.cursor,
      below: this.#choices.length > 0 ? [dim(this.#choices.join("  "))] : [],
    }
    const frame = layout(view, columns, Math.max((output.rows || 24) - 2, 1))
    if (this.#frame && drawing(this.#frame) === drawing(frame)) return
    output.write((this.#frame ? erasure(this.#frame, columns + 1) : "") + drawing(frame))
    this.#frame = frame
  }

  /** A dumb terminal cannot take anything back. */
  #drawByAdding(): void {
    const line = (this.#asked ?? MESSAGE_PROMPT) + this.#draft.text
    if (!line.startsWith(this.#frame?.rows[0] ?? "")) this.#erase()
    this.#terminal.output.write(line.slice(this.#frame?.rows[0]?.length))
    this.#frame = { rows: [line], row: 0, column: 0 }
  }

  #erase(): void {
    const { output } = this.#terminal
    if (this.#frame) output.write(isDumb() ? "\n" : erasure(this.#frame, usableColumns(output) + 1))
    this.#frame = undefined
  }

  /** Leaves the line on the screen for good, and gives its text. An answer stays out of the history. */
  #finishLine(): string {
    const { output } = this.#terminal
    const text = this.#draft.text.replaceAll("\n", `\n${CONTINUATION}`)
    const message = `\n${paint({ text: MESSAGE_PROMPT + text, style: "bold", stream: output })}\n`
    if (isDumb()) this.#drawByAdding()
    this.#erase()
    if (!isDumb()) output.write(this.#asked !== undefined ? `${this.#asked}${text}\n` : text === "" ? "" : message)
    const line = this.#draft.take(this.#asked === undefined)
    this.#asked = undefined
    this.#screen.release()
    return line
  }

  #send(): void {
    const waiter = this.#waiter
    const isAwaited = waiter !== undefined && (this.#asked !== undefined || waiter.question === undefined)
    const line = this.#finishLine()
    if (!isAwaited) return this.#options.onTyped?.(line)
    this.#waiter = undefined
    waiter.resume(line)
  }

  readonly #end = (): void => {
    const waiter = this.#waiter
    if (this.#asked !== undefined) this.#finishLine()
    ;[this.#isEnded, this.#waiter] = [true, undefined]
    waiter?.resume(undefined)
  }

  readonly #onKey = (text: string | undefined, key: Key): void => {
    if (this.#afterTab) return void this.#afterTab.push([text, key])
    this.#choices = []
    if (key.name === "paste-start") this.#pasted = ""
    else if (this.#pasted === undefined) this.#press(text, key)
    else if (key.name !== "paste-end") this.#pasted += key.sequence
    else {
      this.#draft.paste(this.#pasted)
      this.#pasted = undefined
    }
    this.#settle()
  }

  #press(text: string | undefined, key: Key): void {
    const draft = this.#draft
    const control = key.ctrl ? key.name : undefined
    const isEnter = key.name === "return" || key.name === "enter"
    const isAtPrompt = this.#waiter !== undefined && !this.#waiter.question
    if (control === "c" && isAtPrompt && draft.text !== "") return void draft.take(false)
    if (control === "c" || key.name === "escape") {
      if (this.#asked !== undefined) draft.take(false)
      return control === "c" ? interrupt() : (this.#options.onEscape ?? interrupt)()
    }
    if (control === "d" && draft.text === "") return this.#end()
    if (control === "z") return this.#suspend()
    if (control === "l" && !isDumb()) return this.#clearScreen()
    if (this.#isEnded) return
    if (performance.now() < this.#strayUntil)
      return void (this.#strayUntil = isEnter ? 0 : performance.now() + STRAY_PAUSE_MS)
    if ((isEnter && key.meta) || key.sequence === SHIFT_ENTER) return draft.replace(0, "\n")
    if (isEnter) return draft.text[draft.cursor - 1] === "\\" ? draft.replace(1, "\n") : this.#send()
    if (key.name === "tab") return key.shift ? this.#options.onShiftTab?.() : void this.#complete()
    // Readline would put an unknown control character into the text.
    draft.press(clean(text ?? ""), key)
  }

  async #complete(): Promise<void> {
    const later: Array<[string | undefined, Key]> = (this.#afterTab = [])
    const completion = await this.#options.complete?.(this.#draft.text.slice(0, this.#draft.cursor))
    this.#afterTab = undefined
    if (this.#isClosed) return
    if (completion !== undefined) this.#draft.replace(completion.length, completion.text)
    this.#choices = completion?.choices ?? []
    for (const [text, key] of later) this.#onKey(text, key)
    this.#settle()
  }

  #clearScreen(): void {
    this.#frame = undefined
    this.#terminal.output.write(CLEAR_SCREEN)
  }

  #suspend(): void {
    if (process.platform === "win32") return
    this.#erase()
    this.#takeTerminal(false)
    // As a terminal would, this stops the whole job, with any `npx` above us. We go on from here when it is resumed.
    process.kill(0, "SIGTSTP")
    this.#takeTerminal(true)
  }
}

/** Takes the terminal's keys until the scope closes. */
export const editor = (
  screen: Screen,
  terminal: Terminal,
  options: EditorOptions = {},
): Effect.Effect<Editor, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => new Editor(screen, terminal, options)),
    (opened) => Effect.sync(() => opened.close()),
  )

/** Takes the keys only while a question is open. */
export const askingAt =
  (screen: Screen, terminal: Terminal): Ask =>
  (about, prompt) =>
    Effect.scoped(Effect.flatMap(editor(screen, terminal), (keys) => keys.ask(about, prompt)))
