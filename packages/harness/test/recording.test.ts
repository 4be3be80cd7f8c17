import { readFileSync } from "node:fs"
import { Agent, NodeAgent } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { Transport } from "@caretwire/transport/Transport"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Recording } from "../src/index.ts"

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
  ["ServiceFailure", { steps: [...steps, { type: "error", code: "internal" }] }],
  ["QuotaExceeded", { steps: [], http: { status: 429, body: JSON.stringify(quota) } }],
])("is served again with the same %s", ([reason, reply]) =>
  Effect.gen(function* () {
    const first = yield* play({ replies: [reply] })
    const again = yield* play(Recording.toScenario(first.recording))
    expect([first, again].map(({ outcome }) => outcome.failure.reason._tag)).toEqual([reason, reason])
  }),
)
