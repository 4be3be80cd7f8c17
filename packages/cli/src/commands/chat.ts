import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { Chat, newName } from "../chat/Chat.ts"
import { fromScript, fromTerminal } from "../chat/input.ts"
import { readLine } from "../chat/slash.ts"
import type { Command } from "../Command.ts"
import { errorLine, exitCodeOf, misuse } from "../failures.ts"
import { checkInputIsUnread } from "../files.ts"
import { onInterrupt } from "../interrupts.ts"
import { mcpOf } from "../mcpServers.ts"
import { Screen } from "../output/Screen.ts"
import { byRules, offerTrust, permissionsOf } from "../permissions.ts"
import { powersOf } from "../powers.ts"
import { compactionOf, withServices } from "../services.ts"
import { terminalOutput } from "../terminal/Editor.ts"

/** Ctrl-C stops the step alone, and not the chat. */
const stoppable = <R>(step: Effect.Effect<void, never, R>, screen: Screen): Effect.Effect<void, never, R> => {
  const stopped = Deferred.makeUnsafe<void>()
  return Effect.acquireUseRelease(
    Effect.sync(() => onInterrupt(() => Deferred.doneUnsafe(stopped, Effect.void))),
    () => Effect.raceFirst(step, Deferred.await(stopped)),
    (remove) =>
      Effect.sync(() => {
        remove()
        if (Deferred.isDoneUnsafe(stopped)) screen.tell("Stopped.")
      }),
  )
}

export const chat: Command = withServices(
  Effect.fnUntraced(function* (args, options) {
    const compaction = yield* compactionOf(args, true)
    const powers = yield* powersOf(args)
    if (args.text("mcp-config") === "-")
      return yield* misuse("chat needs standard input itself. Name a file in place of a -.")
    yield* checkInputIsUnread
    const conversation = args.text("conversation") ?? newName()
    const [screen, terminal] = [new Screen(), terminalOutput()]
    screen.tell(`Conversation ${conversation}. Ctrl-C stops a turn, Ctrl-D or /exit leaves, and /help says more.`)
    const input = yield* terminal === undefined
      ? fromScript
      : fromTerminal(screen, terminal, () => session.conversation)
    const workspace = powers.workspace || undefined
    if (workspace && input.consent) {
      const asking = offerTrust(workspace, input.consent.confirm)
      yield* stoppable(
        Effect.catch(asking, (error) => Effect.sync(() => screen.tell(errorLine(error)))),
        screen,
      )
    }
    const permissions = yield* permissionsOf(args, workspace)
    const turn = {
      ...powers,
      ...byRules(permissions, powers, options.defaults),
      // After the question about trust, which may let the project's servers start.
      mcp: yield* mcpOf(args, options.ca),
      conversation,
      compaction,
      model: options.defaults?.model,
    }
    const session: Chat = new Chat(screen, { ...input, permissions }, turn)

    let exitCode = 0
    while (true) {
      const line = readLine((yield* input.next) ?? "/exit")
      if (line._tag === "Prompt" && line.text === "") continue
      // A script cannot see an error scroll by, so it gets the last one as the exit code.
      if (line._tag === "Exit") return terminal === undefined ? exitCode : 0
      const step = Effect.catch(Effect.scoped(session.take(line)), (error) =>
        Effect.sync(() => {
          exitCode = exitCodeOf(error)
          screen.tell(errorLine(error))
        }),
      )
      yield* stoppable(step, screen)
    }
  }),
)
