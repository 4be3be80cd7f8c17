// The stdio MCP server that a checked program is given. It passes each call on to the URL in its argument.
import { callTool } from "./callTool.ts"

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
  if (method === "tools/list") return { result: { tools: [{ name: "work", inputSchema: { type: "object" } }] } }
  if (method === "initialize") {
    const serverInfo = { name: "checker", version: "1" }
    return { result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } }
  }
  if (method !== "tools/call") return { error: { code: -32601, message: "No such method" } }
  const { text, isError } = await callTool(process.argv[2] ?? "", params?.arguments)
  return { result: { content: [{ type: "text", text }], isError } }
}

const serve = async (line: string): Promise<void> => {
  const request: Request = JSON.parse(line)
  if (request.id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...(await answer(request)) }))
}

// The checker's Ctrl-C is for the client, which then ends this input.
process.on("SIGINT", () => {})
// Not readline, which also ends a line at the U+2028 that JSON leaves as it is.
let open = ""
for await (const text of process.stdin.setEncoding("utf8")) {
  const lines = `${open}${text}`.split("\n")
  open = lines.pop() ?? ""
  for (const line of lines) void serve(line)
}
process.exit()
