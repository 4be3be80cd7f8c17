// The agent mends a failing test in a scratch copy of ./cart, with real files and a real shell in a sandbox. It needs
// no account: a simulator on loopback plays the model from a script.
import { fileURLToPath } from "node:url"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Agent, type AgentEvent, LocalSandbox, NodeAgent, NodeWorkspace } from "caretwire"
import { LoopbackServer } from "caretwire/simulator"
import { Console, Effect, FileSystem, Stream } from "effect"
import { scenario } from "./cart-scenario.ts"

const print = (label: string, text: string) =>
  Console.log(label.padEnd(8) + text.trimEnd().replaceAll("\n", `\n${" ".repeat(8)}`))

const show = (event: AgentEvent.AgentEvent) => {
  if (event.type === "tool-call")
    return print(event.name, String(event.args.command ?? event.args.pattern ?? event.args.path))
  if (event.type === "tool-progress") return print("", event.text)
  if (event.type === "tool-result" && event.diff) return print("", event.diff)
  if (event.type !== "finish") return Effect.void
  const changed = event.changedFiles?.map(({ path }) => path).join("\n") || "nothing"
  return Effect.andThen(print("answer", event.text), print("changed", changed))
}

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const root = yield* fs.makeTempDirectoryScoped({ prefix: "caretwire-cart-" })
  // This file runs from examples/dist.
  yield* fs.copy(fileURLToPath(new URL("../cart", import.meta.url)), root)
  const { url } = yield* LoopbackServer.make(scenario)

  // Only because the script's commands are fixed may they run without a sandbox. Do not do this with a real model.
  const status = yield* (yield* LocalSandbox.make).status
  const isConfined = status._tag === "Working"
  yield* print("sandbox", isConfined ? status.name : `${status.reason}\nThe demo's fixed commands run unconfined.`)
  const workspace = yield* NodeWorkspace.make({
    root,
    allow: isConfined ? ["write", "shell"] : ["write", "shell", "unconfined"],
  })
  yield* Agent.stream({ prompt: "The test fails. Find the bug and mend it.", workspace }).pipe(
    Stream.runForEach(show),
    Effect.provide(NodeAgent.layer({ baseUrl: url, accessToken: "simulated", httpVersion: "http2", proxy: false })),
  )

  // The model's word is no proof, so run the test once more.
  const { exit } = yield* workspace.shell({ command: "node test.js" })
  if (exit._tag !== "Exited" || exit.code !== 0) return yield* Effect.fail(new Error("The test still fails."))
  yield* print("checked", "node test.js exits with 0")
})

NodeRuntime.runMain(program.pipe(Effect.scoped, Effect.provide(NodeServices.layer)))
