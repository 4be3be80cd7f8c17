/** Shows how far a check has come: on one line of a terminal, or now and then on a new line of a log. */
import type * as Check from "@caretwire/harness/Check"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

const TERMINAL_EVERY_MS = 100
const LOG_EVERY_MS = 5000
const ERASE_LINE = "\r\u001B[K"

export const showProgress = Effect.fnUntraced(function* (
  total: number,
): Effect.fn.Return<Pick<Check.Options, "onProgress" | "onShrink">, never, Scope.Scope> {
  const { stderr } = process
  const startedAt = performance.now()
  let status = `0 of ${total} runs`
  const draw = Effect.sync(() => {
    const line = `[${Math.floor((performance.now() - startedAt) / 1000)} s] ${status}`
    stderr.write(stderr.isTTY ? ERASE_LINE + line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`)
  })
  if (stderr.isTTY) yield* Effect.addFinalizer(() => Effect.sync(() => stderr.write(ERASE_LINE)))
  yield* Effect.forkScoped(Effect.forever(Effect.delay(draw, stderr.isTTY ? TERMINAL_EVERY_MS : LOG_EVERY_MS)))
  return {
    onProgress: (done, broken) => {
      status = `${done} of ${total} runs${broken.length === 0 ? "" : `; broken: ${broken.join(", ")}`}`
    },
    onShrink: ({ property, case: { moves } }) => {
      status = `shrinking ${property}; moves left: ${moves.length}`
    },
  }
})
