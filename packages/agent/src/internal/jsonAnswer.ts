/** Finds the JSON in an answer. */
import { parseJson } from "../shared/HostParts.ts"

/** JSON in the middle of a sentence is an example, not the answer, so it must begin a line or end a sentence. */
const between = (answer: string, open: string, close: string): string => {
  const [start, end] = [answer.indexOf(open), answer.lastIndexOf(close) + 1]
  const beginsLine = answer.slice(answer.lastIndexOf("\n", start) + 1, start).trim() === ""
  return beginsLine || /^ *(\.|\r|\n|$)/.test(answer.slice(end)) ? answer.slice(start, end) : ""
}

/** The service's own prompt outranks ours, so the JSON may come in a fence or with words around it. The last fence wins. */
export const jsonIn = (answer: string): string => {
  const fenced = answer.split(/```(?:json)?/i).filter((_, index) => index % 2 === 1)
  const bracketed = [between(answer, "{", "}"), between(answer, "[", "]")].sort((a, b) => b.length - a.length)
  return (
    [answer, ...fenced.reverse(), ...bracketed].find((candidate) => parseJson(candidate) !== undefined)?.trim() ??
    answer
  )
}
