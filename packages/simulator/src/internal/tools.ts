/** The client's own tools: how it advertises them, how they are looked up, and what they return. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import * as Option from "effect/Option"
import type { CallResult, RunLog } from "../RunLog.ts"
import { isSafeId } from "./history.ts"
import { type Answer, execResultOf, type Log } from "./Peer.ts"

const BUILTIN_NAME = /^(read|ls|grep|glob|edit|write|delete|shell|bash)$/i
/** A client that shortens a long name keeps at least this much of its end. */
const KEPT_NAME_LENGTH = 40

const decodeSchema = Option.liftThrowable((bytes: Uint8Array) => Value.decode(bytes))

export const nameOf = (tool: AgentV1.McpToolDefinition): string => tool.toolName || tool.name

export const describeTool = (tool: AgentV1.McpToolDefinition): RunLog["tools"][number] => ({
  name: nameOf(tool),
  description: tool.description,
  parameters: Option.getOrUndefined(decodeSchema(tool.inputSchema)),
})

/** The advertised name for one in a scenario. A client may have cleaned or prefixed an unsafe name, or a built-in one. */
export const advertisedName = ({ tools }: RunLog, name: string): string | undefined => {
  if (tools.some((tool) => tool.name === name)) return name
  if (isSafeId(name) && !BUILTIN_NAME.test(name)) return undefined
  const cleaned = name.replace(/[^\w-]/g, "_")
  const end = cleaned.length > KEPT_NAME_LENGTH ? cleaned.slice(-KEPT_NAME_LENGTH) : `_${cleaned}`
  return (
    tools.find((tool) => tool.name === cleaned || tool.name === `app_${name}`) ??
    tools.find((tool) => tool.name.endsWith(end))
  )?.name
}

/** Checks the answer to an MCP state exec, and adds the tools that only it lists. Only a strict check minds a refusal. */
export const checkLookup = (log: Log, answer: Answer, isStrict: boolean): void => {
  const exec = execResultOf(answer)
  const result = exec?.case === "mcpStateExecResult" ? exec.value.result : undefined
  if (result?.case !== "success") {
    if (isStrict) log.violations.push("the tool lookup was refused, so a model that relies on it finds no tools")
    return
  }
  const found = result.value.servers.flatMap((server) => server.tools)
  const [listed, known] = [new Set(found.map(nameOf)), new Set(log.tools.map(({ name }) => name))]
  const missing = [...known].filter((name) => !listed.has(name))
  if (missing.length > 0) log.violations.push(`the tool lookup does not list ${missing.join(", ")}`)
  log.tools.push(...found.filter((tool) => !known.has(nameOf(tool))).map(describeTool))
}

export const toCallResult = (id: string, answer: Answer): CallResult => {
  const exec = execResultOf(answer)
  const result = exec?.case === "mcpResult" ? exec.value.result : undefined
  if (result?.case !== "success")
    return {
      id,
      text: result?.case === "error" ? result.value.error : (result?.case ?? "thrown"),
      images: [],
      isError: true,
    }
  const items = result.value.content.map((item) => item.content)
  return {
    id,
    text: items.map((item) => (item.case === "text" ? item.value.text : "")).join(""),
    images: items.flatMap((item) =>
      item.case === "image" ? [{ mediaType: item.value.mimeType, data: item.value.data }] : [],
    ),
    isError: result.value.isError,
  }
}
