/** A map that makes a missing value, and forgets the longest unused one when it is full. */
export class RecentMap<Value> {
  readonly #values = new Map<string, Value>()
  readonly #capacity: number
  readonly #make: () => Value

  constructor(capacity: number, make: () => Value) {
    this.#capacity = capacity
    this.#make = make
  }

  get(key: string): Value {
    const value = this.#values.get(key) ?? this.#make()
    // Setting it again moves it to the end.
    this.#values.delete(key)
    this.#values.set(key, value)
    if (this.#values.size > this.#capacity) this.#values.delete(this.#values.keys().next().value ?? "")
    return value
  }
}
