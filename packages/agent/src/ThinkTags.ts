/**
 * An optional filter for models that mark their reasoning with tags inside ordinary deltas. It changes the events only,
 * and not the history that is stored or sent.
 */
import * as Stream from "effect/Stream"
import type { Text, Thinking } from "./AgentEvent.ts"

type Delta = Text | Thinking

const OPENING = ["<think>", "<thinking>", "<reasoning>", "<thought>"]
const CLOSING = [...OPENING.map((tag) => tag.replace("<", "</")), "<|final|>", "<｜final｜>"]
const MARKERS = [...OPENING, ...CLOSING]
const MARKER = new RegExp(`(${MARKERS.map((marker) => marker.replaceAll("|", "\\|")).join("|")})`)

/** Events that can come in the middle of a text. */
const ASIDES = ["usage", "notice", "model", "steering", "tool-progress", "todos"]

interface State {
  /** What the last marker said that we are in. It holds until the kind of delta changes. */
  readonly marked: Delta["type"] | undefined
  /** The kind of the last delta, and its end if that may be the start of a marker. */
  readonly held: Delta
}

const isDelta = (event: { readonly type: string }): event is Delta => event.type === "text" || event.type === "thinking"

const flush = ({ marked, held }: State): Array<Delta> =>
  held.text === "" ? [] : [{ type: marked ?? held.type, text: held.text }]

const feed = (state: State, delta: Delta): readonly [State, Array<Delta>] => {
  const continues = delta.type === state.held.type
  const deltas = continues ? [] : flush(state)
  let marked = continues ? state.marked : undefined
  const text = (continues ? state.held.text : "") + delta.text
  const tail = text.slice(Math.max(0, text.lastIndexOf("<")))
  const held = MARKERS.some((marker) => marker !== tail && marker.startsWith(tail)) ? tail : ""
  for (const piece of text.slice(0, text.length - held.length).split(MARKER)) {
    if (MARKERS.includes(piece)) marked = OPENING.includes(piece) ? "thinking" : "text"
    else if (piece !== "") deltas.push({ type: marked ?? delta.type, text: piece })
  }
  return [{ marked, held: { type: delta.type, text: held } }, deltas]
}

/**
 * Turns what is inside `<think>` and its like into `thinking`, and what follows the closing tag or a `<|final|>` marker
 * into `text`, wherever the deltas cut them. Other events, `finish` included, pass unchanged.
 *
 * ```ts
 * import { Agent, ThinkTags } from "caretwire"
 *
 * const events = ThinkTags.split(Agent.stream({ prompt: "Why is the sky blue?" }))
 * ```
 */
export const split = <A extends { readonly type: string }, E, R>(
  events: Stream.Stream<A, E, R>,
): Stream.Stream<A | Text | Thinking, E, R> =>
  Stream.mapAccum(
    events,
    (): State => ({ marked: undefined, held: { type: "text", text: "" } }),
    (state, event): readonly [State, ReadonlyArray<A | Delta>] => {
      if (isDelta(event)) return feed(state, event)
      if (ASIDES.includes(event.type)) return [state, [event]]
      return [{ marked: undefined, held: { type: "text", text: "" } }, [...flush(state), event]]
    },
    { onHalt: flush },
  )
