import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { textOf } from "@caretwire/agent/Message"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import { Chat, newName } from "../chat/Chat.ts"
import { fromScript, fromTerminal } from "../chat/input.ts"
import { watchJobs } from "../chat/jobs.ts"
import { Mentions } from "../chat/Mentions.ts"
import { pick } from "../chat/picker.ts"
import { readLine } from "../chat/slash.ts"
import { Status } from "../chat/Status.ts"
import type { Command, Invocation } from "../Command.ts"
import { errorLine, exitCodeOf, misuse } from "../failures.ts"
import { checkInputIsUnread } from "../files.ts"
import { interrupt, onInterrupt } from "../interrupts.ts"
import { mcpOf } from "../mcpServers.ts"
import { aside, preview } from "../output/describe.ts"
import { Screen } from "../output/Screen.ts"
import { byRules, offerTrust, permissionsOf } from "../permissions.ts"
import { powersOf } from "../powers.ts"
import { compactionOf, withServices } from "../services.ts"
import { conversationOf, firstLine, resume } from "../sessions.ts"
import { askingAt } from "../terminal/Editor.ts"
import { usableColumns } from "../terminal/layout.ts"
import { standardTerminal, type Terminal } from "../terminal/Terminal.ts"

/** Esc and Ctrl-C stop the step alone, and not the chat. */
const stoppable = <R>(
  step: Effect.Effect<void, never, R>,
  screen: Screen,
  status: Status,
): Effect.Effect<void, never, R> => {
  const stopped = Deferred.makeUnsafe<void>()
  return Effect.acquireUseRelease(
    Effect.sync(() => {
      status.isBusy = true
      return onInterrupt(() => Deferred.doneUnsafe(stopped, Effect.void))
    }),
    () => Effect.raceFirst(step, Deferred.await(stopped)),
    (remove) =>
      Effect.sync(() => {
        remove()
        status.isBusy = false
        if (Deferred.isDoneUnsafe(stopped)) screen.tell("Stopped.")
      }),
  )
}

/** The conversation to hold, or nothing if the person leaves the picker. */
const choose = Effect.fnUntraced(function* (
  args: Invocation,
  screen: Screen,
  terminal: Terminal | undefined,
): Effect.fn.Return<string | undefined, AgentError, ConversationStore> {
  const named = yield* conversationOf(args)
  if (!args.has("resume")) return named ?? newName()
  if (terminal === undefined) return yield* misuse("--resume needs a terminal. Use --conversation NAME or --continue.")
  return yield* pick(args, askingAt(screen, terminal), usableColumns(terminal.output))
})

/** Where the conversation stopped. The first turn reports a store that cannot be read. */
const recap = Effect.fnUntraced(function* (name: string, screen: Screen) {
  const read = ConversationStore.use((store) => store.read(name))
  const { messages = [] } = (yield* Effect.orElseSucceed(read, () => undefined)) ?? {}
  const prompt = messages.findLast((message) => message.role === "user" && !message.summary)
  const answer = messages.findLast((message) => message.role !== "user" || !message.summary)
  if (prompt) screen.lines([aside(`> ${firstLine(prompt)}`)])
  if (answer?.role === "assistant") screen.lines([aside(preview(textOf(answer)))])
})

export const chat: Command = withServices(
  Effect.fnUntraced(function* (given, options) {
    const [screen, terminal] = [new Screen(), standardTerminal()]
    const compaction = yield* compactionOf(given, true)
    const conversation = yield* choose(given, screen, terminal)
    if (conversation === undefined) return 0
    const args = yield* resume(given, conversation, (text) => screen.tell(text))
    const powers = yield* powersOf(args)
    if (args.text("mcp-config") === "-")
      return yield* misuse("Standard input is needed twice. Name a file in place of a -.")
    yield* checkInputIsUnread
    screen.tell(`Conversation ${conversation}.`)
    if (terminal) yield* recap(conversation, screen)

    const workspace = powers.workspace || undefined
    const [status, mentions] = [
      new Status(terminal, conversation, powers.mode ?? "agent"),
      new Mentions(workspace, screen),
    ]
    const runPromise = yield* FiberSet.makeRuntimePromise()
    const input = yield* terminal === undefined
      ? fromScript
      : fromTerminal(screen, terminal, {
          conversation: () => status.conversation,
          expand: mentions.expand,
          // It is interrupted if the chat ends first.
          complete: (before) => runPromise(mentions.complete(before)).catch(() => undefined),
          status: (columns) => status.lines(columns),
          onEscape: () => status.isBusy && interrupt(),
          onShiftTab: () => status.nextMode(),
        })
    if (terminal && workspace?.background)
      yield* Effect.forkScoped(
        watchJobs(workspace.background, screen, (running) => {
          status.jobs = running
          input.redraw?.()
        }),
      )
    if (workspace && input.consent) {
      const asking = offerTrust(workspace, input.consent.confirm)
      yield* stoppable(
        Effect.catch(asking, (error) => Effect.sync(() => screen.tell(errorLine(error)))),
        screen,
        status,
      )
    }
    const permissions = yield* permissionsOf(args, workspace)
    // After the question about trust, which may let the project's servers start.
    const mcp = yield* mcpOf(args, options.ca)
    const turn = { ...powers, ...byRules(permissions, powers, options.defaults), mcp, compaction }
    const session = new Chat({ screen, input, status, permissions, turn, mentions }, args)

    let exitCode = 0
    const reported = <R>(
      step: Effect.Effect<void, AgentError, R>,
    ): Effect.Effect<void, never, Exclude<R, Scope.Scope>> =>
      Effect.catch(Effect.scoped(step), (error) =>
        Effect.sync(() => {
          exitCode = exitCodeOf(error)
          screen.tell(errorLine(error))
        }),
      )
    if (terminal) yield* stoppable(reported(session.settle()), screen, status)
    while (true) {
      const line = readLine((yield* input.next) ?? "/exit")
      if (line._tag === "Prompt" && line.text === "") continue
      // A script cannot see an error scroll by, so it gets the last one as the exit code.
      if (line._tag === "Exit") return terminal === undefined ? exitCode : 0
      yield* stoppable(reported(session.take(line)), screen, status)
    }
  }),
)
