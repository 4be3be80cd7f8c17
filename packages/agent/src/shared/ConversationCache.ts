/** The conversations that a store has decoded. The store checks one against its storage before each use. */
import { LRUCache } from "lru-cache"
import type { EntrySum } from "./EntrySum.ts"

/** What a conversation costs besides its content, so that many tiny ones are bounded too. */
const OVERHEAD = 1024

/** `A` adds what the store needs to tell whether the sum is still current. Effect's `Cache` has no limit in bytes. */
export class ConversationCache<A extends { readonly sum: EntrySum }> {
  readonly #values: LRUCache<string, A>

  constructor(maxBytes: number = 128 * 1024 * 1024) {
    const maxSize = maxBytes >= 1 ? Math.floor(Math.min(maxBytes, Number.MAX_SAFE_INTEGER)) : 1
    this.#values = new LRUCache({ maxSize, sizeCalculation: ({ sum }) => OVERHEAD + sum.bytes })
  }

  /** The caller may add to the sum that it gets. */
  get(name: string): A | undefined {
    const value = this.#values.get(name)
    return value && { ...value, sum: value.sum.fork() }
  }

  /**
   * Keeps the value as it is now, unless it cannot fit or has a suspended turn, which may wait for days. With no value,
   * it forgets the name.
   */
  set(name: string, value: A | undefined): void {
    const isKept = value !== undefined && !value.sum.unfinished.some(({ status }) => status === "suspended")
    this.#values.set(name, isKept ? { ...value, sum: value.sum.fork() } : undefined)
  }
}
