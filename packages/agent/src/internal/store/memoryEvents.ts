/** Turns' events in memory. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type * as TurnEventStore from "../../TurnEventStore.ts"

interface Log {
  /** Without those that were pruned. */
  rows: Array<TurnEventStore.Row>
  state: TurnEventStore.Batch["state"]
  at: number
}

interface Logs {
  readonly byId: Map<string, Log>
  readonly open: Set<string>
}

const canRun = ({ byId, open }: Logs): boolean =>
  open.size > 0 && [...open].every((id) => byId.get(id)?.state === "runnable")

export interface MemoryEvents extends TurnEventStore.Service {
  /** Deletes a conversation's events, and says whether it had any. */
  readonly drop: (conversation: string) => boolean
}

export const makeMemoryEvents = (): MemoryEvents => {
  const conversations = new Map<string, Logs>()
  const rowsOf = ({ conversation, id }: TurnEventStore.Handle): ReadonlyArray<TurnEventStore.Row> =>
    conversations.get(conversation)?.byId.get(id)?.rows ?? []

  return {
    append: (turn, { after, events, state, at }) =>
      Effect.sync(() => {
        if ((rowsOf(turn).at(-1)?.sequence ?? 0) !== after) return false
        const logs: Logs = conversations.get(turn.conversation) ?? { byId: new Map(), open: new Set() }
        const rows = logs.byId.get(turn.id)?.rows ?? []
        events.forEach((json, index) => rows.push({ sequence: after + index + 1, json }))
        logs.byId.set(turn.id, { rows, state, at })
        if (state === "ended") logs.open.delete(turn.id)
        else logs.open.add(turn.id)
        conversations.set(turn.conversation, logs)
        return true
      }),
    read: (turn, after) =>
      Stream.suspend(() => {
        const rows = rowsOf(turn)
        return Stream.fromArray(rows.slice(Math.max(0, after + 1 - (rows[0]?.sequence ?? 1))))
      }),
    last: (turn) => Effect.sync(() => rowsOf(turn).at(-1)),
    open: (conversation) => Effect.sync(() => [...(conversations.get(conversation)?.open ?? [])]),
    conversations: Effect.sync(() => [...conversations].flatMap(([name, logs]) => (canRun(logs) ? [name] : []))),
    prune: (before) =>
      Effect.sync(() => {
        for (const { byId } of conversations.values())
          for (const log of byId.values()) if (log.state === "ended" && log.at < before) log.rows = log.rows.slice(-1)
      }),
    drop: (conversation) => conversations.delete(conversation),
  }
}
