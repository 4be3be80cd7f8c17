// An effect/ai Chat that runs its own Toolkit. Drop the simulator and use NodeAgent.layer() for the real service.
import { NodeAgent } from "caretwire"
import * as Cursor from "caretwire/effect-ai"
import { Simulator } from "caretwire/simulator"
import { Effect, Layer, Schema } from "effect"
import { Chat, Tool, Toolkit } from "effect/ai"

const Maths = Toolkit.make(
  Tool.make("add", { parameters: Schema.Struct({ a: Schema.Finite, b: Schema.Finite }), success: Schema.Finite }),
)

const program = Effect.gen(function* () {
  const chat = yield* Chat.empty
  let response = yield* chat.generateText({ prompt: "Please add 2 and 3", toolkit: Maths })
  while (response.finishReason === "tool-calls") response = yield* chat.generateText({ prompt: [], toolkit: Maths })
  return response.text
})

const Handlers = Maths.toLayer({ add: ({ a, b }) => Effect.succeed(a + b) })
const Model = Cursor.model("composer-2.5").pipe(
  Layer.provide(NodeAgent.layerMemory()),
  Layer.provide(Simulator.layer()),
)

console.log(await Effect.runPromise(Effect.provide(program, Layer.merge(Handlers, Model))))
