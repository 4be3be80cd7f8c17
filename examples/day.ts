// A day's job in a scratch project, with real files and real processes. The agent plans, gets approval, starts a server,
// edits under a project rule, has a subagent review the change and checks the server. Then the job is undone. It needs no
// account: a simulator on loopback plays the model from a script.
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import {
  Agent,
  type AgentEvent,
  LocalSandbox,
  NodeAgent,
  NodeWorkspace,
  type Planning,
  Undo,
  Workspace,
} from "caretwire"
import { LoopbackServer } from "caretwire/simulator"
import { Console, Effect, FileSystem, Stream } from "effect"
import { project, scenario } from "./day-scenario.ts"

const print = (label: string, text: string) => Console.log(label.padEnd(10) + text.trim().replaceAll("\n", " | "))

const show = (event: AgentEvent.AgentEvent, who = "agent"): Effect.Effect<void> => {
  switch (event.type) {
    case "subagent":
      return show(event.event, "reviewer")
    case "mode":
      return print("mode", event.mode)
    case "todos":
      return print("todos", event.todos.map(({ status, content }) => `${content}: ${status}`).join("\n"))
    case "tool-call":
      return print(who, `${event.name} ${event.args.command ?? event.args.path ?? ""}`)
    case "tool-result": {
      const text = event.content.map((part) => (part.type === "text" ? part.text : "")).join("")
      return event.isError ? print("refused", text) : Effect.void
    }
    case "finish":
      return print(who, `says: ${event.answer}`)
    default:
      return Effect.void
  }
}

// A real program would ask its user here.
const onProposal: Planning.Handler = (proposal) =>
  proposal.type === "plan" ? Effect.as(print("approved", proposal.plan), true) : Effect.succeed(false)

const job = Effect.gen(function* () {
  const workspace = yield* Workspace.Workspace
  const turn = Agent.stream({
    prompt: "Make the site greet our guests.",
    workspace,
    mode: "plan",
    onProposal,
    subagents: {
      kinds: [{ name: "reviewer", description: "Reviews a change.", system: "Name each fault.", readonly: true }],
    },
  })
  yield* Stream.runForEach(turn, (event) => show(event))
  for (const { status, command } of yield* workspace.background?.list ?? Effect.succeed([]))
    yield* print(status, command)
})

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const root = yield* fs.makeTempDirectoryScoped({ prefix: "caretwire-day-" })
  yield* fs.makeDirectory(`${root}/.cursor/rules`, { recursive: true })
  for (const [path, text] of Object.entries(project)) yield* fs.writeFileString(`${root}/${path}`, text)
  const showPage = Effect.flatMap(fs.readFileString(`${root}/index.html`), (text) => print("page", text))
  const { url, simulator } = yield* LoopbackServer.make(scenario)

  // Only because the script's commands are fixed may they run without a sandbox. Do not do this with a real model.
  const status = yield* (yield* LocalSandbox.make).status
  const isConfined = status._tag === "Working"
  yield* print("sandbox", isConfined ? status.name : "none works here, so the demo's fixed commands run unconfined")

  // The server ends with the workspace's Layer.
  yield* Effect.provide(job, [
    NodeWorkspace.layer({ root, allow: isConfined ? ["write", "shell"] : ["write", "shell", "unconfined"] }),
    NodeAgent.layer({ baseUrl: url, accessToken: "simulated", proxy: false }),
  ])
  yield* showPage

  // The rule is for HTML files, so it was sent into the turn when the model came to one.
  const [run] = simulator.runs()
  for (const { text, state } of run?.injections ?? []) yield* print("rule", `${state}: ${text}`)

  const { restored } = yield* Undo.undo({ root })
  yield* print("undone", restored.map(({ path }) => path).join("\n"))
  yield* showPage
})

NodeRuntime.runMain(program.pipe(Effect.scoped, Effect.provide(NodeServices.layer)))
