// The stdio MCP server that a checked program is given. It appends each call's tag to the file named by its argument.
import { appendFileSync } from "node:fs"
import { createInterface } from "node:readline"
import { setTimeout as sleep } from "node:timers/promises"

interface Request {
  readonly id?: unknown
  readonly method?: string
  readonly params?: {
    readonly protocolVersion?: string
    readonly arguments?: { tag?: string; ms?: number; fails?: boolean }
  }
}

const answer = async ({ method, params }: Request): Promise<object> => {
  if (method === "ping") return { result: {} }
  if (method === "tools/list") return { result: { tools: [{ name: "work", inputSchema: { type: "object" } }] } }
  if (method === "initialize") {
    const serverInfo = { name: "checker", version: "1" }
    return { result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } }
  }
  if (method !== "tools/call") return { error: { code: -32601, message: "No such method" } }
  const { tag, ms, fails } = params?.arguments ?? {}
  appendFileSync(process.argv[2] ?? "", `${tag}\n`)
  await sleep(ms)
  return { result: { content: [{ type: "text", text: `Result ${tag}.` }], isError: fails } }
}

// The checker's Ctrl-C is for the client, which then ends this input.
process.on("SIGINT", () => {})
createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", async (line) => {
    const request: Request = JSON.parse(line)
    if (request.id !== undefined)
      console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...(await answer(request)) }))
  })
