import { readFileSync } from "node:fs"
import { create, toBinary } from "@bufbuild/protobuf"
import { Agent, NodeAgent } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { AgentClientMessageSchema, AgentServerMessageSchema } from "@caretwire/protocol/AgentV1"
import { Scenario, Simulator } from "@caretwire/simulator"
import { Transport } from "@caretwire/transport/Transport"
import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Recording } from "../src/index.ts"
import { withoutSecrets } from "../src/internal/redact.ts"

const TOKEN = "header-0123456789.payload-0123456789abcdef.signature-0123456789"

const steps = [
  { type: "thinking", text: "PRIVATE thought" },
  { type: "call", id: "c1", name: "look", args: { PRIVATE_key: "PRIVATE argument" } },
  { type: "blob", bytes: 20 },
  { type: "exec", field: 99 },
  { type: "unknown", field: 77 },
  { type: "text", text: `PRIVATE answer {{c1}} ${TOKEN}` },
]

const play = (scenario, options) =>
  Effect.gen(function* () {
    const recorder = Recording.recorder(yield* Transport, options)
    const tools = [
      {
        name: "look",
        description: "PRIVATE description",
        run: () => Effect.delay(Effect.succeed("PRIVATE result"), 5),
      },
    ]
    const outcome = yield* Agent.Agent.use((agent) =>
      agent.run({ prompt: "PRIVATE prompt", system: "PRIVATE rule", tools }),
    ).pipe(
      Effect.result,
      Effect.provide(NodeAgent.layerMemory({ credentials: Credentials.layerToken(TOKEN) })),
      Effect.provideService(Transport, recorder.transport),
    )
    return { outcome, recording: yield* Recording.fromText(Recording.toText(recorder.recording()), "turn.json") }
  }).pipe(Effect.provide(Simulator.layer(scenario), { local: true }))

const everything = (recording) =>
  JSON.stringify(
    recording.attempts.map(({ frames, ending }) => [
      ending,
      frames.map(({ payload }) => Buffer.from(payload).toString()),
    ]),
  )

const failing = [...steps, { type: "error", code: "aborted", kind: "BRAND_NEW", title: `PRIVATE title ${TOKEN}` }]

it.live("holds no content and no secret unless content is asked for", () =>
  Effect.gen(function* () {
    const { recording } = yield* play({ replies: [{ steps: failing }] })
    expect(everything(recording)).not.toMatch(/PRIVATE|0123456789/)
    expect(everything(recording)).toContain("look")
  }),
)

it.live("holds no secret even with content", () =>
  Effect.gen(function* () {
    const { recording } = yield* play({ replies: [{ steps: failing }] }, { keepsContent: true })
    for (const kept of ["prompt", "answer", "argument", "result", "title"])
      expect(everything(recording)).toContain(`PRIVATE ${kept}`)
    expect(everything(recording)).not.toContain("0123456789")
  }),
)

it.live("lists what the schema does not know, content or not", () =>
  Effect.gen(function* () {
    const { recording } = yield* play({ replies: [{ steps: failing }] })
    expect(Recording.inspect(recording).unknown.map(({ what }) => what)).toEqual([
      "error code BRAND_NEW",
      "variant 99 of agent.v1.ExecServerMessage",
      "variant 77 of agent.v1.AgentServerMessage",
    ])
  }),
)

it.live("is served again with its retries, and waits for the tools", () =>
  Effect.gen(function* () {
    const first = yield* play({ replies: [{ http: { status: 503 }, steps: [] }, { steps }] }, { keepsContent: true })
    const { outcome, recording } = yield* play(Recording.toScenario(first.recording))
    expect(outcome.success.text).toMatch(/^PRIVATE answer PRIVATE result \*+$/)
    expect(outcome.success.messages.find(({ role }) => role === "tool")).toMatchObject({ isError: false })
    expect(recording.attempts.map(({ ending }) => ending.httpStatus)).toEqual([503, undefined])
  }),
)

it.live("opens and serves a recording of format version 1", () =>
  Effect.gen(function* () {
    const recording = yield* Recording.fromText(
      readFileSync(new URL("fixtures/recording-v1.json", import.meta.url), "utf8"),
      "fixture",
    )
    const { outcome } = yield* play(Recording.toScenario(recording))
    expect(outcome.success.text).toBe("This is the simulator, in turn 1. You said: hello")
  }),
)

it.live("holds no token that came in pieces", () =>
  Effect.gen(function* () {
    const pieces = TOKEN.match(/.{1,7}/g).map((text) => ({ type: "text", text }))
    const { recording } = yield* play({ replies: [{ steps: pieces }] }, { keepsContent: true })
    expect((yield* play(Recording.toScenario(recording))).outcome.success.text).toBe("*".repeat(TOKEN.length))
  }),
)

const quota = { code: "resource_exhausted", details: [{ debug: { error: "ERROR_PRO_USER_USAGE_LIMIT" } }] }

it.live.each([
  ["UnknownModel", { steps: [{ type: "error", code: "invalid_argument", kind: "BAD_MODEL_NAME" }], times: "always" }],
  ["ServiceFailure", { steps: [...steps, { type: "error", code: "internal" }] }],
  ["QuotaExceeded", { steps: [], http: { status: 429, body: JSON.stringify(quota) } }],
])("is served again with the same %s", ([reason, reply]) =>
  Effect.gen(function* () {
    const first = yield* play({ replies: [reply] })
    const again = yield* play(Recording.toScenario(first.recording))
    const edited = yield* play(Recording.toEditableScenario(first.recording))
    expect([first, again, edited].map(({ outcome }) => outcome.failure.reason._tag)).toEqual([reason, reason, reason])
  }),
)

const forced = (step) => ({ ...step, isForced: true })
const everyCall = [
  { type: "call", id: "a", name: "look", args: { at: ["x", 1] } },
  ...[
    { type: "read", id: "b", path: "p", offset: 2, limit: 3 },
    { type: "ls", id: "c", path: "p" },
    {
      type: "grep",
      id: "d",
      pattern: "x",
      mode: "count",
      path: "p",
      glob: "*",
      ignoreCase: true,
      context: 1,
      limit: 2,
      offset: 3,
    },
    { type: "glob", id: "e", pattern: "*" },
    { type: "write", id: "f", path: "p", text: "t", form: "direct" },
    { type: "delete", id: "g", path: "p" },
    { type: "shell", id: "h", command: "c", cwd: "p", timeoutMs: 5, form: "stream" },
    {
      type: "question",
      id: "i",
      title: "t",
      isAsync: false,
      questions: [{ id: "q", prompt: "?", allowMultiple: true, options: [] }],
    },
  ].map(forced),
]

it.live("becomes the named steps that were played", () =>
  Effect.gen(function* () {
    const raw = [
      { type: "exec", name: "fetch", args: { url: "u" } },
      { type: "query", field: 99 },
    ]
    const played = [
      ...everyCall,
      { type: "await" },
      ...raw,
      ...["One ", "text"].map((text) => ({ type: "text", text })),
    ]
    const first = yield* play(
      { callGapMs: 0, replies: [{ callCount: "early", steps: played }] },
      { keepsContent: true },
    )
    const saved = JSON.parse(JSON.stringify(Recording.toEditableScenario(first.recording)))
    const scenario = Schema.decodeUnknownSync(Scenario.Scenario)(saved, { onExcessProperty: "error" })
    const ending = [{ type: "end-turn" }, { type: "checkpoint" }, { type: "close" }]
    expect(scenario.replies).toMatchObject([
      { callCount: "early", steps: [...played.slice(0, -2), { text: "One text" }, ...ending] },
    ])
    const { text, usage } = (yield* play({ ...scenario, callGapMs: 0 })).outcome.success
    expect(first.outcome.success).toMatchObject({ text, usage })
  }),
)

it.live("finds no difference in the simulator's own traffic", () =>
  Effect.gen(function* () {
    const pi = everyCall
      .filter(({ type }) => /read|ls|grep|glob|write|shell/.test(type))
      .map((step) => ({ ...step, id: `pi_${step.id}`, form: "pi" }))
    const played = [
      steps[0],
      ...everyCall,
      { type: "await" },
      ...pi,
      { type: "blob", bytes: 9 },
      { type: "text", text: "ok" },
    ]
    const { recording, outcome } = yield* play({ callGapMs: 0, replies: [{ steps: played }] })
    expect([outcome._tag, Recording.inspect(recording).differences]).toEqual(["Success", []])
  }),
)

const frame = (from, kind, value) => {
  const schema = from === "server" ? AgentServerMessageSchema : AgentClientMessageSchema
  return { ms: 0, from, payload: toBinary(schema, create(schema, { message: { case: kind, value } })) }
}
const update = (kind, value = {}) => frame("server", "interactionUpdate", { message: { case: kind, value } })

it("lists the kinds, fields and orders that the simulator does not send", () => {
  const frames = [
    update("textDelta", { text: "a" }),
    update("summaryStarted"),
    frame("server", "execServerMessage", {
      message: { case: "mcpArgs", value: { toolCallId: "a", skipApproval: true } },
    }),
    update("toolRequestsListed", { callCount: 2 }),
    update("textDelta", { text: "b" }),
    update("turnEnded"),
    update("tokenDelta"),
  ]
  expect(
    Recording.inspect({ attempts: [{ frames, ending: { how: "close" } }] }).differences.map(({ what }) => what),
  ).toEqual([
    "kind summary_started of agent.v1.InteractionUpdate",
    "field skip_approval of agent.v1.McpArgs",
    "order: the model speaks before the context was asked for",
    "order: a call comes before its tool_call_started, or without one",
    "order: the model speaks while a call is open",
    "order: tokenDelta follows turn_ended",
    "order: the call count is not the number of calls that came",
    "order: no checkpoint follows turn_ended",
  ])
})

it("holds no token that a command printed in pieces", () => {
  const frames = TOKEN.match(/.{1,7}/g).map((data) =>
    frame("client", "execClientMessage", {
      message: { case: "shellStream", value: { event: { case: "stdout", value: { data } } } },
    }),
  )
  const { frames: decoded } = Recording.inspect({ attempts: [{ frames: withoutSecrets(frames, [TOKEN]), ending: {} }] })
    .attempts[0]
  expect(decoded.map(({ message }) => message.execClientMessage.shellStream.stdout.data).join("")).toBe(
    "*".repeat(TOKEN.length),
  )
})
