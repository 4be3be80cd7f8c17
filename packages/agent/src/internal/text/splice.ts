/** A text as its difference from another: how much the two share at each end, and what lies between. */
export interface Splice {
  readonly head: number
  readonly tail: number
  readonly text: string
}

export const spliceOf = (old: string, text: string): Splice => {
  const most = Math.min(old.length, text.length)
  let [head, tail] = [0, 0]
  while (head < most && old.charCodeAt(head) === text.charCodeAt(head)) head++
  while (head + tail < most && old.charCodeAt(old.length - 1 - tail) === text.charCodeAt(text.length - 1 - tail)) tail++
  // A slice would keep the whole text alive.
  return { head, tail, text: structuredClone(text.slice(head, text.length - tail)) }
}

export const applySplice = (old: string, { head, tail, text }: Splice): string =>
  old.slice(0, head) + text + old.slice(old.length - tail)
