/** Whether the model has made all the calls of its step. `Steps` needs that, to hand them to a host together. */
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import type { RunDraft } from "./draft.ts"
import type { Batch, BatchStatus, OpenRun } from "./types.ts"

export const NEW_BATCH: Batch = { count: undefined, toolCalls: 0, others: HashSet.empty(), uncounted: undefined }

const sizeOf = ({ toolCalls, others }: Batch): number => toolCalls + HashSet.size(others)

export const countToolCall = ({ run }: RunDraft): void => {
  run.batch = { ...run.batch, toolCalls: run.batch.toolCalls + 1 }
}

/** The service's count includes the calls to its own tools. */
export const countOtherCall = (draft: RunDraft, id: string): void => {
  const { batch } = draft.run
  draft.run.batch = { ...batch, others: HashSet.add(batch.others, id) }
  endIfServed(draft)
}

export const receiveCount = (draft: RunDraft, count: number): void => {
  const { batch } = draft.run
  // The service may hold a count back until its calls are answered. It then says nothing of the next batch.
  const isLate = sizeOf(batch) === 0 && HashMap.isEmpty(draft.run.announced) && batch.uncounted === count
  draft.run.batch = isLate ? NEW_BATCH : { ...batch, count }
  endIfServed(draft)
}

/** A step in which the service ran every call itself asks nothing of us. */
const endIfServed = (draft: RunDraft): void => {
  const { batch } = draft.run
  if (batch.count !== undefined && sizeOf(batch) >= batch.count) endBatch(draft)
}

/** Unless a call is open, whatever comes next belongs to another step. */
export const endBatch = ({ run, turn }: RunDraft): void => {
  const size = sizeOf(run.batch)
  if (size === 0 || !HashMap.isEmpty(turn.open)) return
  run.batch = run.batch.count === undefined ? { ...NEW_BATCH, uncounted: size } : NEW_BATCH
}

export const statusOf = ({ batch, announced }: OpenRun): BatchStatus => {
  if (batch.count !== undefined && batch.toolCalls >= batch.count) return "complete"
  if (HashMap.some(announced, ({ kind }) => kind === undefined || kind === "mcpToolCall")) return "awaiting"
  if (batch.count === undefined) return "unknown"
  return sizeOf(batch) >= batch.count ? "complete" : "awaiting"
}
