/** The line that the user types. Node's readline edits it; this decides when it is shown and who gets it. */
import {
  clearScreenDown,
  createInterface,
  emitKeypressEvents,
  type Interface,
  type Key,
  moveCursor,
} from "node:readline"
import { PassThrough, Writable } from "node:stream"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { interrupt } from "../interrupts.ts"
import { aside } from "../output/describe.ts"
import { isDumb, type Piece, type Screen } from "../output/Screen.ts"
import { Pastes } from "./Pastes.ts"

const { stdin } = process
const MESSAGE_PROMPT = "> "
const BRACKETED_PASTE = { on: "\u001B[?2004h", off: "\u001B[?2004l" }

export interface EditorOptions {
  /** Earlier messages, the oldest first. */
  readonly history?: ReadonlyArray<string>
  /** Gets each message that is typed while nothing waits for one. */
  readonly onTyped?: (line: string) => void
}

/** Where a person sees what they type, if there is a person. */
export const terminalOutput = (): NodeJS.WriteStream | undefined =>
  stdin.isTTY ? [process.stderr, process.stdout].find((stream) => stream.isTTY) : undefined

/** A read of the next line. A message has no `question`. */
interface Waiter {
  readonly question?: { readonly about: ReadonlyArray<Piece>; readonly prompt: string }
  readonly resume: (line: string | undefined) => void
}

export class Editor {
  readonly #screen: Screen
  readonly #output: NodeJS.WriteStream
  readonly #onTyped: EditorOptions["onTyped"]
  readonly #pastes = new Pastes()
  readonly #reader: Interface
  #waiter: Waiter | undefined
  /** What the line on the screen is for. */
  #shown: "message" | "answer" | undefined
  #pasted: string | undefined
  #remembered: number
  #isEnded = false

  constructor(screen: Screen, output: NodeJS.WriteStream, { history = [], onTyped }: EditorOptions) {
    ;[this.#screen, this.#output, this.#onTyped] = [screen, output, onTyped]
    this.#remembered = history.length
    // Given the terminal itself, readline would redraw its line over a turn's output whenever the window is resized.
    const canvas = new Writable({ write: (bytes, _, done) => (output.write(bytes), done()) })
    this.#reader = createInterface({
      input: new PassThrough(),
      output: Object.defineProperty(canvas, "columns", { get: () => output.columns }),
      terminal: true,
      history: history.map((message) => this.#pastes.fold(message)).toReversed(),
      historySize: Infinity,
    })
      .on("history", (lines) => {
        // An answer is no message, and the arrow keys should not offer it.
        if (this.#shown === "answer") lines.splice(0, lines.length - this.#remembered)
        this.#remembered = lines.length
      })
      .on("line", (line) => this.#onLine(this.#pastes.unfold(line)))
    emitKeypressEvents(stdin)
    stdin.on("keypress", this.#onKey).on("end", this.#end).on("error", this.#end)
    this.#takeTerminal(true)
  }

  /** The next message, or nothing once input has ended. */
  readonly read: Effect.Effect<string | undefined> = Effect.suspend(() => this.#wait(undefined))

  /** Shows what a question is about, and gives the answer. Only one may be open at a time. */
  ask(about: ReadonlyArray<Piece>, prompt: string): Effect.Effect<string | undefined> {
    return this.#wait({ about: about.map((line) => ({ ...line, stream: this.#output })), prompt })
  }

  close(): void {
    this.#leaveLine()
    stdin.off("keypress", this.#onKey).off("end", this.#end)
    this.#takeTerminal(false)
    this.#reader.close()
  }

  /** In raw mode Ctrl-C is a key, so the terminal does not signal child processes. */
  #takeTerminal(isTaken: boolean): void {
    stdin.setRawMode(isTaken)
    if (!isDumb()) this.#output.write(isTaken ? BRACKETED_PASTE.on : BRACKETED_PASTE.off)
    if (isTaken) stdin.resume()
    else stdin.pause()
  }

  #wait(question: Waiter["question"]): Effect.Effect<string | undefined> {
    return Effect.callback((resume) => {
      if (this.#isEnded) return resume(Effect.undefined)
      this.#waiter = { ...(question && { question }), resume: (line) => resume(Effect.succeed(line)) }
      if (question !== undefined && this.#shown === "message")
        this.#screen.lines([aside("A question is waiting. Send or clear your line to see it.")])
      this.#settle()
      return Effect.sync(() => {
        this.#waiter = undefined
        if (this.#shown === "answer") this.#leaveLine()
      })
    })
  }

  /** Shows the line only while it is wanted. A question never takes over a half-typed message, whose keys would answer it. */
  #settle(): void {
    const waiter = this.#waiter
    const isWanted =
      this.#reader.line !== "" || this.#pasted !== undefined || (waiter !== undefined && !waiter.question)
    if (this.#shown === "message" && !isWanted) {
      this.#erase()
      this.#hide()
    }
    if (this.#shown === undefined && waiter !== undefined) this.#show(waiter.question)
  }

  #show(question: Waiter["question"]): void {
    this.#shown = question === undefined ? "message" : "answer"
    this.#reader.setPrompt(question?.prompt ?? MESSAGE_PROMPT)
    this.#screen.lines(question?.about ?? [])
    this.#screen.cover({ holdsOutput: question !== undefined, erase: () => this.#erase(), draw: () => this.#draw() })
  }

  #hide(): void {
    this.#shown = undefined
    this.#screen.uncover()
  }

  #erase(): void {
    if (isDumb()) return void this.#output.write("\n")
    moveCursor(this.#output, -this.#reader.getCursorPos().cols, -this.#reader.getCursorPos().rows)
    clearScreenDown(this.#output)
  }

  /** Before it draws, readline goes up as many rows as its cursor last was below the prompt. */
  #draw(): void {
    if (this.#reader.line !== "") this.#output.write("\n".repeat(this.#reader.getCursorPos().rows))
    this.#reader.prompt(true)
  }

  #clearLine(): void {
    for (const name of ["e", "u"]) this.#reader.write(null, { ctrl: true, name })
  }

  #leaveLine(): void {
    if (this.#shown === undefined) return
    this.#clearLine()
    this.#output.write("\n")
    this.#hide()
  }

  #onLine(line: string): void {
    const waiter = this.#waiter
    const isAwaited = waiter !== undefined && (this.#shown === "answer" || waiter.question === undefined)
    if (isAwaited) this.#waiter = undefined
    this.#hide()
    if (isAwaited) waiter.resume(line)
    else this.#onTyped?.(line)
  }

  readonly #end = (): void => {
    const waiter = this.#waiter
    ;[this.#isEnded, this.#waiter] = [true, undefined]
    this.#leaveLine()
    waiter?.resume(undefined)
  }

  readonly #onKey = (text: string | undefined, key: Key): void => {
    if (key.name === "paste-start") this.#pasted = ""
    else if (this.#pasted === undefined) this.#press(text, key)
    else if (key.name !== "paste-end") this.#pasted += key.sequence
    else {
      const folded = this.#pastes.fold(this.#pasted)
      this.#pasted = undefined
      this.#edit(folded)
    }
  }

  #press(text: string | undefined, key: Key): void {
    const isEmpty = this.#reader.line === ""
    const control = key.ctrl ? key.name : undefined
    if (control === "c")
      return isEmpty || this.#waiter === undefined || this.#waiter.question ? interrupt() : this.#clearLine()
    if (control === "d" && isEmpty) return this.#end()
    if (control === "z") return this.#suspend()
    this.#edit(text ?? "", key)
  }

  #edit(text: string, key?: Key): void {
    if (this.#isEnded) return
    if (this.#shown === undefined) this.#show(undefined)
    this.#reader.write(text, key)
    this.#settle()
  }

  #suspend(): void {
    if (process.platform === "win32") return
    this.#takeTerminal(false)
    // As a terminal would, this stops the whole job, with any `npx` above us. We go on from here when it is resumed.
    process.kill(0, "SIGTSTP")
    this.#takeTerminal(true)
    if (this.#shown !== undefined) this.#draw()
  }
}

/** Takes the terminal's keys until the scope closes. */
export const editor = (
  screen: Screen,
  output: NodeJS.WriteStream,
  options: EditorOptions = {},
): Effect.Effect<Editor, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => new Editor(screen, output, options)),
    (opened) => Effect.sync(() => opened.close()),
  )
