/** The options of a turn. This module has types only; `Agent` runs the turn. */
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
