/** One MCP server's tools, as caretwire's. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Content } from "@caretwire/agent/Message"
import type { Output, Tool } from "@caretwire/agent/Tool"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import {
  type CallToolResult,
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { messageOf, misuse } from "../failures.ts"
import { VERSION } from "../usage/parse.ts"
import type { Server } from "./config.ts"

/** The turn's deadline bounds a call, so the client's own is set as high as a timer goes. */
const NO_TIMEOUT = 2 ** 31 - 1
const KEPT_STDERR = 16 * 1024
const MIN_SECRET_LENGTH = 8

const texts = (record: Server["env"] = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, String(value)]))

/** A process gets its own `env` and the few variables that the library holds safe, so no token of ours. */
const transportFor = (server: Server, onStderr: (text: string) => void): Transport => {
  const { command, args = [], cwd, url = "" } = server
  if (command === undefined) {
    const options = { requestInit: { headers: texts(server.headers) } }
    return new (server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options)
  }
  const stdio = new StdioClientTransport({
    command: command.trim(),
    args: args.map(String),
    env: texts(server.env),
    stderr: "pipe",
    ...(cwd && { cwd }),
  })
  stdio.stderr?.on("data", (bytes) => onStderr(String(bytes)))
  return stdio
}

const toOutput = ({ content, structuredContent, isError }: CallToolResult): Output => {
  const parts = content.map((item): Content[number] => {
    if (item.type === "image")
      return { type: "image", mediaType: item.mimeType, data: Buffer.from(item.data, "base64") }
    if (item.type === "audio") return { type: "text", text: `[${item.mimeType} audio, which the model cannot be sent]` }
    return { type: "text", text: item.type === "text" ? item.text : JSON.stringify(item) }
  })
  const isStructured = parts.length === 0 && structuredContent !== undefined
  return { content: isStructured ? [{ type: "text", text: JSON.stringify(structuredContent) }] : parts, isError }
}

export const connect = Effect.fnUntraced(function* (
  file: string,
  name: string,
  server: Server,
  startTimeoutMs: number,
): Effect.fn.Return<Array<Tool>, AgentError, Scope.Scope> {
  const values = Object.values(texts({ ...server.env, ...server.headers })).flatMap((value) => [
    value,
    ...value.split(" "),
  ])
  const scrub = Secrets.scrubber(values.filter((value) => value.length >= MIN_SECRET_LENGTH))
  let stderr = ""
  const client = yield* Effect.acquireRelease(
    Effect.sync(() => new Client({ name: "caretwire", version: VERSION })),
    (opened) => Effect.ignore(Effect.tryPromise(() => opened.close())),
  )
  const { tools } = yield* Effect.tryPromise({
    try: async (signal) => {
      const options = { signal, timeout: startTimeoutMs }
      await client.connect(
        transportFor(server, (text) => (stderr = (stderr + text).slice(-KEPT_STDERR))),
        options,
      )
      return client.getServerCapabilities()?.tools ? client.listTools(undefined, options) : { tools: [] }
    },
    catch: (cause) =>
      misuse(
        scrub(`${file}: the MCP server ${JSON.stringify(name)} did not start: ${messageOf(cause)}\n${stderr}`).trim(),
      ),
  })
  return tools.map((tool) => ({
    name: tool.name,
    description: tool.description,
    parameters: tool.inputSchema,
    run: (args) =>
      Effect.tryPromise({
        try: async (signal) =>
          toOutput(await client.callTool({ name: tool.name, arguments: args }, { signal, timeout: NO_TIMEOUT })),
        catch: (cause) => scrub(messageOf(cause)),
      }),
  }))
})
