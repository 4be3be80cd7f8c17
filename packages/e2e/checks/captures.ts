/** The schemas against the field tables, and the built client against the captures. The argument is the folder of both. */
import assert from "node:assert/strict"
import { createHash } from "node:crypto"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { type DescMessage, fromBinary, type MessageInitShape } from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"
import { Agent, Message, NodeAgent, Steps } from "caretwire/agent"
import { AgentV1 } from "caretwire/protocol"
import { Effect, Stream } from "effect"
import { type PlayedRun, withService } from "./capturedService.ts"
import { execute } from "./execute.ts"

const read = (path: string): string => readFileSync(join(process.argv[2] ?? "", path), "utf8")
const readTable = (path: string): Array<Array<string>> =>
  read(path)
    .trimEnd()
    .split("\n")
    .slice(1)
    .map((line) => line.split("\t"))

const client = (baseUrl: string) =>
  NodeAgent.layer({ baseUrl, accessToken: "simulated", proxy: false, modelCache: false })

// Every row of the field table is in the schemas.

const schemas = new Map<string, DescMessage>()
for (const value of [...Object.values(AgentV1), ...Object.values(AiServerV1)])
  if ("kind" in value && value.kind === "message") schemas.set(value.name, value)
const ourName = (name: string): string => name.replace(/^RequestedModel_(\w+)bytes$/, "$1").replaceAll("_", "")
// Attached files go in the prompt's text, and the service's wishes for a sandbox are not followed.
const UNUSED = /Selected|SandboxPolicy|ShellPermissionDenied/
const rows = [
  ...readTable("protocol/fields.tsv").filter(([message = ""]) => !/^(Value|Struct|ListValue)$/.test(message)),
  ...readTable("protocol/extras-fields.tsv").filter((row) => !UNUSED.test(row.join())),
]
for (const [message = "", number, name, , label, oneof] of rows) {
  const schema = schemas.get(ourName(message)) ?? assert.fail(`${message} is missing.`)
  if (!number) continue
  const field = schema.fields.find((candidate) => candidate.number === Number(number))
  assert.deepEqual(
    [field?.name, field?.fieldKind === "list", field?.oneof?.name],
    [name, label === "repeated", oneof || undefined],
    `${message} ${number}`,
  )
}
console.log(`The schemas hold all ${rows.length} rows of the field table.`)

// Every captured frame is decoded and answered.

const tabled = new Set(rows.map(([message = "", number]) => `${ourName(message)} ${number}`))
const unknownFields = (message: ReflectMessage): Array<string> => [
  ...(message.getUnknown() ?? []).map(({ no }) => `${message.desc.name} ${no}`),
  ...message.fields
    .filter((field) => message.isSet(field))
    .flatMap((field): Array<unknown> => (field.fieldKind === "list" ? [...message.get(field)] : [message.get(field)]))
    .flatMap((value) => (isReflectMessage(value) ? unknownFields(value) : [])),
]

const ANSWERS: Readonly<Record<string, string>> = {
  requestContextArgs: "requestContextResult",
  mcpStateExecArgs: "mcpStateExecResult",
  mcpArgs: "mcpResult",
  shellStreamArgs: "shellStream",
}
const update = (
  run: PlayedRun,
  message: NonNullable<MessageInitShape<typeof AgentV1.InteractionUpdateSchema>["message"]>,
): void => run.send({ case: "interactionUpdate", value: { message } })

const captured: Record<string, Array<string>> = JSON.parse(read("captures/frames.json"))
for (const [name, frames] of Object.entries(captured)) {
  const paths: Array<unknown> = []
  const play = async (run: PlayedRun): Promise<void> => {
    for (const payload of frames.map((hex) => Buffer.from(hex, "hex"))) {
      const frame = fromBinary(AgentV1.AgentServerMessageSchema, payload)
      const unknown = unknownFields(reflect(AgentV1.AgentServerMessageSchema, frame))
      assert.deepEqual(
        unknown.filter((field) => tabled.has(field)),
        [],
      )
      run.send(payload)
      if (frame.message.case === "interactionUpdate")
        assert.equal(frame.message.value.message.case, "toolRequestsListed")
      else {
        assert.equal(frame.message.case, "execServerMessage")
        const exec = frame.message.value
        const answer = await run.answerTo(exec.id)
        assert.deepEqual([answer.execId, answer.message.case], [exec.execId, ANSWERS[exec.message.case ?? ""]])
      }
    }
    update(run, { case: "textDelta", value: { text: "done" } })
    update(run, { case: "turnEnded", value: {} })
    run.end("{}")
  }
  const tools = [
    {
      name: "read_file",
      run: (args: Readonly<Record<string, unknown>>) => Effect.sync(() => String(paths.push(args["path"]))),
    },
  ]
  await withService(play, async (url) => {
    const turn = Agent.Agent.use((agent) => agent.run({ prompt: "go", tools, retries: 0 }))
    assert.equal((await Effect.runPromise(Effect.provide(turn, client(url)))).text, "done")
  })
  assert.deepEqual(paths, { twoSteps: ["a.txt"], threeCalls: ["a.txt", "b.txt"], contextAndShell: [] }[name])
  console.log(`The ${frames.length} frames of ${name} are decoded, and each exec is answered.`)
}

// The refusal of a retired model names its successor, from either form of its detail.

for (const dropped of [undefined, "debug", "value"]) {
  const body = JSON.stringify(JSON.parse(read("captures/retired-model.json")), (key, value) =>
    key === dropped ? undefined : value,
  )
  await withService(
    async (run) => run.end(body),
    async (url) => {
      const turn = Agent.Agent.use((agent) => agent.run({ prompt: "go", model: "composer-2" }))
      const error = await Effect.runPromise(Effect.provide(Effect.flip(turn), client(url)))
      assert.deepEqual(error.reason, {
        _tag: "UnknownModel",
        model: "composer-2",
        isRetired: true,
        successor: "composer-2.5",
      })
      assert.match(error.message, /Composer 2 is retired.*suggests composer-2\.5/)
    },
  )
}
console.log("A retired model fails as one, with its successor.")

// The captured Run, rebuilt from its rows, at its own pace but for the long pauses.

const LONGEST_PAUSE_MS = 300
const timeline = readTable("captures/parallel-run.tsv")
const fillerOf = (row: number, size: number): string => String.fromCharCode(97 + (row % 26)).repeat(size)
const wholeText = timeline.map(([, , kind, size], row) => (kind === "text" ? fillerOf(row, Number(size)) : "")).join("")

const playParallelRun = async (run: PlayedRun): Promise<void> => {
  const request = await run.request()
  const answers: Array<Promise<void>> = []
  const exec = (
    id: number,
    message: NonNullable<MessageInitShape<typeof AgentV1.ExecServerMessageSchema>["message"]>,
  ) => {
    run.send({ case: "execServerMessage", value: { id, message } })
    return run.answerTo(id)
  }
  const announce = (kind: "partialToolCall" | "toolCallStarted" | "toolCallCompleted") => (call: number) =>
    update(run, {
      case: kind,
      value: { callId: `call-${call}`, toolCall: { tool: { case: "mcpToolCall", value: {} } } },
    })
  const plays: Readonly<Record<string, (detail: number, row: number) => unknown>> = {
    heartbeat: () => update(run, { case: "heartbeat", value: {} }),
    "get-blob": async (_, id) => {
      const blobId = request.conversationState?.rootPromptMessagesJson[0] ?? assert.fail("No blob is named.")
      const { message } = await run.blob({ id, message: { case: "getBlobArgs", value: { blobId } } })
      assert.equal(message.case, "getBlobResult")
      assert.deepEqual(
        createHash("sha256")
          .update(message.value.blobData ?? "")
          .digest(),
        Buffer.from(blobId),
      )
    },
    "set-blob": (size, id) => {
      const blobData = Buffer.alloc(size, id)
      const blobId = createHash("sha256").update(blobData).digest()
      return run.blob({ id, message: { case: "setBlobArgs", value: { blobId, blobData } } })
    },
    "context-exec": () => exec(0, { case: "requestContextArgs", value: {} }),
    thinking: (size, row) =>
      update(run, { case: "thinkingDelta", value: { text: fillerOf(row, size), thinkingStyle: 1 } }),
    "thinking-done": () => update(run, { case: "thinkingCompleted", value: {} }),
    text: (size, row) => update(run, { case: "textDelta", value: { text: fillerOf(row, size) } }),
    tokens: (tokens) => update(run, { case: "tokenDelta", value: { tokens } }),
    "call-partial": announce("partialToolCall"),
    "call-started": announce("toolCallStarted"),
    "call-completed": announce("toolCallCompleted"),
    "call-exec": (call) =>
      answers.push(
        exec(call, { case: "mcpArgs", value: { toolName: "whoami", toolCallId: `call-${call}` } }).then(({ message }) =>
          assert.equal(message.case === "mcpResult" && message.value.result.case, "success"),
        ),
      ),
    "(all results in)": () => Promise.all(answers),
    checkpoint: () =>
      run.send({
        case: "conversationCheckpointUpdate",
        value: { tokenDetails: { usedTokens: 9000, maxTokens: 200_000 } },
      }),
    "step-completed": () => update(run, { case: "stepCompleted", value: {} }),
    "turn-ended": () => update(run, { case: "turnEnded", value: {} }),
  }
  for (const [row, [ms, , kind = "", detail]] of timeline.entries()) {
    const pause = Number(ms) - Number(timeline[row - 1]?.[0] ?? ms)
    if (pause > 1) await sleep(Math.min(pause, LONGEST_PAUSE_MS))
    await (plays[kind] ?? assert.fail(`The kind ${kind} is unknown.`))(Number(detail), row)
  }
  run.end("{}")
}

await withService(playParallelRun, async (url) => {
  const home = mkdtempSync(join(tmpdir(), "caretwire-captures-"))
  process.on("exit", () => rmSync(home, { recursive: true, force: true }))
  const server = { command: process.execPath, args: [resolve("packages/cli/test/fixtures/mcp.mjs")] }
  writeFileSync(join(home, "mcp.json"), JSON.stringify({ mcpServers: { server } }))
  const flags = ["--json", "--retries", "0", "--base-url", url, "--mcp-config", join(home, "mcp.json")]
  const { stdout } = await execute(process.execPath, [resolve("dist/cli/src/bin.js"), "run", ...flags, "go"], {
    env: { HOME: home, CURSOR_ACCESS_TOKEN: "simulated" },
  })
  const events: Array<{ type: string; text?: string }> = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))
  assert.equal(events.filter(({ type }) => type === "tool-call").length, 3)
  assert.partialDeepStrictEqual(events.at(-1), { type: "finish", text: wholeText })
})
console.log("run completes the captured Run, with its text and its three calls.")

await withService(playParallelRun, async (url) => {
  const twoSteps = Effect.gen(function* () {
    const steps = yield* Steps.Steps
    const step = (messages: ReadonlyArray<Message.Message>) =>
      Stream.runCollect(steps.stream({ messages, tools: [{ name: "whoami" }] }))
    const first = yield* step([Message.user("go")])
    const calls = first.filter((event) => event.type === "tool-call")
    assert.equal(calls.length, 3)
    const textOf = (events: typeof first): string =>
      events.map((event) => (event.type === "text" ? event.text : "")).join("")
    const second = yield* step([
      Message.user("go"),
      { role: "assistant", content: [{ type: "text", text: textOf(first) }, ...calls] },
      ...calls.map(({ id, name }) => ({ role: "tool" as const, id, name, content: [], isError: false })),
    ])
    assert.equal(textOf(first) + textOf(second), wholeText)
  })
  await Effect.runPromise(Effect.provide(twoSteps, client(url)))
})
console.log("Steps gives those three calls in one step.")
