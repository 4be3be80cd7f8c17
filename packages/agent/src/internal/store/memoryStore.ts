import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { AgentError } from "../../AgentError.ts"
import type { Conversation, Entry } from "../../Conversation.ts"
import { EntrySum } from "../../shared/EntrySum.ts"
import {
  checkName,
  checkTurnIds,
  leaseLost,
  LeaseQueue,
  listTurns,
  takeOver,
  unheld,
  unstorable,
} from "../../shared/StoreKit.ts"
import type * as TurnEventStore from "../../TurnEventStore.ts"
import type { TurnRecord, Unfinished } from "../../TurnRecord.ts"
import { ownError } from "../errors/own.ts"
import { digest } from "../text/digest.ts"
import { makeMemoryEvents } from "./memoryEvents.ts"

interface Limits {
  readonly maxConversations?: number | undefined
  readonly maxBytes?: number | undefined
}

interface MemoryLease {
  readonly conversation: Conversation
  readonly append: (entry: Entry) => Effect.Effect<void, AgentError>
  readonly lost: Effect.Effect<void>
  readonly isHeld: Effect.Effect<boolean>
}

/** A `ConversationStore.Service`. That module imports this one, so the shape is spelled out. */
interface MemoryStore {
  readonly lease: (name: string, whenBusy: "wait" | "fail") => Effect.Effect<MemoryLease, AgentError, Scope.Scope>
  readonly read: (name: string) => Effect.Effect<Conversation | undefined, AgentError>
  readonly turn: (name: string, id: string) => Effect.Effect<TurnRecord | undefined, AgentError>
  readonly unfinished: (statuses: ReadonlyArray<Unfinished>) => Effect.Effect<ReturnType<typeof listTurns>>
  readonly list: Effect.Effect<ReadonlyArray<{ readonly name: string; readonly updatedAt: number }>>
  readonly remove: (name: string) => Effect.Effect<boolean, AgentError>
  readonly events: TurnEventStore.Service
}

/** 48 bits of a name's digest, which take far less room than the name. */
const markOf = (name: string): number => Number.parseInt(digest(name).slice(0, 12), 16)

const wasForgotten = (name: string): AgentError =>
  ownError(
    { _tag: "StoreUnavailable" },
    `The store in memory was full, and has dropped the conversation ${JSON.stringify(name)}. Remove it to begin again, raise maxConversations or maxBytes, or use a store on disk.`,
    { code: "data_loss", isRetryable: false },
  )

export const makeMemoryStore = ({ maxConversations = 1000, maxBytes = 256 * 1024 * 1024 }: Limits): MemoryStore => {
  /** The least recently used comes first. `Cache` and `lru-cache` would also drop one that is leased. */
  const sums = new Map<string, EntrySum>()
  /** What had to go. A later turn of one of these must not pass for its first. */
  const forgotten = new Set<number>()
  const isForgotten = (name: string): boolean => forgotten.size > 0 && !sums.has(name) && forgotten.has(markOf(name))
  const queue = new LeaseQueue()
  const { drop: dropEvents, ...events } = makeMemoryEvents()
  let total = 0
  const drop = (name: string): boolean => {
    total -= sums.get(name)?.bytes ?? 0
    const hadEvents = dropEvents(name)
    return sums.delete(name) || hadEvents
  }
  /** The queue still counts `name` as busy while its lease ends, so the conversation that was just used always stays. */
  const leave = (name: string): void => {
    const sum = sums.get(name)
    if (sum !== undefined && sums.delete(name)) sums.set(name, sum)
    for (const oldest of sums.keys()) {
      if (sums.size <= maxConversations && total <= maxBytes) break
      if (!queue.isBusy(oldest) && drop(oldest)) forgotten.add(markOf(oldest))
    }
  }
  const append = (name: string, entry: Entry): void => {
    const sum = sums.get(name) ?? new EntrySum()
    const before = sum.bytes
    sums.set(name, sum.add(entry))
    total += sum.bytes - before
  }
  const open = Effect.fnUntraced(function* (name: string) {
    if (isForgotten(name)) return yield* wasForgotten(name)
    let isHeld = true
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        isHeld = false
        leave(name)
      }),
    )
    const save = (entry: Entry): Effect.Effect<void, AgentError> =>
      Effect.flatMap(checkTurnIds(entry), () =>
        isHeld ? Effect.try({ try: () => append(name, entry), catch: unstorable }) : leaseLost(name),
      )
    return {
      conversation: yield* takeOver(() => sums.get(name) ?? new EntrySum(), save),
      append: save,
      lost: Effect.never,
      isHeld: Effect.sync(() => isHeld),
    } satisfies MemoryLease
  })
  const asSeen = (name: string, sum: EntrySum): EntrySum => (queue.isBusy(name) ? sum : unheld(sum))
  const find = (name: string): Effect.Effect<EntrySum | undefined, AgentError> =>
    Effect.flatMap(checkName(name), () => {
      const sum = sums.get(name)
      return isForgotten(name) ? Effect.fail(wasForgotten(name)) : Effect.succeed(sum && asSeen(name, sum))
    })

  return {
    lease: (name, whenBusy) => queue.take(name, whenBusy, open(name)),
    read: (name) => Effect.map(find(name), (sum) => sum?.conversation()),
    turn: (name, id) => Effect.map(find(name), (sum) => sum?.turn(id)),
    unfinished: (statuses) =>
      Effect.sync(() => [...sums].flatMap(([name, sum]) => listTurns(name, asSeen(name, sum).unfinished, statuses))),
    list: Effect.sync(() =>
      [...sums].map(([name, { updatedAt }]) => ({ name, updatedAt })).sort((a, b) => b.updatedAt - a.updatedAt),
    ),
    remove: (name) =>
      Effect.scoped(
        queue.take(
          name,
          "fail",
          Effect.sync(() => [drop(name), forgotten.delete(markOf(name))].includes(true)),
        ),
      ),
    events,
  }
}
