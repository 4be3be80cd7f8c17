import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import * as Protocol from "@agentclientprotocol/sdk"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import * as Simulator from "@caretwire/simulator/Simulator"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { expect, onTestFinished } from "vitest"
import * as Acp from "@caretwire/adapters/Acp"
import { say } from "./support.ts"

export const edit = (id, oldText, newText, path = "a.txt") => ({ type: "edit", id, path, oldText, newText })

/** An editor on the SDK's own client, with a project, its buffers, and a user who gives `answers` in turn and then none. */
export const start = async (
  replies,
  { capabilities = {}, answers = [], turn = {}, undo = false, runsCommands = false, files = {}, deny = [] } = {},
) => {
  const home = mkdtempSync(join(tmpdir(), "caretwire-acp-"))
  // The editor knows the project by a link, as it does /tmp on macOS.
  const cwd = join(home, "link")
  mkdirSync(join(home, "project"))
  symlinkSync(join(home, "project"), cwd)
  const path = (name) => join(cwd, name)
  for (const [name, text] of Object.entries({ "a.txt": "one\ntwo\nthree\n", ...files })) {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), text)
  }
  const [updates, asked, opened, commands, reads, buffers] = [[], [], [], [], [], new Map()]
  const state = { closed: 0 }

  const runtime = ManagedRuntime.make(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ replies })))
  const simulator = await runtime.runPromise(Effect.service(Simulator.Simulator))
  const [toAgent, toEditor] = [new TransformStream(), new TransformStream()]
  const served = runtime.runPromise(
    Acp.serve(toAgent.readable, toEditor.writable, {
      loginArgs: ["--login"],
      describe: () => Effect.succeed({ cwd, title: "A title" }),
      open: Effect.fnUntraced(function* (opening) {
        opened.push(opening)
        yield* Effect.addFinalizer(() => Effect.sync(() => state.closed++))
        const send = Object.keys(files).some((name) => name.endsWith("SKILL.md")) ? ["skills"] : []
        const real = yield* NodeWorkspace.make({ root: opening.cwd, editor: opening.editor, undo, send, deny })
        if (runsCommands)
          return { turn: { workspace: yield* Effect.acquireRelease(Effect.succeed(real), ({ close }) => close) } }
        const workspace = {
          ...real,
          assess: (action) => (action._tag === "Shell" ? Effect.succeed({ needs: ["shell"] }) : real.assess(action)),
          shell: ({ command, granted = [] }, onOutput) => {
            commands.push([command, ...granted].join(" +"))
            const output = { stream: "stdout", text: "```\nok\n" }
            return Effect.as(onOutput(output), { output: [output], exit: { _tag: "Exited", code: 0 }, durationMs: 1 })
          },
        }
        return { turn: { workspace, ...turn } }
      }),
    }),
  )
  const connection = Protocol.client()
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params, signal }) => {
      asked.push({ ...params, signal, wasShown: updates.some((one) => one.toolCallId === params.toolCall.toolCallId) })
      const answer = answers.shift() ?? (() => new Promise(() => {}))
      return { outcome: { outcome: "selected", optionId: typeof answer === "string" ? answer : await answer() } }
    })
    .onRequest("elicitation/create", ({ params }) => (asked.push(params), answers.shift()))
    .onRequest("fs/read_text_file", ({ params }) => {
      reads.push(params.path)
      return { content: buffers.get(params.path) ?? readFileSync(params.path, "utf8") }
    })
    .onRequest("fs/write_text_file", ({ params }) => void buffers.set(params.path, params.content))
    .connect(Protocol.ndJsonStream(new WritableStream({ write: (chunk) => input.write(chunk) }), toEditor.readable))
  const input = toAgent.writable.getWriter()
  const leave = () => (input.close().catch(() => {}), served)
  onTestFinished(async () => {
    await leave()
    connection.close()
    await runtime.dispose()
    rmSync(home, { recursive: true })
    expect(simulator.runs().flatMap((run) => run.violations)).toEqual([])
  })

  const { agent } = connection
  const hello = await agent.request("initialize", { protocolVersion: 1, clientCapabilities: capabilities })
  const session = await agent.request("session/new", { cwd, mcpServers: [] })
  const { sessionId } = session
  const request = (method, params, options) => agent.request(method, { sessionId, ...params }, options)
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind)
  return {
    cwd,
    path,
    hello,
    session,
    updates,
    asked,
    opened,
    commands,
    reads,
    buffers,
    state,
    simulator,
    request,
    of,
    leave,
    /** Several messages in one write, as a pipe may deliver them. */
    burst: (...messages) =>
      input.write(
        Buffer.from(
          messages
            .map(
              ({ params, ...rest }) =>
                `${JSON.stringify({ jsonrpc: "2.0", ...rest, params: { sessionId, ...params } })}\n`,
            )
            .join(""),
        ),
      ),
    statuses: async () => {
      const stored = await runtime.runPromise(ConversationStore.use((store) => store.read(sessionId)))
      return [...(stored?.turns.values() ?? [])].map(({ status }) => status)
    },
    prompt: (prompt = "Go") =>
      request("session/prompt", { prompt: typeof prompt === "string" ? [say(prompt)] : prompt }),
    cancel: () => agent.notify("session/cancel", { sessionId }),
    said: () =>
      of("agent_message_chunk")
        .map(({ content }) => content.text)
        .join(""),
    /** Each call, as the editor holds it after all its updates. */
    calls: () =>
      of("tool_call").map(({ toolCallId }) =>
        Object.assign({}, ...updates.filter((one) => one.toolCallId === toolCallId)),
      ),
    file: (name = "a.txt") => readFileSync(path(name), "utf8"),
  }
}
