/** Where a chat's lines come from: a person at a terminal, or a script. */
import { createInterface } from "node:readline"
import * as Steering from "@caretwire/agent/Steering"
import type { Permissions } from "@caretwire/tools/Permissions"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import { interrupt } from "../interrupts.ts"
import { aside, preview } from "../output/describe.ts"
import type { Screen } from "../output/Screen.ts"
import { type Ask, type Consent, makeConsent } from "../terminal/consent.ts"
import { editor } from "../terminal/Editor.ts"
import { loadHistory, remember } from "./history.ts"
import { readLine } from "./slash.ts"

export interface Input {
  /** The next line, or nothing at the end. */
  readonly next: Effect.Effect<string | undefined>
  readonly steering?: Steering.Steering
  readonly consent?: Consent
  readonly ask?: Ask
  /** The rules that answer before a person is asked. */
  readonly permissions?: Permissions | undefined
}

/** Each line is a turn of its own, since a script's lines are all there before the first turn begins. */
export const fromScript: Effect.Effect<Input, never, Scope.Scope> = Effect.gen(function* () {
  const reader = yield* Effect.acquireRelease(
    Effect.sync(() => createInterface({ input: process.stdin, crlfDelay: Infinity })),
    (opened) => Effect.sync(() => opened.close()),
  )
  const lines = reader[Symbol.asyncIterator]()
  return { next: Effect.promise(async () => (await lines.next()).value) }
})

/** A prompt typed during a turn steers it. A command, or a prompt that came too late, waits for the turn's end. */
export const fromTerminal = Effect.fnUntraced(function* (
  screen: Screen,
  output: NodeJS.WriteStream,
  conversation: () => string,
): Effect.fn.Return<Input, never, Scope.Scope> {
  const steering = Steering.make()
  const fork = yield* FiberSet.makeRuntime<never, string, never>()
  /** The lines typed ahead, in order. One that was delivered ends as an empty line. */
  const ahead: Array<Fiber.Fiber<string>> = []
  const offer = Effect.fnUntraced(function* (line: string) {
    const status = readLine(line)._tag === "Prompt" ? yield* steering.send(line.trim()) : "undelivered"
    // One that waits is kept when its turn comes, which may be in another conversation.
    return status === "delivered" ? yield* Effect.as(remember(conversation(), line), "") : line
  })
  const keys = yield* editor(screen, output, {
    history: yield* loadHistory,
    onTyped: (line) => ahead.push(fork(offer(line))),
  })
  const next = Effect.suspend(() => {
    const typed = ahead.shift()
    if (typed === undefined) return Effect.tap(keys.read, (line) => remember(conversation(), line ?? ""))
    // It was typed some way up the screen, so it is shown again where its answer begins.
    const echo = (line: string): void => screen.lines(line.trim() === "" ? [] : [aside(`> ${preview(line)}`)])
    return Effect.tap(Fiber.join(typed), (line) =>
      Effect.andThen(
        Effect.sync(() => echo(line)),
        remember(conversation(), line),
      ),
    )
  })
  /** A command is no answer. `/exit` stops the turn and leaves, and any other waits for the turn's end. */
  const ask: Ask = (about, prompt) =>
    Effect.flatMap(keys.ask(about, prompt), (line) => {
      const { _tag } = readLine(line ?? "")
      if (line === undefined || _tag === "Prompt") return Effect.succeed(line)
      if (_tag === "Mistake") return ask([aside("That is neither an answer nor a command.")], prompt)
      ahead.push(fork(Effect.succeed(line)))
      if (_tag === "Command") return ask([aside(`${preview(line)} will run once this turn has ended.`)], prompt)
      return Effect.andThen(Effect.sync(interrupt), Effect.never)
    })
  return { next, steering, ask, consent: makeConsent(ask) }
})
