/** One call from any host as a step: the settings that hosts share, and the output in the blocks that they expect. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Notice, ToolCall } from "@caretwire/agent/AgentEvent"
import type { Effort } from "@caretwire/agent/Catalog"
import * as Steps from "@caretwire/agent/Steps"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as JsonAnswer from "./jsonAnswer.ts"

export interface HostCall {
  readonly request: Steps.Request
  /** Only these tools are offered. That is all of a tool choice that the wire can carry. */
  readonly onlyTools?: ReadonlyArray<string> | undefined
  readonly json?: JsonAnswer.JsonFormat | undefined
  /** The host's names of the settings that were given and cannot be sent. */
  readonly ignored: ReadonlyArray<string>
}

export type Block = "text" | "reasoning"

/** The end of a step, with what the user should know that is not model output. */
export interface End extends Steps.Finish {
  readonly notices: Array<{ kind: Notice["kind"]; text: string }>
}

/** Blocks are named and shaped as `effect/ai` and the AI SDK have them. */
export type Part =
  | { readonly type: `${Block}-start`; readonly id: string }
  | { readonly type: `${Block}-delta`; readonly id: string; readonly delta: string }
  | { readonly type: `${Block}-end`; readonly id: string }
  | ToolCall
  | End

export const joinSystem = (texts: ReadonlyArray<string | undefined>): string | undefined =>
  texts.filter(Boolean).join("\n\n") || undefined

/** The names among these that have a value. */
export const given = <A extends object>(settings: A, names: ReadonlyArray<keyof A & string>): Array<string> =>
  names.filter((name) => settings[name] !== undefined && settings[name] !== null)

/** The service has nothing between `none` and `low`. */
export const effortOf = (level: Effort | "minimal" | undefined): Effort | undefined =>
  level === "minimal" ? "low" : level

const warning = (setting: string): End["notices"][number] => ({
  kind: "warning",
  text: `The service has no "${setting}" setting, so it was ignored.`,
})

const inBlocks = (ignored: HostCall["ignored"]): ((event: Steps.Event) => Array<Part>) => {
  const notices = ignored.map(warning)
  let open: { readonly block: Block; readonly id: string } | undefined
  let count = 0
  return (event) => {
    if (event.type === "notice") notices.push({ kind: event.kind, text: event.text })
    if (event.type === "notice" || event.type === "retry") return []
    const parts: Array<Part> = []
    const block = event.type === "text" ? "text" : "reasoning"
    const isDelta = event.type === "text" || event.type === "thinking"
    if (open !== undefined && !(isDelta && open.block === block)) {
      parts.push({ type: `${open.block}-end`, id: open.id })
      open = undefined
    }
    if (!isDelta) return [...parts, event.type === "finish" ? { ...event, notices } : event]
    if (open === undefined) {
      open = { block, id: String(count++) }
      parts.push({ type: `${block}-start`, id: open.id })
    }
    return [...parts, { type: `${block}-delta`, id: open.id, delta: event.text }]
  }
}

/** Ends in one {@link End} or one error. */
export const stream = ({ request, onlyTools, json, ignored }: HostCall): Stream.Stream<Part, AgentError, Steps.Steps> =>
  Stream.unwrap(
    Steps.Steps.useSync((steps) => {
      const events = steps.stream({
        ...request,
        system: joinSystem([request.system, json && JsonAnswer.instruction(json)]),
        tools: request.tools?.filter(({ name }) => onlyTools?.includes(name) ?? true),
      })
      return (json === undefined ? events : JsonAnswer.extract(events)).pipe(
        Stream.map(inBlocks(ignored)),
        Stream.flattenIterable,
      )
    }),
  )

/** A whole step. */
export interface Answer {
  readonly content: ReadonlyArray<{ readonly type: Block; readonly text: string } | ToolCall>
  readonly end: End
}

export const run = (call: HostCall): Effect.Effect<Answer, AgentError, Steps.Steps> =>
  Effect.flatMap(Stream.runCollect(stream(call)), (parts) => {
    const content: Array<Answer["content"][number]> = []
    let text = ""
    for (const part of parts) {
      if (part.type === "finish") return Effect.succeed({ content, end: part })
      if (part.type === "tool-call") content.push(part)
      else if ("delta" in part) text += part.delta
      else if (part.type === "text-end") content.push({ type: "text", text })
      else if (part.type === "reasoning-end") content.push({ type: "reasoning", text })
      else text = ""
    }
    return Effect.die("A step ended without its Finish.")
  })
