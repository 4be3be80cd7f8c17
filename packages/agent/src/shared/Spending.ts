import * as Context from "effect/Context"
import type { Usage } from "../AgentEvent.ts"

/** Hears each turn's usage as the turn ends, also when its reader has left. A subagent's is in its parent's. */
export const Spending: Context.Reference<((usage: Usage) => void) | undefined> = Context.Reference<
  ((usage: Usage) => void) | undefined
>("caretwire/agent/Spending", { defaultValue: () => undefined })
