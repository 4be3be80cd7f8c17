/** Runs one of the caller's tools. Whatever it does, the model gets a result. */
import * as Cause from "effect/Cause"
import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { Content, type ToolCallPart } from "../../Message.ts"
import { output, type Output, type Tool } from "../../Tool.ts"
import { describe } from "../errors.ts"
import * as telemetry from "../telemetry.ts"

const isContent = Schema.is(Content)

export const runTool = (tool: Tool, { id, name, args }: ToolCallPart, clock: Clock.Clock): Effect.Effect<Output> =>
  Effect.flatMap(telemetry.toolSpan(name, id), (span) =>
    Effect.suspend(() => tool.run(args, { id })).pipe(
      telemetry.under(span),
      Effect.map(checked),
      Effect.catchCause((cause) => Effect.succeed(output(describe(Cause.squash(cause)), true))),
      Effect.onExit((exit) =>
        Effect.sync(() =>
          telemetry.endSpan(span, clock, Exit.isSuccess(exit) && exit.value.isError ? "tool_error" : undefined),
        ),
      ),
    ),
  )

/** Untyped callers can return anything, and what they return goes on the wire and into the store. */
const checked = (result: Output | string): Output => {
  if (typeof result === "string") return output(result)
  return isContent(result?.content) ? result : output("The tool returned neither text nor { content }.", true)
}
