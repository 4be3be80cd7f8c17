/** The caller's tools, given as plain JSON Schema or as an `effect/ai` Toolkit. Calls run concurrently. */
import type * as AiTool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import type { Content } from "./Message.ts"

/** A tool as the model sees it. */
export interface Definition {
  readonly name: string
  readonly description?: string | undefined
  /** The JSON Schema of the arguments object. Default: no arguments. */
  readonly parameters?: Readonly<Record<string, unknown>> | undefined
}

/** A result in full: text and images, and whether it is a failure. */
export interface Output {
  readonly content: Content
  readonly isError?: boolean | undefined
}

/** A tool that caretwire runs. */
export interface Tool extends Definition {
  /** Runs at most once for each call id. A failure goes to the model as an error result, and the turn goes on. */
  readonly run: (args: Schema.JsonObject, call: { readonly id: string }) => Effect.Effect<Output | string, unknown>
}

/** Text stays text, and any other value becomes its JSON. */
export const output = (value: unknown, isError = false): Output => ({
  content: [{ type: "text", text: Predicate.isString(value) ? value : (JSON.stringify(value) ?? "") }],
  isError,
})

/** The tools of a Toolkit, with its handlers. Arguments are checked against their Schema before a handler runs. */
export const fromToolkit = <Tools extends Record<string, AiTool.Any>>(
  toolkit: Toolkit.Toolkit<Tools>,
): Effect.Effect<ReadonlyArray<Tool>, never, AiTool.HandlersFor<Tools> | AiTool.HandlerServices<Tools[keyof Tools]>> =>
  Effect.gen(function* () {
    // Loaded here, so that programs without a Toolkit do not pay for `effect/ai` at start-up.
    const { getDescription, getJsonSchema } = yield* Effect.promise(() => import("effect/ai/Tool"))
    const handlers = yield* toolkit
    const services = yield* Effect.context<AiTool.HandlerServices<Tools[keyof Tools]>>()
    return Object.entries(toolkit.tools).map(([name, tool]) => ({
      name,
      description: getDescription(tool),
      parameters: getJsonSchema(tool),
      run: (args, call) =>
        handlers.handle<keyof Tools>(name, args, call.id).pipe(
          Effect.flatMap(Stream.runLast),
          Effect.map(Option.match({ onNone: () => "", onSome: (last) => output(last.encodedResult, last.isFailure) })),
          // The captured services hold the span of the time, but a handler belongs under its call's.
          Effect.updateContext((own: Context.Context<never>) =>
            Context.mergeAll(own, services, Context.pick(Tracer.ParentSpan)(own)),
          ),
        ),
    }))
  })
