/** Finds the JSON in an answer. */
import { parseJson } from "../../shared/HostParts.ts"

/** JSON in the middle of a sentence is an example, not the answer, so it must begin a line or end a sentence. */
const between = (answer: string, open: string, close: string): string => {
  const [start, end] = [answer.indexOf(open), answer.lastIndexOf(close) + 1]
  // Within a bracket that is still open, it is a part of some JSON that is broken or cut short.
  const before = answer.slice(0, Math.max(start, 0))
  if (before.split(/[[{]/).length > before.split(/[\]}]/).length) return ""
  const beginsLine = answer.slice(answer.lastIndexOf("\n", start) + 1, start).trim() === ""
  return beginsLine || /^ *(\.|\r|\n|$)/.test(answer.slice(end)) ? answer.slice(start, end) : ""
}

/**
 * The last JSON that has its lines to itself, for an answer whose other words have brackets too. A block that does not
 * parse ends the search, since what follows may be a part of it.
 */
const lastBlock = (answer: string): string => {
  let [found, start] = ["", -1]
  for (const { 0: line, index } of answer.matchAll(/[^\r\n]+/g)) {
    if (start === -1 && /^[[{]/.test(line)) start = index
    const isEnd = start === index ? /[\]}]\s*$/.test(line) : /^[\]}]/.test(line)
    if (start === -1 || !isEnd) continue
    ;[found, start] = [answer.slice(start, index + line.length), -1]
    if (parseJson(found) === undefined) return ""
  }
  return start === -1 ? found : ""
}

/** The service's own prompt outranks ours, so the JSON may come in a fence or with words around it. The last fence wins. */
export const jsonIn = (answer: string): string => {
  const fenced = answer.split(/```(?:json)?/i).filter((_, index) => index % 2 === 1)
  const bracketed = [between(answer, "{", "}"), between(answer, "[", "]")].sort((a, b) => b.length - a.length)
  return (
    [answer, ...fenced.reverse(), ...bracketed].find((candidate) => parseJson(candidate) !== undefined)?.trim() ??
    (lastBlock(answer).trim() || answer)
  )
}
