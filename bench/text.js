/** What the server says, and how every client proves that it heard it. */

const WORDS = "The| quick| brown| fox|,| na|ïve|ly| jumps| over| the| lazy| dog|'s| kennel|.\n".split("|")

/** The delta at this place in a reply. */
export const word = (index) => WORDS[index % WORDS.length]

/** ASCII text of this length. */
export const prose = (length) =>
  "The quick brown fox jumps over the lazy dog. ".repeat(length / 45 + 1).slice(0, length)

/** A checksum of deltas that depends on their order, and that costs too little to flatter a slow client. */
export class Tally {
  count = 0
  sum = 0
  /** The output tokens that the server counted. */
  tokens = 0

  add(text) {
    this.count++
    this.sum = (Math.imul(this.sum, 31) + text.length + text.charCodeAt(0) + text.charCodeAt(text.length - 1)) | 0
  }

  check(expected) {
    if (this.count === expected.count && this.sum === expected.sum && this.tokens === expected.tokens) return
    throw new Error(`A reply was wrong: expected ${JSON.stringify(expected)}, but got ${JSON.stringify(this)}.`)
  }
}

export const tallyOf = (count, textAt, tokens = 0) => {
  const tally = new Tally()
  tally.tokens = tokens
  for (let index = 0; index < count; index++) tally.add(textAt(index))
  return tally
}
