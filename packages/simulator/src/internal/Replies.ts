/** The replies of a scenario that are not used up, and which of them fits a Run. */
import type { RunLog } from "../RunLog.ts"
import type { Reply } from "../Scenario.ts"
import { mentions } from "./history.ts"
import { advertisedName } from "./tools.ts"

const needsOpening = ({ match }: Reply): boolean => match?.tools !== undefined || match?.history !== undefined

/** What the request alone tells, before the history and the tools are fetched. */
export interface Asked {
  readonly prompt: string
  /** Every name for the Run's model. */
  readonly models: ReadonlyArray<string>
  readonly isResume: boolean
}

const fitsRequest = ({ when = "", match = {} }: Reply, { prompt, models, isResume }: Asked): boolean =>
  prompt.includes(when) &&
  (match.model === undefined || models.includes(match.model)) &&
  (match.isResume ?? isResume) === isResume

const fitsOpening = ({ match: { tools = [], history = [] } = {} }: Reply, log: RunLog): boolean =>
  tools.every((name) => advertisedName(log, name) !== undefined) && history.every((text) => mentions(log.history, text))

export class Replies {
  readonly #entries: Array<{ readonly reply: Reply; left: number; isUsed: boolean }> = []

  add(reply: Reply): void {
    this.#entries.push({ reply, left: reply.times === "always" ? Infinity : (reply.times ?? 1), isUsed: false })
  }

  unused(): Array<Reply> {
    return this.#entries.filter(({ isUsed }) => !isUsed).map(({ reply }) => reply)
  }

  /** Whether the history and the tools must be fetched before a reply can be chosen. */
  needOpening(asked: Asked): boolean {
    const first = this.#entries.find(({ reply }) => fitsRequest(reply, asked))
    return first !== undefined && needsOpening(first.reply)
  }

  take(asked: Asked, log: RunLog): Reply | undefined {
    const index = this.#entries.findIndex(({ reply }) => fitsRequest(reply, asked) && fitsOpening(reply, log))
    const found = this.#entries[index]
    if (found === undefined) return undefined
    found.isUsed = true
    if (--found.left === 0) this.#entries.splice(index, 1)
    return found.reply
  }
}
