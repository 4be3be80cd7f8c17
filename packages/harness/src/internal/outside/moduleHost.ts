// The process in which a checked module runs, one turn after another. Its argument is the module's URL.
import { AsyncLocalStorage } from "node:async_hooks"
import type { Client, Request } from "../../Glue.ts"
import { callTool } from "./callTool.ts"
import type { FromHost, ToHost } from "./hostMessages.ts"

const send = (message: FromHost): void => void process.send?.(message)

const { default: client, supports = [] }: { default: Client; supports?: unknown } = await import(process.argv[2] ?? "")
if (typeof client !== "function") {
  console.error("The module's default export must be a function that runs one turn.")
  process.exit(1)
}

/** The simulator that the running code was started for. */
const origin = new AsyncLocalStorage<string>()
let current: { readonly baseUrl: string; readonly controller: AbortController } | undefined

const runTool = async (url: string, args: unknown): Promise<string> => {
  const { text, isError } = await callTool(url, args)
  if (isError) throw new Error(text)
  return text
}

const runTurn = async (request: Request): Promise<void> => {
  const turn = (current = { baseUrl: request.baseUrl, controller: new AbortController() })
  const report = (message: FromHost): void => void (current === turn && send(message))
  try {
    await client({
      ...request,
      tools: request.tools.map((tool) => ({ ...tool, run: (args) => runTool(tool.url, args) })),
      signal: turn.controller.signal,
      onText: (text) => report({ type: "text", text: String(text) }),
      onThinking: (text) => report({ type: "thinking", text: String(text) }),
      onRetry: () => report({ type: "retry" }),
    })
    report({ type: "ended" })
  } catch (error) {
    report({ type: "ended", error: (error instanceof Error && error.stack) || String(error) })
  }
  current = undefined
}

process.on("message", (message: ToHost) => {
  if (message.type === "cancel") return current?.controller.abort()
  Object.assign(process.env, message.variables)
  void origin.run(message.request.baseUrl, runTurn, message.request)
})
process.on("uncaughtException", (error) => {
  // A connection that an earlier case left open fails when its simulator closes. That is not this turn's crash.
  const from = origin.getStore()
  if (from !== undefined && from !== current?.baseUrl) return
  console.error(error)
  process.exit(1)
})
process.on("disconnect", () => process.exit())
send({ type: "ready", supports })
