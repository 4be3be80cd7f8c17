/** Where a chat's lines come from: a person at a terminal, or a script. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Steering from "@caretwire/agent/Steering"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Pull from "effect/Pull"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { readChunks } from "../files.ts"
import { interrupt } from "../interrupts.ts"
import { aside, preview } from "../output/describe.ts"
import type { Screen } from "../output/Screen.ts"
import { type Ask, type Consent, isLateAnswer, makeConsent } from "../terminal/consent.ts"
import { editor, type EditorOptions } from "../terminal/Editor.ts"
import type { Terminal } from "../terminal/Terminal.ts"
import { loadHistory, remember } from "./history.ts"
import { readLine } from "./slash.ts"

export interface Input {
  /** The next line, or nothing at the end. */
  readonly next: Effect.Effect<string | undefined, AgentError>
  readonly steering?: Steering.Steering
  readonly consent?: Consent
  readonly ask?: Ask
  /** Puts text in the editor, as if it had been pasted. */
  readonly paste?: (text: string) => void
  /** Shows a status that has changed. */
  readonly redraw?: () => void
}

/** What the keyboard needs to know of its chat. */
export interface Host extends Pick<EditorOptions, "status" | "complete" | "onEscape" | "onShiftTab"> {
  readonly conversation: () => string
  /** A message as the model gets it, with what it names attached. */
  readonly expand: (text: string) => Effect.Effect<string>
}

/**
 * Each line is a turn of its own, since a script's lines are all there before the first turn begins. Node 24's readline
 * would also end a line at U+2028 and U+2029.
 */
export const fromScript: Effect.Effect<Input, never, Scope.Scope> = Effect.gen(function* () {
  const pull = yield* Stream.toPull(readChunks("-").pipe(Stream.decodeText(), Stream.splitLines, Stream.rechunk(1)))
  const next = Pull.catchDone(Effect.map(pull, Arr.headNonEmpty), () => Effect.undefined)
  return { next }
})

/** A prompt typed during a turn steers it. A command, or a prompt that came too late, waits for the turn's end. */
export const fromTerminal = Effect.fnUntraced(function* (
  screen: Screen,
  terminal: Terminal,
  host: Host,
): Effect.fn.Return<Input, never, Scope.Scope> {
  const steering = Steering.make()
  const fork = yield* FiberSet.makeRuntime<never, string, never>()
  /** The lines typed ahead, in order. One that was delivered ends as an empty line. */
  const ahead: Array<Fiber.Fiber<string>> = []
  /** When the latest question went, if there was one since the latest prompt. */
  let askedAt: number | undefined

  const unlessLate = (line: string): string => {
    if (askedAt === undefined || !isLateAnswer(line, performance.now() - askedAt)) return line
    screen.lines([aside(`No question is open, so "${line.trim()}" was not sent. Use more words to tell the model.`)])
    return ""
  }
  const offer = Effect.fnUntraced(function* (line: string) {
    if (line.trim() === "" || readLine(line)._tag !== "Prompt") return line
    const status = yield* steering.send(yield* host.expand(line.trim()))
    // One that waits is kept when its turn comes, which may be in another conversation.
    return status === "delivered" ? yield* Effect.as(remember(host.conversation(), line), "") : line
  })
  const keys = yield* editor(screen, terminal, {
    ...host,
    history: yield* loadHistory,
    onTyped: (line) => ahead.push(fork(offer(unlessLate(line)))),
  })
  const next = Effect.gen(function* () {
    const typed = ahead.shift()
    const read = yield* typed === undefined ? keys.read : Fiber.join(typed)
    if (read === undefined) return undefined
    const line = typed === undefined ? unlessLate(read) : read
    if (line.trim() === "") return ""
    // It was typed some way up the screen, so it is shown again where its answer begins.
    if (typed !== undefined) screen.lines([aside(`> ${preview(line)}`)])
    askedAt = undefined
    return yield* Effect.as(remember(host.conversation(), line), line)
  })
  /** A command is no answer. `/exit` stops the turn and leaves, and any other waits for the turn's end. */
  const ask: Ask = (about, prompt) =>
    Effect.flatMap(
      Effect.ensuring(
        keys.ask(about, prompt),
        Effect.sync(() => (askedAt = performance.now())),
      ),
      (line) => {
        const { _tag } = readLine(line ?? "")
        if (line === undefined || _tag === "Prompt") return Effect.succeed(line)
        if (_tag === "Mistake") return ask([aside("That is neither an answer nor a command.")], prompt)
        ahead.push(fork(Effect.succeed(line)))
        if (_tag === "Command") return ask([aside(`${preview(line)} will run once this turn has ended.`)], prompt)
        return Effect.andThen(Effect.sync(interrupt), Effect.never)
      },
    )
  return { next, steering, ask, consent: makeConsent(ask), paste: keys.paste, redraw: keys.redraw }
})
