// The stdio MCP server that a checked program is given. Its argument is the tool, to whose URL it passes each call.
import type * as Glue from "../../Glue.ts"
import { callTool } from "./callTool.ts"
import { Lines } from "./Lines.ts"

const { name, description, parameters, url }: Glue.Request["tools"][number] = JSON.parse(process.argv[2] ?? "")

interface Request {
  readonly id?: unknown
  readonly method?: string
  readonly params?: {
    readonly protocolVersion?: string
    readonly arguments?: unknown
  }
}

const answer = async ({ method, params }: Request): Promise<object> => {
  if (method === "ping") return { result: {} }
  if (method === "tools/list") return { result: { tools: [{ name, description, inputSchema: parameters }] } }
  if (method === "initialize") {
    const serverInfo = { name: "checker", version: "1" }
    return { result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } }
  }
  if (method !== "tools/call") return { error: { code: -32601, message: "No such method" } }
  const { text, isError } = await callTool(url, params?.arguments)
  return { result: { content: [{ type: "text", text }], isError } }
}

const serve = async (line: string): Promise<void> => {
  const request: Request = JSON.parse(line)
  if (request.id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...(await answer(request)) }))
}

// The checker's Ctrl-C is for the client, which then ends this input.
process.on("SIGINT", () => {})
const lines = new Lines()
for await (const text of process.stdin.setEncoding("utf8")) for (const line of lines.add(text)) void serve(line)
process.exit()
