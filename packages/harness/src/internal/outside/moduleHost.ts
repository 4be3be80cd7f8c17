// The process in which a checked module runs, one turn after another. Its argument is the module's URL.
import { AsyncLocalStorage } from "node:async_hooks"
import { setTimeout as sleep } from "node:timers/promises"
import { inspect } from "node:util"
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
let current:
  | { readonly baseUrl: string; readonly controller: AbortController; steer?: (text: string) => void }
  | undefined

/** How long after its turn a client may take to say what became of a steering message. */
const STEERING_GRACE_MS = 1000

const runTool = async (url: string, args: unknown): Promise<string> => {
  const { text, isError } = await callTool(url, args)
  if (isError) throw new Error(text)
  return text
}

const runTurn = async (request: Request, endpoint: string): Promise<void> => {
  const turn: typeof current = (current = { baseUrl: request.baseUrl, controller: new AbortController() })
  const post = async <A>(route: string, body: object): Promise<A> => JSON.parse(await runTool(endpoint + route, body))
  const steered: Array<Promise<void>> = []
  let error: string | undefined
  const report = (message: FromHost): void => void (current === turn && send(message))
  try {
    await client({
      ...request,
      tools: request.tools.map((tool) => ({ ...tool, run: (args) => runTool(tool.url, args) })),
      signal: turn.controller.signal,
      onText: (text) => report({ type: "text", text: String(text) }),
      onThinking: (text) => report({ type: "thinking", text: String(text) }),
      onRetry: () => report({ type: "retry" }),
      approve: (call) => post("approve", call),
      files: {
        read: (path) => post("read", { path }),
        write: (path, text, basis) => post("write", { path, text, basis }),
      },
      onSteer: (steer) => {
        const deliver = async (text: string): Promise<void> => {
          report({ type: "steered", text, status: undefined })
          const isDelivered = await Promise.resolve(steer(text)).catch(() => false)
          report({ type: "steered", text, status: isDelivered ? "delivered" : "undelivered" })
        }
        turn.steer = (text) => void steered.push(origin.run(turn.baseUrl, deliver, text))
      },
    })
  } catch (cause) {
    // As `console.error` would show it, with its fields and its cause.
    error = cause instanceof Error ? inspect(cause) : String(cause)
  }
  delete turn.steer
  if (steered.length > 0) await Promise.race([Promise.all(steered), sleep(STEERING_GRACE_MS)])
  report({ type: "ended", ...(error !== undefined && { error }) })
  current = undefined
}

process.on("message", (message: ToHost) => {
  if (message.type === "cancel") return current?.controller.abort()
  if (message.type === "steer") return current?.steer?.(message.text)
  Object.assign(process.env, message.variables)
  void origin.run(message.request.baseUrl, runTurn, message.request, message.endpoint)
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
