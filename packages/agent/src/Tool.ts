/**
 * Your own tools, given as plain JSON Schema or as an `effect/ai` Toolkit. Calls run concurrently. File and shell tools
 * come from a `Workspace` instead, and MCP servers from `caretwire/tools`.
 */
import type * as AiTool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import * as Tracer from "effect/Tracer"
import { CurrentCall, type Output, report } from "./internal/callerTools/toolOutput.ts"
import { Parent } from "./shared/Parent.ts"

export { type Output, output } from "./internal/callerTools/toolOutput.ts"

/** A tool as the model sees it. */
export interface Definition {
  readonly name: string
  readonly description?: string | undefined
  /** The JSON Schema of the arguments object. Default: no arguments. */
  readonly parameters?: Readonly<Record<string, unknown>> | undefined
}

/** Where an MCP tool comes from, and what its server says about it. Nothing checks that a hint is true. */
export interface McpOrigin {
  /** The server's name in the config. */
  readonly server: string
  /** The tool's name on that server. */
  readonly tool: string
  readonly hints: {
    readonly readOnlyHint?: boolean | undefined
    readonly destructiveHint?: boolean | undefined
    readonly idempotentHint?: boolean | undefined
    readonly openWorldHint?: boolean | undefined
  }
}

/** The call that a tool is run for. */
export interface Invocation {
  /** The id that events and the history have. Another turn may use it again. */
  readonly id: string
  /** A UUID that no other call has, and that is the same in every process that resumes the turn. */
  readonly idempotencyKey: string
}

/**
 * A tool that caretwire runs. `R` is the services that it needs.
 *
 * ```ts
 * import type { Tool } from "caretwire"
 * import { Effect } from "effect"
 *
 * const weather: Tool.Tool = {
 *   name: "weather",
 *   description: "The weather in a city.",
 *   parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
 *   run: ({ city }) => Effect.succeed(`It is sunny in ${city}.`),
 * }
 * ```
 */
export interface Tool<R = never> extends Definition {
  /** If true, a call runs only if the turn's `policy` allows it. A function decides that for each call. */
  readonly needsApproval?:
    | boolean
    | ((args: Schema.JsonObject, call: { readonly id: string }) => Effect.Effect<boolean, unknown, R>)
    | undefined
  /** Says that the tool changes nothing. In `ask` and `plan` mode, only such a tool runs. */
  readonly isReadOnly?: boolean | undefined
  /** Set for the tools of an MCP server. */
  readonly mcp?: McpOrigin | undefined
  /**
   * Runs at most once for each call id. A typed failure goes to the model as an error result, and the turn goes on.
   * For a defect the model gets a fixed sentence, and the cause is logged.
   */
  readonly run: (args: Schema.JsonObject, call: Invocation) => Effect.Effect<Output | string, unknown, R>
}

/** Inside a tool's `run`, shows a preliminary result as a `tool-progress` event. Anywhere else it does nothing. */
export const progress = (text: string): Effect.Effect<void> => report(text)

/** Inside a Toolkit's handler, its call's {@link Invocation} key. Anywhere else it is a defect. */
export const idempotencyKey: Effect.Effect<string> = Effect.flatMap(CurrentCall, (call) =>
  call === undefined ? Effect.die("Tool.idempotencyKey was used outside a tool.") : Effect.sync(call.idempotencyKey),
)

/** The tools of a Toolkit, with its handlers. Arguments are checked against their Schema before a handler runs. */
export const fromToolkit = <Tools extends Record<string, AiTool.Any>>(
  toolkit: Toolkit.Toolkit<Tools>,
): Effect.Effect<ReadonlyArray<Tool>, never, AiTool.HandlersFor<Tools> | AiTool.HandlerServices<Tools[keyof Tools]>> =>
  Effect.gen(function* () {
    // Loaded here, so that programs without a Toolkit do not pay for `effect/ai` at start-up.
    const { define, handle, needsApproval } = yield* Effect.promise(() => import("./internal/callerTools/toolkit.ts"))
    const handlers = yield* toolkit
    type Services = AiTool.HandlerServices<Tools[keyof Tools]>
    const services = yield* Effect.context<Services>()
    // The captured services are those of the time, but a handler belongs to its own call.
    const provided = <A>(effect: Effect.Effect<A, unknown, Services>): Effect.Effect<A, unknown> =>
      Effect.updateContext(effect, (own: Context.Context<never>) =>
        Context.mergeAll(own, services, Context.pick(Tracer.ParentSpan, CurrentCall, Parent)(own)),
      )
    return Object.entries(toolkit.tools).map(([name, tool]): Tool => {
      const asks = tool.needsApproval
      return {
        name,
        ...define(tool),
        needsApproval:
          typeof asks === "function" ? (args, { id }) => provided(needsApproval<Services>(tool, asks, args, id)) : asks,
        run: (args, { id }) => provided(handle<Services>(tool, handlers.handle<keyof Tools>(name, args, id))),
      }
    })
  })
