/**
 * A transition's scratch space. The rules change a shallow copy of the state, so that they read as plain steps and a
 * thousand frames cost one copy, while the caller's state stays untouched.
 */
import * as HashMap from "effect/HashMap"
import type { Mutable } from "effect/Types"
import type { Notice } from "../../AgentEvent.ts"
import type { Command, Config, Event, OpenRun, Outgoing, TurnState } from "./types.ts"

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

/** Models sometimes imitate a call in their text, with these markers. It is never run, but the caller should hear of it. */
const MARKER =
  /\[TOOL_CALLS?\]|\[tool[ _]call:|<\|?(?:[\w-]{1,20}:)?(?:tool_call|tool_use|function_call|invoke|function=)|<[|｜]tool.call.begin[|｜]>|\bto=functions\./gi

/** How far after its marker a call's name may stand. */
const REACH = 200

const BUILT_IN = /^(?:read|ls|grep|glob|edit|write|delete|shell|bash)$/i

/** The name of an offered tool that `text` spells out a call to. */
const toolWrittenAsText = (text: string, { tools, workspaceAllows }: Config): string | undefined => {
  if (tools.size === 0 && workspaceAllows === undefined) return undefined
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    const start = index + marker.length
    for (const word of text.slice(start, start + REACH).match(/[\w.-]+/g) ?? []) {
      const tool = tools.get(word.replace(/^functions\./, ""))
      if (tool !== undefined) return tool.name
      if (workspaceAllows !== undefined && BUILT_IN.test(word)) return word
    }
  }
  return undefined
}
