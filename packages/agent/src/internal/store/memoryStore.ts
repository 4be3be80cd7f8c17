import * as Effect from "effect/Effect"
import { type Entry, fromEntries } from "../../Conversation.ts"
import type { Lease, MemoryOptions, Service } from "../../ConversationStore.ts"
import { checkName, leaseLost, LeaseQueue } from "../../shared/StoreKit.ts"

interface Slot {
  readonly entries: Array<Entry>
  bytes: number
}

const OVERHEAD = 64

const sizeOf = ({ messages, blobs, wire }: Entry): number => {
  let bytes = OVERHEAD + (wire?.checkpoint?.length ?? 0)
  for (const [, data] of blobs) bytes += OVERHEAD + data.length
  for (const { content } of messages)
    for (const part of content) {
      const body = part.type === "image" ? part.data : part.type === "tool-call" ? JSON.stringify(part.args) : part.text
      bytes += OVERHEAD + body.length
    }
  return bytes
}

export const makeMemoryStore = ({ maxConversations = 1000, maxBytes = 256 * 1024 * 1024 }: MemoryOptions): Service => {
  /** The least recently used comes first. */
  const slots = new Map<string, Slot>()
  const queue = new LeaseQueue()
  let total = 0
  const drop = (name: string): boolean => {
    total -= slots.get(name)?.bytes ?? 0
    return slots.delete(name)
  }
  /** The queue still counts `name` as busy while its lease ends, so the conversation that was just used always stays. */
  const leave = (name: string): void => {
    const slot = slots.get(name)
    if (slot !== undefined && slots.delete(name)) slots.set(name, slot)
    for (const oldest of slots.keys()) {
      if (slots.size <= maxConversations && total <= maxBytes) break
      if (!queue.isBusy(oldest)) drop(oldest)
    }
  }
  const append = (name: string, entry: Entry): void => {
    if (entry.clearsMessages && entry.clearsBlobs && entry.wire !== undefined) drop(name)
    const slot = slots.get(name) ?? { entries: [], bytes: 0 }
    const bytes = sizeOf(entry)
    slots.set(name, slot)
    slot.entries.push(entry)
    slot.bytes += bytes
    total += bytes
  }
  const open = Effect.fnUntraced(function* (name: string) {
    let isHeld = true
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        isHeld = false
        leave(name)
      }),
    )
    return {
      conversation: fromEntries(slots.get(name)?.entries ?? []),
      append: (entry) => Effect.suspend(() => (isHeld ? Effect.succeed(append(name, entry)) : leaseLost(name))),
    } satisfies Lease
  })

  return {
    lease: (name, whenBusy) => queue.take(name, whenBusy, open(name)),
    read: (name) =>
      Effect.map(checkName(name), () => {
        const slot = slots.get(name)
        return slot && fromEntries(slot.entries)
      }),
    list: Effect.sync(() =>
      [...slots]
        .flatMap(([name, { entries }]) => entries.slice(-1).map(({ at }) => ({ name, updatedAt: at })))
        .sort((a, b) => b.updatedAt - a.updatedAt),
    ),
    remove: (name) =>
      Effect.scoped(
        queue.take(
          name,
          "fail",
          Effect.sync(() => drop(name)),
        ),
      ),
  }
}
