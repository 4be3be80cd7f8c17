/**
 * The options of a turn. This module has types only; `Agent` runs the turn.
 *
 * ```ts
 * import { Agent, type Turn } from "caretwire"
 *
 * const options: Turn.Options = {
 *   conversation: "trip",
 *   prompt: "What should I pack?",
 *   deadlines: { turn: "5 minutes" },
 *   limits: { callsPerTurn: 20 },
 * }
 * const turn = Agent.run(options)
 * ```
 */
export type {
  CompactionOptions,
  Deadlines,
  HistoryCeiling,
  Limits,
  Options,
  Powers,
  Query,
  Settings,
} from "./shared/TurnOptions.ts"
