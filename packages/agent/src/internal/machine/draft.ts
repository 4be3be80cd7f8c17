/**
 * A transition's scratch space. The rules change a shallow copy of the state, so that they read as plain steps and a
 * thousand frames cost one copy, while the caller's state stays untouched.
 */
import * as HashMap from "effect/HashMap"
import type { Mutable } from "effect/Types"
import type { Notice } from "../../AgentEvent.ts"
import { toolWrittenAsText } from "./textCalls.ts"
import type { Command, Event, OpenRun, Outgoing, TurnState } from "./types.ts"

/** Effect makes a new one at each call, and an idle turn holds several. */
export const EMPTY: HashMap.HashMap<string, never> = HashMap.empty()
export const NONE: ReadonlyArray<never> = []

export interface Draft {
  readonly now: number
  readonly turn: Mutable<TurnState>
  /** Undefined while there is no stream to answer on. */
  run: Mutable<OpenRun> | undefined
  readonly events: Array<Event>
  readonly commands: Array<Command>
}

/** A draft while a stream is open. */
export interface RunDraft extends Draft {
  run: Mutable<OpenRun>
}

export const hasRun = (draft: Draft): draft is RunDraft => draft.run !== undefined

/** Sends an answer. The idle clock stands still until it has been written. */
export const answer = (draft: RunDraft, message: Outgoing): void => {
  draft.run.writing = "answer"
  draft.commands.push({ _tag: "Send", message })
}

export const notify = (draft: Draft, kind: Notice["kind"], text: string): void => {
  draft.events.push({ type: "notice", kind, text })
}

/** Moves the open text or reasoning into the transcript. */
export const recordOpenPart = (draft: Draft): void => {
  const { openPart, config } = draft.turn
  if (openPart === undefined) return
  draft.commands.push({ _tag: "Record", message: { role: "assistant", content: [openPart] } })
  draft.turn.openPart = undefined
  const name = openPart.type === "text" ? toolWrittenAsText(openPart.text, config) : undefined
  if (name !== undefined)
    notify(draft, "warning", `The model wrote a call to the tool ${name} as text. It was not run.`)
}

export const closeRun = (draft: Draft, sendsCancel: boolean): void => {
  draft.commands.push({ _tag: "Close", sendsCancel })
  draft.run = undefined
}
