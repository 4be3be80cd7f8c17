/** The conversations behind `previous_response_id`. Responses of one chain share their earlier items. */
import type { Item } from "./schema.ts"

/** What one request and its response added to a conversation. */
export interface Exchange {
  readonly previous: Exchange | undefined
  readonly input: ReadonlyArray<Item>
  readonly output: ReadonlyArray<Item>
}

const itemsOf = (exchange: Exchange): Array<Item> => [...exchange.input, ...exchange.output]

export const history = (last: Exchange | undefined): Array<Item> => {
  const chain: Array<Exchange> = []
  for (let exchange = last; exchange !== undefined; exchange = exchange.previous) chain.push(exchange)
  return chain.reverse().flatMap(itemsOf)
}

/**
 * Forgets the oldest response first. An exchange counts for as long as a later one builds on it, which `lru-cache`, with
 * one fixed size for each entry, cannot express.
 */
export class ResponseMemory {
  readonly #byId = new Map<string, Exchange>()
  readonly #held = new Map<Exchange, { users: number; readonly bytes: number }>()
  readonly #maxCount: number
  readonly #maxBytes: number
  #bytes = 0

  constructor(maxCount: number, maxBytes: number) {
    this.#maxCount = maxCount
    this.#maxBytes = maxBytes
  }

  get(id: string): Exchange | undefined {
    return this.#byId.get(id)
  }

  set(id: string, exchange: Exchange): void {
    this.#byId.set(id, exchange)
    this.#hold(exchange)
    for (const [oldId, old] of this.#byId) {
      if (this.#byId.size <= this.#maxCount && this.#bytes <= this.#maxBytes) break
      this.#byId.delete(oldId)
      this.#release(old)
    }
  }

  #hold(last: Exchange): void {
    for (let exchange: Exchange | undefined = last; exchange !== undefined; exchange = exchange.previous) {
      const held = this.#held.get(exchange)
      if (held !== undefined) return void held.users++
      const bytes = Buffer.byteLength(JSON.stringify(itemsOf(exchange)))
      this.#held.set(exchange, { users: 1, bytes })
      this.#bytes += bytes
    }
  }

  #release(last: Exchange): void {
    for (let exchange: Exchange | undefined = last; exchange !== undefined; exchange = exchange.previous) {
      const held = this.#held.get(exchange)
      if (held === undefined || --held.users > 0) return
      this.#held.delete(exchange)
      this.#bytes -= held.bytes
    }
  }
}
