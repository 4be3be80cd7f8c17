import * as Agent from "@caretwire/agent/Agent"
import { Transport } from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import type { Command, Invocation } from "../Command.ts"
import { type Failure, misuse } from "../failures.ts"
import { readImage, readText, writeText } from "../files.ts"
import { mcpTools } from "../mcp.ts"
import { display } from "../output/Display.ts"
import { printEvents } from "../output/jsonLines.ts"
import { warn } from "../output/print.ts"
import { type Services, settingsOf, withServices } from "../services.ts"

/** An agent whose turns are written to `file` when the scope closes, however they end. */
const recordingAgent = Effect.fnUntraced(function* (
  args: Invocation,
  file: string,
): Effect.fn.Return<Agent.Service, Failure, Services> {
  const Recording = yield* Effect.promise(() => import("@caretwire/harness/Recording"))
  const secrets = [process.env["CURSOR_API_KEY"]?.trim() ?? ""]
  const recorder = Recording.recorder(yield* Transport, { keepsContent: args.has("record-content"), secrets })
  const save = Effect.suspend(() => writeText(file, Recording.toText(recorder.recording())))
  // A path that cannot be written should not cost a turn.
  yield* save
  yield* Effect.addFinalizer(() => Effect.catch(save, ({ message }) => warn(message)))
  const layer = Layer.provide(Layer.fresh(Agent.layer(settingsOf(args))), Layer.succeed(Transport, recorder.transport))
  return Context.get(yield* Layer.build(layer), Agent.Agent)
})

export const run: Command = withServices(
  Effect.fnUntraced(function* (args, options) {
    const words = args.operands.join(" ")
    const prompt = words === "-" ? yield* readText("-") : words
    const images = yield* Effect.forEach(args.texts("image"), readImage)
    const [conversation, record] = [args.text("conversation"), args.text("record")]
    if (prompt.trim() === "" && images.length === 0 && (conversation === undefined || words === "-"))
      return yield* misuse("Give a prompt, or - to read one from standard input.")
    if (args.has("record-content") && record === undefined)
      return yield* misuse("--record-content needs --record FILE.")

    const tools = yield* mcpTools(args, options.ca)
    const agent = record === undefined ? yield* Agent.Agent : yield* recordingAgent(args, record)
    const show = args.has("json") ? printEvents : yield* display
    return yield* Stream.runForEachArray(agent.stream({ prompt, images, conversation, tools }), show)
  }),
)
