/** The conversations that a store has decoded. The store checks one against its storage before each use. */
import type { EntrySum } from "./EntrySum.ts"

const DEFAULT_BYTES = 128 * 1024 * 1024
/** What a conversation costs besides its content, so that many tiny ones are bounded too. */
const OVERHEAD = 1024

/** `A` adds what the store needs to tell whether the sum is still current. */
export class ConversationCache<A extends { readonly sum: EntrySum }> {
  /** The least recently used comes first. */
  readonly #slots = new Map<string, { readonly value: A; readonly bytes: number }>()
  readonly #maxBytes: number
  #bytes = 0

  constructor(maxBytes: number = DEFAULT_BYTES) {
    this.#maxBytes = maxBytes
  }

  /** The caller may add to the sum that it gets. */
  get(name: string): A | undefined {
    const value = this.#slots.get(name)?.value
    return value && { ...value, sum: value.sum.fork() }
  }

  /** Keeps the value as it is now, and forgets the least recently used to make room. One that cannot fit is not kept. */
  set(name: string, value: A | undefined): void {
    this.delete(name)
    const bytes = OVERHEAD + (value?.sum.bytes ?? 0)
    if (value === undefined || !(bytes <= this.#maxBytes)) return
    this.#slots.set(name, { value: { ...value, sum: value.sum.fork() }, bytes })
    this.#bytes += bytes
    for (const oldest of this.#slots.keys()) {
      if (this.#bytes <= this.#maxBytes) break
      this.delete(oldest)
    }
  }

  delete(name: string): void {
    this.#bytes -= this.#slots.get(name)?.bytes ?? 0
    this.#slots.delete(name)
  }
}
