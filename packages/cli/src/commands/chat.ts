import { randomUUID } from "node:crypto"
import { createInterface, type Interface } from "node:readline"
import { Agent } from "@caretwire/agent/Agent"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Command } from "../Command.ts"
import { exitCodeOf, report } from "../failures.ts"
import { interrupt, onInterrupt } from "../interrupts.ts"
import { mcpTools } from "../mcp.ts"
import { display } from "../output/Display.ts"
import { warn } from "../output/print.ts"
import { withServices } from "../services.ts"

/** Ctrl-C stops the turn alone. */
const stoppable = <A>(turn: Effect.Effect<A>): Effect.Effect<A | void> => {
  const stopped = Deferred.makeUnsafe<void>()
  return Effect.acquireUseRelease(
    Effect.sync(() => onInterrupt(() => Deferred.doneUnsafe(stopped, Effect.void))),
    () => Effect.raceFirst(turn, Deferred.await(stopped)),
    (remove) => Effect.andThen(Effect.sync(remove), Deferred.isDoneUnsafe(stopped) ? warn("Stopped.") : Effect.void),
  )
}

const clearLine = (reader: Interface): void => {
  reader.write(null, { ctrl: true, name: "e" })
  reader.write(null, { ctrl: true, name: "u" })
}

export const chat: Command = withServices(
  Effect.fnUntraced(function* (args, options) {
    const agent = yield* Agent
    const tools = yield* mcpTools(args, options.ca)
    const conversation = args.text("conversation") ?? `chat-${randomUUID().slice(0, 8)}`
    // With an output, the reader takes Ctrl-C as a key, so the terminal does not signal the MCP servers too.
    const output = process.stdin.isTTY ? [process.stderr, process.stdout].find((stream) => stream.isTTY) : undefined
    const isInteractive = output !== undefined
    const reader = yield* Effect.acquireRelease(
      Effect.sync(() => createInterface({ input: process.stdin, output })),
      (opened) => Effect.sync(() => opened.close()),
    )
    let [isOpen, isAsking] = [true, false]
    const lines = reader
      .on("SIGINT", () => (isAsking && reader.line !== "" ? clearLine(reader) : interrupt()))
      .on("close", () => (isOpen = false))
      [Symbol.asyncIterator]()
    yield* warn(`Conversation ${conversation}. Ctrl-C stops a turn, and Ctrl-D or /exit leaves.`)

    let exitCode = 0
    while (true) {
      if (isInteractive && isOpen) reader.prompt()
      isAsking = true
      const line = yield* Effect.promise(() => lines.next())
      isAsking = false
      const prompt = line.done ? "/exit" : line.value.trim()
      // A script cannot see an error scroll by, so it gets the last one as the exit code.
      if (prompt === "/exit") return isInteractive ? 0 : exitCode
      if (prompt === "") continue
      const turn = Effect.flatMap(display, (show) =>
        Stream.runForEachArray(agent.stream({ prompt, conversation, tools }), show),
      )
      yield* stoppable(
        Effect.catch(Effect.scoped(turn), (error) => {
          exitCode = exitCodeOf(error)
          return report(error, false)
        }),
      )
    }
  }),
)
