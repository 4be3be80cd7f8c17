/** Structured output. The wire has none, so the model is asked for JSON and the host checks it against its schema. */
import type * as Steps from "@caretwire/agent/Steps"
import * as Stream from "effect/Stream"
import { parseJson, text } from "./parts.ts"

export interface JsonFormat {
  readonly schema?: unknown
  readonly description?: string | undefined
}

export const instruction = ({ schema, description }: JsonFormat): string =>
  [
    "Give your final answer as one JSON value, with no code fence and no other text.",
    description,
    schema === undefined ? undefined : `It must match this JSON Schema:\n${JSON.stringify(schema)}`,
  ]
    .filter(Boolean)
    .join("\n")

/** JSON in the middle of a sentence is an example, not the answer, so it must begin a line or end a sentence. */
const between = (answer: string, open: string, close: string): string => {
  const [start, end] = [answer.indexOf(open), answer.lastIndexOf(close) + 1]
  const beginsLine = answer.slice(answer.lastIndexOf("\n", start) + 1, start).trim() === ""
  return beginsLine || /^ *(\.|\r|\n|$)/.test(answer.slice(end)) ? answer.slice(start, end) : ""
}

/** The service's own prompt outranks ours, so the JSON may come in a fence or with words around it. The last fence wins. */
const unwrap = (answer: string): string => {
  const fenced = answer.split(/```(?:json)?/i).filter((_, index) => index % 2 === 1)
  const bracketed = [between(answer, "{", "}"), between(answer, "[", "]")].sort((a, b) => b.length - a.length)
  return (
    [answer, ...fenced.reverse(), ...bracketed].find((candidate) => parseJson(candidate) !== undefined)?.trim() ??
    answer
  )
}

/** Holds the text back until the step ends, and leaves only the JSON of a final answer. */
export const extract = <E, R>(events: Stream.Stream<Steps.Event, E, R>): Stream.Stream<Steps.Event, E, R> =>
  Stream.mapAccum(
    events,
    () => "",
    (held, event): readonly [string, ReadonlyArray<Steps.Event>] => {
      if (event.type === "text") return [held + event.text, []]
      if (held === "" || (event.type !== "finish" && event.type !== "tool-call")) return [held, [event]]
      return ["", [text(event.type === "finish" ? unwrap(held) : held), event]]
    },
  )
