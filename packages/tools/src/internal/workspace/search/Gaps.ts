/** What a search could not do. Each is told, so that "no matches" is never a guess. */
import type { PlatformError } from "effect/PlatformError"

const MAX_TOLD = 5

export class Gaps {
  private readonly told = new Set<string>()
  private untold = 0

  /** The members of a result, given whether its page is full. */
  ending(isFull: boolean): { readonly isTruncated: boolean; readonly gaps?: ReadonlyArray<string> } {
    if (this.told.size === 0) return { isTruncated: isFull }
    const more = this.untold > 0 ? [`${this.untold} more could not be searched.`] : []
    return { isTruncated: true, gaps: [...this.told, ...more] }
  }

  add(sentence: string): void {
    if (this.told.size < MAX_TOLD) this.told.add(sentence)
    else this.untold++
  }

  outOfTime(): void {
    this.told.add("The search ran out of time. Give it a smaller folder, a glob or a type.")
  }

  /** What has vanished since it was listed is no gap. But a name that is not UTF-8 is never found as it was listed. */
  unreadable(path: string, { reason }: PlatformError): void {
    if (reason._tag === "PermissionDenied") this.add(`${path} was passed over, because the system denied permission.`)
    else if (reason._tag !== "NotFound") this.add(`${path} was passed over, because it could not be read.`)
    else if (path.includes("\uFFFD")) this.add(`${path} was passed over, because its name is not UTF-8.`)
  }
}
