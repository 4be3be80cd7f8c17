/** Finds the word that was probably meant: a command, a flag or an option. */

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

/** The nearest of the words, if one is near. Letter case does not count. */
const nearest = (typed: string, words: ReadonlyArray<string>): string | undefined => {
  const word = typed.slice(0, 64).toLowerCase()
  const near = Math.max(1, Math.floor(word.length / 3))
  const scoreOf = (other: string): number => Math.min(distance(word, other), other.startsWith(word) ? near : Infinity)
  return words
    .map((other) => ({ other, score: scoreOf(other.toLowerCase()) }))
    .filter(({ score }) => score <= near)
    .toSorted((a, b) => a.score - b.score)[0]?.other
}

/** A sentence that names the nearest of the words, or nothing if none is near. */
export const suggestion = (typed: string, words: ReadonlyArray<string>, prefix: string = ""): string => {
  const best = nearest(typed, words)
  return best === undefined ? "" : ` Did you mean ${prefix}${best}?`
}

/** For an object that may hold more than `names`: what to say about a key that looks like a missing one of those. */
export const misspeltOption = (given: object, names: ReadonlyArray<string>, path: string): string | undefined => {
  const missing = names.filter((name) => !(name in given))
  const typed = Object.keys(given).find(
    (key) => key.length > 4 && !names.includes(key) && nearest(key, missing) !== undefined,
  )
  return typed && `${path}${typed.slice(0, 64)} is not an option.${suggestion(typed, missing, path)}`
}

/** Every name of an options type. As a record, it does not compile while one is missing. */
export type Names<Options> = Record<keyof Options, unknown>

/** What to say about the first key of `given` that `known` lacks, if there is one. `path` is a prefix such as `limits.`. */
export const unknownOption = (given: object, known: object, path: string = ""): string | undefined => {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(known, name))
  if (unknown === undefined) return undefined
  const names = Object.keys(known)
  const advice = suggestion(unknown, names, path) || ` The options are ${names.toSorted().join(", ")}.`
  return `${path}${unknown.slice(0, 64)} is not an option.${advice}`
}
