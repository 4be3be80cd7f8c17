import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import { ConversationStore, Message, NodeAgent, Steps } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { AgentV1 } from "@caretwire/protocol"
import { LoopbackServer, Simulator } from "@caretwire/simulator"
import { Transport } from "@caretwire/transport/Transport"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Deferred, Effect, Layer, Redacted, Stream } from "effect"
import { Agent } from "@caretwire/agent/Agent"
import { call, fail, inTime, runs, say, simulated, turn } from "./support.ts"

/** A simulator that lists these models. `sent` gets each call to Run, with its request decoded. */
const watched = (sent, models = [], replies = []) => {
  const { GetUsableModelsResponseSchema: Listing } = AgentV1
  const watching = Transport.useSync((transport) => ({
    ...transport,
    unary: ({ path }) =>
      Effect.sync(() =>
        toBinary(Listing, create(Listing, { models: path.endsWith("/GetUsableModels") ? models.shift() : [] })),
      ),
    duplex: (given) => {
      sent.push({ ...given, ...fromBinary(AgentV1.AgentClientMessageSchema, given.opening).message.value })
      return transport.duplex(given)
    },
  }))
  return Effect.provide(
    NodeAgent.layerMemory().pipe(
      Layer.provide(Layer.effect(Transport, watching)),
      Layer.provide(Simulator.layer({ replies })),
    ),
  )
}

const maxModes = (sent) =>
  sent.map(({ modelDetails, requestedModel }) => [modelDetails.maxMode ?? false, requestedModel.maxMode])

it.effect("sends a listed model's max mode in both places, without a list having been asked for", () => {
  const sent = []
  return Effect.map(turn({ model: "claude-x" }), () => expect(maxModes(sent)).toEqual([[true, true]])).pipe(
    watched(sent, [[{ modelId: "claude-x", maxMode: true }]]),
  )
})

it.effect("fetches the list again when the service demands max mode", () => {
  const sent = []
  const lists = [false, true].map((maxMode) => [{ modelId: "claude-x", maxMode }])
  return Effect.map(turn({ model: "claude-x" }), () =>
    expect(maxModes(sent).join()).toBe("false,false,true,true"),
  ).pipe(watched(sent, lists, [{ steps: [fail("invalid_argument", { kind: "MAX_MODE_REQUIRED" })] }]))
})

it.effect("passes a turn's own deadlines on, hides the built-in tools, and names no working folder", () => {
  const sent = []
  return Effect.map(turn({ deadlines: { connect: 11, write: 12 } }), () => {
    expect(sent).toMatchObject([{ deadlines: { connect: 11, write: 12 } }])
    expect(sent[0].headers["x-cursor-agent-allowed-tools"]).toBe("mcp_tool_call,get_mcp_tools_tool_call")
    expect(Buffer.from(sent[0].opening).includes(process.cwd())).toBe(false)
  }).pipe(watched(sent))
})

it.effect("offers the web tools to a caller who decides on them", () => {
  const [sent, asked] = [[], []]
  return Effect.map(turn({ approve: ({ kind }) => Effect.sync(() => asked.push(kind) > 0) }), ({ of }) => {
    expect([asked, of("notice")]).toEqual([["web-search"], []])
    expect(sent[0].headers["x-cursor-agent-allowed-tools"]).toContain("web_search_tool_call")
  }).pipe(watched(sent, [], [{ steps: [{ type: "query", field: 2 }, say("ok")] }]))
})

it.effect.each([
  [{ model: "composer-2.5" }, "composer-2.5", { fast: "false" }],
  [{ model: "gpt-5.4-high" }, "gpt-5.4", { reasoning: "high" }],
  [{ model: "gpt-5.4-high", modelParameters: { context: "1m" } }, "gpt-5.4-high", { context: "1m" }],
])("sends %j with the right id and parameters", ([options, model, parameters]) =>
  Effect.map(Effect.andThen(turn(options), runs), ([run]) =>
    expect([run.model, run.parameters]).toEqual([model, parameters]),
  ).pipe(simulated([])),
)

it.effect("gives a conversation a new wire id under another account", () => {
  let account = "ann"
  const token = Effect.sync(() => ({ value: Redacted.make("token"), account, source: "token" }))
  return Effect.gen(function* () {
    yield* turn({ conversation: "c" })
    account = "bob"
    yield* turn({ conversation: "c" })
    const [first, second] = yield* runs
    expect([second.conversationId === first.conversationId, second.history.length]).toEqual([false, 3])
    expect((yield* ConversationStore.ConversationStore.use((store) => store.read("c"))).blobs.size).toBe(0)
  }).pipe(
    simulated([{ steps: [{ type: "blob", bytes: 9 }, say("ok")] }, { steps: [say("ok")], isPlain: true }], {
      credentials: Layer.succeed(Credentials.Credentials, { token, offlineId: Effect.undefined }),
    }),
  )
})

it.effect("keeps the checkpoint when a mistyped model is refused", () =>
  Effect.gen(function* () {
    const stored = ConversationStore.ConversationStore.use((store) => store.read("c"))
    yield* turn({ conversation: "c" })
    const before = yield* stored
    expect((yield* turn({ conversation: "c", model: "typo" })).error.reason._tag).toBe("UnknownModel")
    const { messages, blobs, wire } = yield* stored
    expect([blobs.size, messages, blobs, wire]).toEqual([1, before.messages, before.blobs, before.wire])
  }).pipe(simulated([{ steps: [{ type: "blob", bytes: 9 }, say("ok")] }])),
)

it.effect("counts the wait for a conversation towards the turn's deadline", () =>
  Effect.gen(function* () {
    yield* ConversationStore.ConversationStore.use((store) => store.lease("c", "fail"))
    expect((yield* turn({ conversation: "c", deadlines: { turn: 2000 } })).error.message).toMatch(/timed out.*waiting/)
  }).pipe(simulated([])),
)

it.effect.each([{ history: [{ role: "user", content: "hi" }] }, { tools: {} }, { prompt: 7 }, { images: ["a.png"] }])(
  "refuses the untyped options %j with a typed error",
  (options) =>
    Effect.map(turn(options), ({ error }) => expect(error.reason._tag).toBe("InvalidInput")).pipe(simulated([])),
)

const step = (request) =>
  inTime(Steps.Steps.use((steps) => Stream.runCollect(steps.stream({ tools: [{ name: "work" }], ...request }))))

it.effect("refuses a duration of Steps that it cannot read", () =>
  Effect.map(Effect.flip(step({ messages: [Message.user("hi")] })), ({ message }) =>
    expect(message).toMatch(/parkTimeout/),
  ).pipe(simulated([], { parkTimeout: "5m" })),
)

it.effect("puts the default system prompt in front of a step's own", () =>
  Effect.map(Effect.andThen(step({ messages: [Message.user("hi")], system: "Own" }), runs), ([{ rules }]) =>
    expect(rules).toEqual(["Default\n\nOwn", expect.stringMatching(/prefer it to a built-in tool: work\.$/)]),
  ).pipe(simulated([], { defaults: { system: "Default" } })),
)

it.effect("gives a final answer again once, and never to another chat that is alike", () =>
  Effect.gen(function* () {
    const asked = [Message.user("hi")]
    const called = { role: "assistant", content: [{ type: "tool-call", id: "a", name: "work", args: {} }] }
    const messages = [...asked, called, { role: "tool", id: "a", name: "work", content: [], isError: false }]
    const answer = Effect.map(step({ messages }), ([{ text }]) => text)
    const loop = Effect.andThen(step({ messages: asked }), answer)
    expect([yield* loop, yield* loop]).toEqual(["one", "two"])
    expect([yield* answer, yield* answer]).toEqual(["two", "three"])
  }).pipe(simulated(["one", "two", "three"].map((text) => ({ steps: [call("a"), say(text)] })))),
)

it.live("takes the model from CURSOR_MODEL, and moves 30 MB of blobs beside another turn", () =>
  Effect.gen(function* () {
    const blobs = Array.from({ length: 3 }, () => ({ type: "blob", bytes: 10_000_000 }))
    const { url, simulator, connections } = yield* LoopbackServer.make({
      replies: [{ when: "large", steps: [...blobs, say("ok")] }],
    })
    const both = Agent.use((agent) =>
      Effect.forEach(["large", "small"], (prompt) => agent.run({ prompt }), { concurrency: 2 }),
    )
    yield* Effect.tap(both, () => Effect.sync(() => expect(connections()).toBe(1))).pipe(
      Effect.provide(NodeAgent.layer({ baseUrl: url, accessToken: "token", proxy: false, modelCache: false })),
      Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown({ CURSOR_MODEL: "composer-9" })),
    )
    expect(simulator.runs()).toMatchObject(Array(2).fill({ model: "composer-9", violations: [], hasEndedTurn: true }))
  }),
)

it.effect("makes one image's blob at a time for a server that asks for it 500 times and never reads", () =>
  Effect.gen(function* () {
    const MIB = 2 ** 20
    const heldAtFirstWrite = yield* Deferred.make()
    const greedy = Transport.useSync((transport) => ({
      ...transport,
      duplex: ({ opening }) => {
        const { conversationState } = fromBinary(AgentV1.AgentClientMessageSchema, opening).message.value
        const ask = { case: "getBlobArgs", value: { blobId: conversationState.rootPromptMessagesJson[1] } }
        const frames = Array.from({ length: 500 }, (_, id) => ({
          type: "message",
          message: create(AgentV1.AgentServerMessageSchema, {
            message: { case: "kvServerMessage", value: { id, message: ask } },
          }),
        }))
        const before = process.memoryUsage().arrayBuffers
        const send = ([first]) =>
          Deferred.succeed(heldAtFirstWrite, [first.length, process.memoryUsage().arrayBuffers - before])
        return Effect.succeed({
          messages: Stream.concat(Stream.fromArray(frames), Stream.never),
          send: (batch) => Effect.flatMap(send(batch), (isFirst) => (isFirst ? Effect.never : Effect.void)),
        })
      },
    }))
    const image = { type: "image", mediaType: "image/png", data: new Uint8Array(MIB) }
    const history = [Message.user("Look.", [image]), Message.assistant("Seen.")]
    const layer = NodeAgent.layerMemory().pipe(
      Layer.provide(Layer.effect(Transport, greedy)),
      Layer.provide(Simulator.layer()),
    )
    yield* Effect.forkChild(
      Effect.provide(
        Agent.use((agent) => agent.run({ prompt: "Again.", history })),
        layer,
      ),
    )
    const [written, held] = yield* Deferred.await(heldAtFirstWrite)
    expect(written).toBeGreaterThan(MIB)
    expect(held).toBeLessThan(20 * MIB)
  }),
)
