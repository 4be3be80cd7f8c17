import * as Agent from "@caretwire/agent/Agent"
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type * as Turn from "@caretwire/agent/Turn"
import type { Permissions } from "@caretwire/tools/Permissions"
import { Transport } from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Command, Invocation } from "../Command.ts"
import { durableOf, suspending, suspensionText, withAttachments } from "../durable.ts"
import { exitCodeOf, type Failure, misuse } from "../failures.ts"
import { checkIsFree, readImage, readRedirectedInput, readText, writeText } from "../files.ts"
import { mcpOf } from "../mcpServers.ts"
import { type Display, display } from "../output/Display.ts"
import { printEvents } from "../output/jsonLines.ts"
import { printJson, warn } from "../output/print.ts"
import { Screen } from "../output/Screen.ts"
import { byRules, permissionsOf } from "../permissions.ts"
import { powersOf, withMentions } from "../powers.ts"
import { readSchema } from "../schemaFile.ts"
import { compactionOf, modelOf, type Services, settingsOf, withServices } from "../services.ts"
import { beginTurn, conversationOf, resume } from "../sessions.ts"
import { anyTerminal } from "../terminal/Terminal.ts"

/** An agent whose turns are written to `file` when the scope closes, however they end. */
const recordingAgent = Effect.fnUntraced(function* (
  args: Invocation,
  file: string,
): Effect.fn.Return<Agent.Service, Failure, Services> {
  const Recording = yield* Effect.promise(() => import("@caretwire/harness/Recording"))
  const secrets = [process.env["CURSOR_API_KEY"]?.trim() ?? ""]
  const recorder = Recording.recorder(yield* Transport, { keepsContent: args.has("record-content"), secrets })
  const save = Effect.suspend(() => writeText(file, Recording.toText(recorder.recording())))
  yield* checkIsFree(file, args.has("force"))
  // A path that cannot be written should not cost a turn.
  yield* save
  yield* Effect.addFinalizer(() => Effect.catch(save, ({ message }) => warn(message)))
  const layer = Layer.provide(Layer.fresh(Agent.layer(settingsOf(args))), Layer.succeed(Transport, recorder.transport))
  return Context.get(yield* Layer.build(layer), Agent.Agent)
})

/**
 * A `-` before or after the prompt stands for standard input. One inside it is a word, as in `5 - 3`. Without one, a pipe
 * or a file follows the prompt, unless a flag reads it.
 */
const promptOf = Effect.fnUntraced(function* (args: Invocation): Effect.fn.Return<string, Failure> {
  const words = args.operands
  const [isFirst, isLast] = [words[0] === "-", words.at(-1) === "-"]
  const isTaken = (["image", "schema", "mcp-config"] as const).some((flag) => args.texts(flag).includes("-"))
  const input = isFirst || isLast ? yield* readText("-") : isTaken ? "" : yield* readRedirectedInput
  const parts = isFirst ? [input, words.slice(1).join(" ")] : [words.slice(0, isLast ? -1 : undefined).join(" "), input]
  return parts.filter((part) => part.trim() !== "").join("\n\n")
})

const askingFor = Effect.fnUntraced(function* (
  screen: Screen,
  shown: Display,
  permissions: Permissions | undefined,
): Effect.fn.Return<Turn.Options, never, Scope.Scope> {
  const terminal = yield* anyTerminal
  if (terminal === undefined) return {}
  const { makeConsent } = yield* Effect.promise(() => import("../terminal/consent.ts"))
  const { policy, onQuestion, onProposal } = makeConsent((about, prompt) =>
    Effect.flatMap(
      Effect.promise(() => import("../terminal/Editor.ts")),
      ({ askingAt }) => askingAt(screen, terminal)(about, prompt),
    ),
  )
  return { policy: policy(shown.markShown, permissions), onQuestion, onProposal: onProposal(shown) }
})

export const run: Command = withServices(
  Effect.fnUntraced(function* (given, options) {
    const screen = new Screen()
    const tell = (text: string): void => screen.tell(text)
    const conversation = yield* conversationOf(given)
    const named = { conversation, ...(yield* durableOf(given, conversation)) }
    const args = yield* resume(given, conversation, tell)
    const prompt = yield* promptOf(args)
    const images = yield* Effect.forEach(args.texts("image"), readImage)
    const record = args.text("record")
    if (prompt.trim() === "" && images.length === 0 && (conversation === undefined || args.operands.includes("-")))
      return yield* misuse("Give a prompt, or - to read one from standard input.")
    if (args.has("record-content") && record === undefined)
      return yield* misuse("--record-content needs --record FILE.")
    const file = args.text("schema")
    const structure = file === undefined ? undefined : yield* readSchema(file)

    const compaction = yield* compactionOf(args, args.has("workspace"))
    const powers = { ...(yield* powersOf(args)), mcp: yield* mcpOf(args, options.ca) }
    // What came through a pipe is anyone's text, so only the user's own words may name a file.
    const words = args.operands.join(" ")
    const attachments = (yield* withMentions(powers, words)).slice(words.length)
    const permissions = yield* permissionsOf(args, powers.workspace || undefined)
    const agent = record === undefined ? yield* Agent.Agent : yield* recordingAgent(args, record)
    const logsCalls = args.has("workspace")
    if (conversation !== undefined) yield* beginTurn(args, conversation, prompt, tell)
    const ending = yield* Effect.gen(function* () {
      const shown = args.has("json") ? undefined : yield* display(screen, { logsCalls, hidesText: file !== undefined })
      const mayAsk = shown !== undefined && (["workspace", "mcp-config", "mode"] as const).some(args.has)
      const asking = mayAsk ? yield* askingFor(screen, shown, permissions) : {}
      const turn = {
        ...powers,
        ...byRules(permissions, powers, options.defaults),
        ...asking,
        ...(args.has("suspend") && { policy: suspending(permissions) }),
        ...modelOf(args),
        images,
        ...(yield* withAttachments(named, prompt, attachments)),
        compaction,
        ...named,
      }
      const show = shown?.show ?? printEvents
      if (structure === undefined) return yield* Stream.runForEachArray(agent.stream(turn), show)
      const finish = yield* Agent.generate({
        ...turn,
        ...structure,
        onEvent: (event: AgentEvent) => show([event]),
      }).pipe(
        // The text is hidden on the way, so an answer that could not be saved would be lost.
        Effect.tapError(({ reason, partial }) =>
          shown && reason._tag === "StoreUnavailable" && partial?.text
            ? warn(`Not saved: ${partial.text}`)
            : Effect.void,
        ),
      )
      yield* show([finish])
      return finish.value
    }).pipe(Effect.provideService(Agent.Agent, agent), Effect.scoped, Effect.result)
    if (ending._tag === "Success") return structure && !args.has("json") ? yield* printJson(ending.success) : 0
    const error = ending.failure
    if (error.reason._tag !== "Suspended" || conversation === undefined || args.has("json")) return yield* error
    return yield* Effect.as(warn(suspensionText(args, conversation, error.reason)), exitCodeOf(error))
  }),
)
