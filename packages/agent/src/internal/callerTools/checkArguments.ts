/** Checks a call's arguments against its tool's JSON Schema. The checker is loaded by the first call that needs it. */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { Tool } from "../../Tool.ts"
import { shorten } from "../text/shorten.ts"
import type { Check } from "./jsonSchema.ts"

const MAX_PROBLEM_BYTES = 2000

const checks = new WeakMap<object, Check>()

/** Marks the schema of a tool that checks its own arguments, and may accept more than it shows the model. */
export const checkedByTool = <P extends object>(parameters: P): P => {
  checks.set(parameters, () => undefined)
  return parameters
}

const allowsAll = (parameters: NonNullable<Tool["parameters"]>): boolean =>
  Object.entries(parameters).every(([keyword, value]) => keyword === "type" || value === true)

/** What to tell the model, or undefined if the arguments fit. An MCP server judges its own. */
export const problemWith = (
  { parameters, mcp }: Pick<Tool, "parameters" | "mcp">,
  args: Schema.JsonObject,
): Effect.Effect<string | undefined> => {
  if (!parameters || mcp !== undefined || allowsAll(parameters)) return Effect.undefined
  const word = (check: Check): string | undefined => {
    const problem = check(args)
    const advice = "The arguments do not fit the tool's schema. Correct them and call it again."
    return problem && `${advice}\n${shorten(problem, MAX_PROBLEM_BYTES)}`
  }
  const known = checks.get(parameters)
  if (known !== undefined) return Effect.succeed(word(known))
  return Effect.map(
    Effect.promise(() => import("./jsonSchema.ts")),
    ({ checkOf }) => {
      const check = checkOf(parameters)
      checks.set(parameters, check)
      return word(check)
    },
  )
}
