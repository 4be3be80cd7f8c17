/** Reads the exec that calls one of the client's tools, in the layout that the service gives it. */
import type { ExecServerMessage } from "../gen/agent/v1/exec_pb.ts"
import type { McpArgs } from "../gen/agent/v1/mcp_pb.ts"
import type { FieldCursor } from "./FieldCursor.ts"

/** Tags, which are a field's number and its wire type. Those from field 16 on take two bytes. */
const [ID, MCP_ARGS, EXEC_ID, SPAN_CONTEXT, ACCEPTS_HOOKS] = [0x08, 0x5a, 0x7a, 0x9a01, 0xb803]
const [NAME, ARGUMENT, CALL_ID, PROVIDER, TOOL_NAME, SERVER] = [0x0a, 0x12, 0x1a, 0x22, 0x2a, 0x4a]
const [KEY, VALUE] = [0x0a, 0x12]

const textAt = (cursor: FieldCursor, tag: number): string => (cursor.take(tag) ? cursor.text() : "")

export const readToolExec = (cursor: FieldCursor): ExecServerMessage | undefined => {
  const id = cursor.take(ID) ? cursor.varint() : 0
  const value = cursor.take(MCP_ARGS) ? readMcpArgs(cursor) : undefined
  if (value === undefined) return undefined
  const exec: ExecServerMessage = {
    $typeName: "agent.v1.ExecServerMessage",
    id,
    message: { case: "mcpArgs", value },
    execId: textAt(cursor, EXEC_ID),
  }
  if (cursor.takeTwo(SPAN_CONTEXT)) exec.spanContext = cursor.slice()
  if (cursor.takeTwo(ACCEPTS_HOOKS)) exec.acceptHookAdditionalContexts = cursor.varint() !== 0
  return exec
}

const readMcpArgs = (cursor: FieldCursor): McpArgs | undefined => {
  const end = cursor.endOfField()
  const name = textAt(cursor, NAME)
  const args: McpArgs["args"] = {}
  while (cursor.take(ARGUMENT)) {
    const entryEnd = cursor.endOfField()
    const key = textAt(cursor, KEY)
    if (key === "__proto__" || !cursor.take(VALUE)) return undefined
    args[key] = cursor.slice()
    if (cursor.at !== entryEnd) return undefined
  }
  const mcpArgs: McpArgs = {
    $typeName: "agent.v1.McpArgs",
    name,
    args,
    toolCallId: textAt(cursor, CALL_ID),
    providerIdentifier: textAt(cursor, PROVIDER),
    toolName: textAt(cursor, TOOL_NAME),
    smartModeApprovalOnly: false,
    skipApproval: false,
    serverIdentifier: textAt(cursor, SERVER),
  }
  return cursor.at === end ? mcpArgs : undefined
}
