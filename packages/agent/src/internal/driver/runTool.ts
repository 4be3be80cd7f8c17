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
import { hasBadImage } from "./plan.ts"

const isContent = Schema.is(Content)

export const runTool = (tool: Tool, call: ToolCallPart, clock: Clock.Clock): Effect.Effect<Output> =>
  Effect.flatMap(telemetry.toolSpan(call.name, call.id), (span) =>
    Effect.suspend(() => start(tool, call)).pipe(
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

/** The transcript holds the arguments too, so a tool that changes its own must not change those. */
const copyOf = (args: Schema.JsonObject): Schema.JsonObject =>
  Object.values(args).some((value) => typeof value === "object") ? structuredClone(args) : { ...args }

/** Untyped callers can return anything: a plain value, a Promise, or a result that could be neither sent nor stored. */
const start = (tool: Tool, { id, args }: ToolCallPart): Effect.Effect<Output | string, unknown> => {
  const running = tool.run(copyOf(args), { id })
  return Effect.isEffect(running) ? running : Effect.promise(async () => running)
}

const checked = (result: Output | string): Output => {
  if (typeof result === "string") return output(result)
  if (!isContent(result?.content)) return output("The tool returned neither text nor { content }.", true)
  if (hasBadImage(result))
    return output("The tool returned an image without bytes or without an image's media type.", true)
  return { content: result.content, isError: Boolean(result.isError) }
}
