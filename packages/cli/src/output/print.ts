/** Writing that waits for a slow pipe. */
import * as Effect from "effect/Effect"
import { clean, escapeControls } from "./clean.ts"

export const write = (stream: NodeJS.WriteStream, text: string): Effect.Effect<void> =>
  text === ""
    ? Effect.void
    : Effect.callback((resume) => {
        // A write that fails calls back too, and the stream's error event then ends the command.
        if (stream.write(text, () => resume(Effect.void))) resume(Effect.void)
      })

/** A line for the user, on standard output. */
export const print = (text: string): Effect.Effect<void> => write(process.stdout, `${clean(text)}\n`)

let diverted: ((text: string) => void) | undefined

/** While a prompt is on the screen, a warning has to go above it. */
export const divertWarnings = (to: ((text: string) => void) | undefined): void => void (diverted = to)

/** A line about the command, on standard error. */
export const warn = (text: string): Effect.Effect<void> =>
  Effect.suspend(() => (diverted ? Effect.succeed(diverted(text)) : write(process.stderr, `${clean(text)}\n`)))

/** JSON text, unchanged unless a terminal gets it. */
export const writeJson = (json: string): Effect.Effect<void> =>
  write(process.stdout, process.stdout.isTTY ? escapeControls(json) : json)

export const printJson = (value: unknown): Effect.Effect<void> => writeJson(`${JSON.stringify(value)}\n`)
