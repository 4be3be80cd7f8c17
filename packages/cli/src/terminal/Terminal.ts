/** Finds the person at the terminal, if there is one. */
import { openSync } from "node:fs"
import { ReadStream } from "node:tty"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

export interface Terminal {
  readonly input: ReadStream
  readonly output: NodeJS.WriteStream
}

const KEYBOARD = process.platform === "win32" ? "\\\\.\\CONIN$" : "/dev/tty"

const terminalOutput = (): NodeJS.WriteStream | undefined =>
  [process.stderr, process.stdout].find((stream) => stream.isTTY)

/** The terminal, if standard input is its keyboard. */
export const standardTerminal = (): Terminal | undefined => {
  const output = terminalOutput()
  return output && process.stdin.isTTY && !process.stdin.readableEnded ? { input: process.stdin, output } : undefined
}

/** The terminal that shows our output, also where standard input is a pipe or a file. */
export const anyTerminal: Effect.Effect<Terminal | undefined, never, Scope.Scope> = Effect.suspend(() => {
  const [standard, output] = [standardTerminal(), terminalOutput()]
  if (standard !== undefined || output === undefined) return Effect.succeed(standard)
  return Effect.acquireRelease(
    Effect.try(() => ({ input: new ReadStream(openSync(KEYBOARD, "r+")), output })),
    ({ input }) => Effect.sync(() => input.destroy()),
  ).pipe(Effect.orElseSucceed(() => undefined))
})
