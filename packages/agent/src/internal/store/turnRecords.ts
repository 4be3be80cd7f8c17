/** The one rule for what an entry does to a conversation's turn records. */
import type { TurnRecord } from "../../TurnRecord.ts"

/** The records that the entry adds or changes, each once. A new transcript takes the spans of the earlier records. */
export const changedTurns = (
  turns: ReadonlyMap<string, TurnRecord>,
  entry: { readonly clearsMessages?: boolean; readonly turns?: ReadonlyArray<TurnRecord> },
): ReadonlyMap<string, TurnRecord> => {
  const changed = new Map<string, TurnRecord>()
  if (entry.clearsMessages) for (const { span, ...rest } of turns.values()) if (span) changed.set(rest.id, rest)
  for (const record of entry.turns ?? []) changed.set(record.id, record)
  return changed
}
