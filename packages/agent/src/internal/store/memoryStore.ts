import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { type Entry, fromEntries } from "../../Conversation.ts"
import type { MemoryOptions, Service } from "../../ConversationStore.ts"
import { busy, checkName } from "../../StoreKit.ts"

interface Slot {
  entries: Array<Entry>
  bytes: number
  /** The holder of the lease and all who wait for it. */
  users: number
  readonly lock: Semaphore.Semaphore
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
  let total = 0
  const drop = (name: string, slot: Slot): void => {
    slots.delete(name)
    total -= slot.bytes
  }
  const enter = (name: string): Slot => {
    const slot = slots.get(name) ?? { entries: [], bytes: 0, users: 0, lock: Semaphore.makeUnsafe(1) }
    slots.set(name, slot)
    slot.users++
    return slot
  }
  const leave = (name: string, slot: Slot): void => {
    slot.users--
    slots.delete(name)
    if (slot.users > 0 || slot.entries.length > 0) slots.set(name, slot)
    for (const [oldest, candidate] of slots) {
      if (slots.size <= maxConversations && total <= maxBytes) break
      if (candidate.users === 0) drop(oldest, candidate)
    }
  }
  const append = (slot: Slot, entry: Entry): void => {
    total -= slot.bytes
    if (entry.clearsMessages && entry.clearsBlobs && entry.wire !== undefined) [slot.entries, slot.bytes] = [[], 0]
    slot.entries.push(entry)
    total += slot.bytes += sizeOf(entry)
  }

  return {
    lease: Effect.fnUntraced(function* (name, whenBusy) {
      yield* checkName(name)
      const slot = yield* Effect.acquireRelease(
        Effect.sync(() => enter(name)),
        (entered) => Effect.sync(() => leave(name, entered)),
      )
      if (whenBusy === "fail" && slot.users > 1) return yield* busy(name)
      yield* Effect.acquireRelease(slot.lock.take(1), () => slot.lock.release(1), { interruptible: true })
      return { conversation: fromEntries(slot.entries), append: (entry) => Effect.sync(() => append(slot, entry)) }
    }),
    read: (name) =>
      Effect.map(checkName(name), () => {
        const entries = slots.get(name)?.entries ?? []
        return entries.length === 0 ? undefined : fromEntries(entries)
      }),
    list: Effect.sync(() =>
      [...slots]
        .flatMap(([name, { entries }]) => entries.slice(-1).map(({ at }) => ({ name, updatedAt: at })))
        .sort((a, b) => b.updatedAt - a.updatedAt),
    ),
    remove: (name) =>
      Effect.flatMap(checkName(name), () => {
        const slot = slots.get(name)
        if (slot !== undefined && slot.users > 0) return Effect.fail(busy(name))
        if (slot !== undefined) drop(name, slot)
        return Effect.succeed(slot !== undefined)
      }),
  }
}
