/**
 * A transition's scratch space. The rules change a shallow copy of the state, so that they read as plain steps and a
 * thousand frames cost one copy, while the caller's state stays untouched.
 */
import * as HashMap from "effect/HashMap"
import type { Mutable } from "effect/Types"
import type { Notice } from "../../AgentEvent.ts"
import type { Command, Event, Link, Outgoing, State, Turn } from "./types.ts"

/** Effect makes a new one at each call, and an idle turn holds four. */
export const EMPTY: HashMap.HashMap<string, never> = HashMap.empty()

export interface Draft {
  readonly now: number
  readonly turn: Mutable<Turn>
  readonly events: Array<Event>
  readonly commands: Array<Command>
}

/** A draft while a stream is open. */
export interface LinkedDraft extends Draft {
  readonly link: Mutable<Link>
}

/** Sends an answer. The idle clock stands still until it has been written. */
export const answer = (draft: LinkedDraft, message: Outgoing): void => {
  draft.link.writing = "answer"
  draft.commands.push({ _tag: "Send", message })
}

export const notify = (draft: Draft, kind: Notice["kind"], text: string): void => {
  draft.events.push({ type: "notice", kind, text })
}

/** Moves the open text or reasoning into the transcript. */
export const recordOpenPart = ({ turn, commands }: Draft): void => {
  if (turn.openPart === undefined) return
  commands.push({ _tag: "Record", message: { role: "assistant", content: [turn.openPart] } })
  turn.openPart = undefined
}

/** The state of a turn whose stream stays open. */
export const carryOn = ({ turn, link }: LinkedDraft): State => {
  if (link.drainUntil !== undefined) return { _tag: "Draining", turn, link }
  return { _tag: HashMap.isEmpty(turn.running) && link.queries.length === 0 ? "Streaming" : "Answering", turn, link }
}
