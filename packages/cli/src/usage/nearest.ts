/** Finds the word that was probably meant. */

/** How many letters must be added, dropped, changed or swapped to turn one word into the other. */
const distance = (a: string, b: string): number => {
  const rows: Array<Array<number>> = []
  const at = (i: number, j: number): number => (i < 0 || j < 0 ? Math.max(i, j) + 1 : (rows[i]?.[j] ?? Infinity))
  for (let i = 0; i < a.length; i++) {
    const row: Array<number> = (rows[i] = [])
    for (let j = 0; j < b.length; j++) {
      const swapped = i > 0 && j > 0 && a[i] === b[j - 1] && a[i - 1] === b[j] ? at(i - 2, j - 2) + 1 : Infinity
      row[j] = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i] !== b[j]), swapped)
    }
  }
  return at(a.length - 1, b.length - 1)
}

/** A sentence that names the nearest of the words, or nothing if none is near. */
export const suggestion = (typed: string, words: ReadonlyArray<string>, prefix: string = ""): string => {
  const word = typed.slice(0, 64).toLowerCase()
  const near = Math.max(1, Math.floor(word.length / 3))
  const [best] = words
    .map((other) => ({ other, score: Math.min(distance(word, other), other.startsWith(word) ? near : Infinity) }))
    .filter(({ score }) => score <= near)
    .toSorted((a, b) => a.score - b.score)
  return best === undefined ? "" : ` Did you mean ${prefix}${best.other}?`
}
