/** The start and the end of a command's output, in bounded memory. A failure is most often explained at the end. */
import type { ShellOutput } from "@caretwire/agent/Workspace"
import { boundary } from "../text.ts"

/** Joins neighbouring pieces of one stream. */
export const joined = (pieces: ReadonlyArray<ShellOutput>): Array<ShellOutput> => {
  const result: Array<{ stream: ShellOutput["stream"]; text: string }> = []
  for (const { stream, text } of pieces) {
    const last = result.at(-1)
    if (last?.stream === stream) last.text += text
    else if (text !== "") result.push({ stream, text })
  }
  return result
}

export class Excerpt {
  private readonly maxTail: number
  private headRoom: number
  private tail: Array<ShellOutput> = []
  private tailLength = 0
  private dropped = 0

  constructor(maxChars: number) {
    this.headRoom = Math.floor(maxChars / 2)
    this.maxTail = Math.ceil(maxChars / 2)
  }

  /** Takes a piece, and gives back the part of it that belongs to the start. */
  add({ stream, text }: ShellOutput): ShellOutput {
    const end = boundary(text, Math.min(this.headRoom, text.length))
    this.headRoom = end < text.length ? 0 : this.headRoom - end
    if (end < text.length) this.tail.push({ stream, text: text.slice(end) })
    this.tailLength += text.length - end
    if (this.tailLength > 2 * this.maxTail) this.trim()
    return { stream, text: text.slice(0, end) }
  }

  /** All that follows the start. */
  rest(): Array<ShellOutput> {
    this.trim()
    const gap = `\n[${this.dropped} characters of output are left out here]\n`
    return this.dropped === 0 ? this.tail : [{ stream: this.tail[0]?.stream ?? "stdout", text: gap }, ...this.tail]
  }

  private trim(): void {
    this.tail = this.tail.flatMap(({ stream, text }) => {
      const cut = boundary(text, Math.min(Math.max(this.tailLength - this.maxTail, 0), text.length))
      this.tailLength -= cut
      this.dropped += cut
      return cut === text.length ? [] : [{ stream, text: text.slice(cut) }]
    })
  }
}
