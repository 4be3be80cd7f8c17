/** All that is kept of one command's output: plain, and bounded. */
import type { ShellOutput } from "@caretwire/agent/Workspace"
import { Excerpt, joined } from "./Excerpt.ts"
import { PlainText } from "./PlainText.ts"

export class Output {
  readonly #plain = { stdout: new PlainText(), stderr: new PlainText() }
  readonly #excerpt: Excerpt
  readonly #maxChars: number
  readonly #start: Array<ShellOutput> = []
  /** The sandbox's and our own remarks. */
  readonly #notes: Array<ShellOutput> = []

  constructor(maxChars: number) {
    this.#excerpt = new Excerpt(maxChars)
    this.#maxChars = maxChars
  }

  /** Takes what the command wrote, and gives the part that can be passed on at once. */
  add({ stream, text }: ShellOutput): ShellOutput {
    const piece = this.#excerpt.add({ stream, text: this.#plain[stream].add(text) })
    if (piece.text !== "") this.#start.push(piece)
    return piece
  }

  note(text: string): void {
    this.#notes.push({ stream: "stderr", text })
  }

  /** What follows the pieces that `add` gave, as it stands now. */
  rest(): Array<ShellOutput> {
    const held = (["stdout", "stderr"] as const).map((stream) => ({
      stream,
      text: this.#plain[stream].held.slice(-Math.ceil(this.#maxChars / 2)),
    }))
    return joined([...this.#excerpt.rest(), ...held, ...this.#notes])
  }

  get text(): string {
    return [...this.#start, ...this.rest()].map(({ text }) => text).join("")
  }
}
