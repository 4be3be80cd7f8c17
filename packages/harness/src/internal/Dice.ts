/** Seeded choices. */
export class Dice {
  #state: number

  constructor(seed: number) {
    this.#state = (Math.imul(seed, 0x2c1b3c6d) ^ Math.floor(seed / 2 ** 32)) | 0
  }

  /** A whole number from 0 to `bound - 1`, from a counter through MurmurHash3's finaliser. */
  below(bound: number): number {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0)
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return Math.floor((((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32) * bound)
  }

  chance(percent: number): boolean {
    return this.below(100) < percent
  }

  pick<const A>(choices: readonly [A, ...Array<A>]): A {
    return choices[this.below(choices.length)] ?? choices[0]
  }

  times<A>(count: number, make: () => A): Array<A> {
    return Array.from({ length: count }, make)
  }
}
