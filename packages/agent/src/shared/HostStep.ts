/** One call from any host as a step, with its output in the blocks that hosts expect. Adapters and the gateway share it. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { AgentError } from "../AgentError.ts"
import type { Notice, ToolCall } from "../AgentEvent.ts"
import { bytesOfPart } from "../internal/steps/size.ts"
import * as Steps from "../Steps.ts"

export { joinSystem, missingTools } from "../internal/steps/instructions.ts"
export { bytesOf, estimateTokens } from "../internal/steps/size.ts"

export interface HostCall {
  readonly request: Steps.Request
  /** The host's names of the settings and tools that were given and cannot be sent. Each becomes a warning. */
  readonly ignored: ReadonlyArray<string>
  /** The kinds of the history's parts that the model gets as a line of text. Each becomes a warning. */
  readonly replaced: ReadonlyArray<string>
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
  /** A dropped block is the reasoning of an attempt that failed. A host that can take it back should. */
  | { readonly type: `${Block}-end`; readonly id: string; readonly isDropped?: true }
  | ToolCall
  | End

/** The names among these that have a value. */
export const given = <A extends object>(settings: A, names: ReadonlyArray<keyof A & string>): Array<string> =>
  names.filter((name) => settings[name] !== undefined && settings[name] !== null)

export const replacedWarning = (kind: string): string =>
  `The service takes only text and images, so a line of text stands for this: ${kind}.`

const ignoredWarning = (setting: string): string => `The service has no "${setting}" setting, so it was ignored.`

const inBlocks = ({ ignored, replaced }: HostCall): ((events: ReadonlyArray<Steps.Event>) => Array<Part>) => {
  const warnings = [...ignored.map(ignoredWarning), ...replaced.map(replacedWarning)]
  const notices: End["notices"] = warnings.map((text) => ({ kind: "warning", text }))
  let open: { readonly block: Block; readonly id: string } | undefined
  let count = 0
  return (events) => {
    const parts: Array<Part> = []
    const close = (mark?: { isDropped: true }): void => {
      if (open !== undefined) parts.push({ type: `${open.block}-end`, id: open.id, ...mark })
      open = undefined
    }
    for (const event of events) {
      if (event.type === "text" || event.type === "thinking") {
        const block = event.type === "text" ? "text" : "reasoning"
        if (open?.block !== block) {
          close()
          open = { block, id: String(count++) }
          parts.push({ type: `${block}-start`, id: open.id })
        }
        parts.push({ type: block === "text" ? "text-delta" : "reasoning-delta", id: open.id, delta: event.text })
      } else if (event.type === "notice") notices.push({ kind: event.kind, text: event.text })
      else if (event.type === "retry") {
        if (open?.block === "reasoning") close({ isDropped: true })
      } else {
        close()
        parts.push(event.type === "finish" ? { ...event, notices } : event)
      }
    }
    return parts
  }
}

/** Ends in one {@link End} or one error. Events that arrived together stay in one chunk. */
export const stream = (call: HostCall): Stream.Stream<Part, AgentError, Steps.Steps> =>
  Stream.unwrap(
    Steps.Steps.useSync((steps) =>
      Stream.mapAccumArray(
        steps.stream(call.request),
        () => inBlocks(call),
        (translate, events) => [translate, translate(events)],
      ),
    ),
  )

/** A whole step. */
export interface Answer {
  readonly content: ReadonlyArray<{ readonly type: Block; readonly text: string } | ToolCall>
  readonly end: End
}

export const collect = <E, R>(output: Stream.Stream<Part, E, R>): Effect.Effect<Answer, E, R> =>
  Effect.suspend(() => {
    const content: Array<Answer["content"][number]> = []
    let deltas: Array<string> = []
    let end: End | undefined
    const add = (part: Part): void => {
      if (part.type === "finish") end = part
      else if (part.type === "tool-call") content.push(part)
      else if ("delta" in part) deltas.push(part.delta)
      else if (part.type === "text-end") content.push({ type: "text", text: deltas.join("") })
      else if (part.type === "reasoning-end" && !part.isDropped)
        content.push({ type: "reasoning", text: deltas.join("") })
      else deltas = []
    }
    return Effect.flatMap(
      Stream.runForEachArray(output, (parts) => Effect.sync(() => parts.forEach(add))),
      () => (end === undefined ? Effect.die("A step ended without its Finish.") : Effect.succeed({ content, end })),
    )
  })

export const run = (call: HostCall): Effect.Effect<Answer, AgentError, Steps.Steps> => collect(stream(call))

/** Roughly, since a character counts as a byte. */
export const bytesOfOutput = (parts: ReadonlyArray<Part>): number =>
  parts.reduce(
    (sum, part) => sum + ("delta" in part ? part.delta.length : part.type === "tool-call" ? bytesOfPart(part) : 0),
    0,
  )
