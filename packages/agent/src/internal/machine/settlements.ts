/** The results that caretwire gives in a call's place, and the bound on the size of any result. */
import type { Content } from "../../Message.ts"
import type { Outcome } from "../builtins/Call.ts"
import { INTERRUPTED, NEVER_STARTED } from "../history/repair.ts"
import { shorten } from "../text/shorten.ts"
import type { Settlement } from "./callTypes.ts"

const stopped = (outcome: NonNullable<Settlement["outcome"]>, text: string, builtin: Outcome): Settlement => ({
  content: [{ type: "text", text }],
  isError: true,
  outcome,
  builtin,
})

const notRun = (outcome: NonNullable<Settlement["outcome"]>, why: string, isByPerson = false): Settlement => {
  const reason = `The call was not run. ${why}`
  return stopped(outcome, reason, { _tag: "Declined", reason, ...(isByPerson && { isByPerson }) })
}

export const declined = (reason: string, isByPerson?: boolean): Settlement => notRun("declined", reason, isByPerson)

export const overLimit = (limit: number): Settlement => ({
  ...notRun("over-limit", `The turn has reached its limit of ${limit} calls.`),
  neverStarted: true,
})

export const neverStarted: Settlement = {
  ...stopped("interrupted", NEVER_STARTED, { _tag: "Declined", reason: NEVER_STARTED }),
  neverStarted: true,
}

/** For an announced edit whose write never came. */
export const editNotMade: Settlement = {
  content: [{ type: "text", text: "The edit was not made." }],
  isError: true,
  neverStarted: true,
}

/** For a call whose process died before its result was stored. */
export const lost: Settlement = { content: [{ type: "text", text: INTERRUPTED }], isError: true }

export const interrupted: Settlement = {
  ...stopped("interrupted", INTERRUPTED, { _tag: "Interrupted" }),
  isInterrupted: true,
}

export const timedOut = (afterMs: number): Settlement => ({
  ...stopped(
    "timed-out",
    `The call timed out after ${afterMs} ms and was stopped. It may or may not have taken effect.`,
    {
      _tag: "TimedOut",
      afterMs,
    },
  ),
  isInterrupted: true,
})

/** The same content, or a copy whose text takes at most `bytes` in a request. Images do not count. */
export const bounded = (content: Content, bytes: number): Content => {
  if (bytes === Infinity) return content
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("")
  const short = shorten(text, bytes)
  return short === text ? content : [{ type: "text", text: short }, ...content.filter(({ type }) => type === "image")]
}
