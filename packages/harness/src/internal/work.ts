/** The one tool that every checked client is given. Each call's arguments tell it what to do. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

export const TOOL = "work"

export const definition = {
  name: TOOL,
  description: "Does a piece of work.",
  parameters: { type: "object", additionalProperties: true },
}

const readArgs = Schema.decodeUnknownOption(
  Schema.Struct({ tag: Schema.String, ms: Schema.Number, fails: Schema.Boolean }),
)

/** A later run says so, which tells its result from a remembered one. */
export const resultOf = (tag: string, run = 1): string => `Result ${tag}.${run === 1 ? "" : ` Run ${run}.`}`

/** The tool of one turn. */
export class Work {
  /** The tag of each call, once for each start. */
  readonly started: Array<string> = []
  running = 0

  run(args: unknown): Effect.Effect<{ readonly text: string; readonly isError: boolean }> {
    return Effect.suspend(() => {
      const read = readArgs(args)
      if (Option.isNone(read))
        return Effect.succeed({ text: `These are not the call's arguments: ${JSON.stringify(args)}`, isError: true })
      const { tag, ms, fails } = read.value
      this.started.push(tag)
      this.running++
      const text = resultOf(tag, this.started.filter((other) => other === tag).length)
      const result = Effect.succeed({ text, isError: fails })
      return Effect.ensuring(
        ms === 0 ? result : Effect.delay(result, ms),
        Effect.sync(() => this.running--),
      )
    })
  }
}
