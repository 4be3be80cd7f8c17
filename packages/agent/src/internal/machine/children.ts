/** What a subagent does to its parent: its events are passed on, its calls and tokens count, and its waits stop the clocks. */
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import { callLimit } from "../errors/own.ts"
import { holdClock } from "./calls.ts"
import type { Draft } from "./draft.ts"
import type { ChildReport } from "./types.ts"
import { addUsage, checkBudget, reportGrowth } from "./usage.ts"

export const hearChild = (draft: Draft, { id, agentId, events, calls, usage, asking }: ChildReport): void => {
  const { turn } = draft
  const { callsPerTurn } = turn.config.limits
  turn.spent = addUsage(turn.spent, usage)
  turn.callCount += calls
  if (turn.callCount > callsPerTurn) turn.verdict ??= callLimit(callsPerTurn)
  checkBudget(draft)
  reportGrowth(draft)
  // A child that is being stopped still costs tokens, but nothing of a call may follow its result.
  const open = Option.getOrUndefined(HashMap.get(turn.open, id))
  if (open === undefined) return
  for (const event of events) draft.events.push({ type: "subagent", id, agentId, event })
  if (asking !== 0) holdClock(draft, open, asking)
}
