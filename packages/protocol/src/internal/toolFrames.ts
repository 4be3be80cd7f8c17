/** Reads the frames that announce and make a call to one of the client's tools, in the layout that the service gives them. */
import type { ToolCall } from "../gen/agent/v1/conversation_pb.ts"
import type { ExecServerMessage } from "../gen/agent/v1/exec_pb.ts"
import type { McpArgs, McpToolCall } from "../gen/agent/v1/mcp_pb.ts"
import type { InteractionUpdate } from "../gen/agent/v1/updates_pb.ts"
import type { FieldCursor } from "./FieldCursor.ts"

/** Tags, which are a field's number and its wire type. Those from field 16 on take two bytes. */
const [ID, MCP_ARGS, EXEC_ID, SPAN_CONTEXT, ACCEPTS_HOOKS] = [0x08, 0x5a, 0x7a, 0x9a01, 0xb803]
const [NAME, ARGUMENT, CALL_ID, PROVIDER, TOOL_NAME, SERVER] = [0x0a, 0x12, 0x1a, 0x22, 0x2a, 0x4a]
const [KEY, VALUE] = [0x0a, 0x12]
const [CALL_STARTED, PARTIAL_CALL, STARTED_AT] = [0x12, 0x3a, 0xc801]
const [UPDATE_CALL_ID, TOOL_CALL, BYTES_3, BYTES_4] = [0x0a, 0x12, 0x1a, 0x22]
const [MCP_TOOL_CALL, ARGS, TOOL_CALL_ID] = [0x7a, 0x0a, 0xca03]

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

/** A model that writes a long argument sends one of these for each token. */
export const readAnnouncement = (cursor: FieldCursor): InteractionUpdate | undefined => {
  const kind = cursor.byte()
  const end = cursor.endOfField()
  if (kind !== PARTIAL_CALL && kind !== CALL_STARTED) return undefined
  const callId = textAt(cursor, UPDATE_CALL_ID)
  const toolCall = cursor.take(TOOL_CALL) ? readToolCall(cursor) : undefined
  if (toolCall === undefined) return undefined
  const third = textAt(cursor, BYTES_3)
  const message: InteractionUpdate["message"] =
    kind === CALL_STARTED
      ? {
          case: "toolCallStarted",
          value: { $typeName: "agent.v1.ToolCallStartedUpdate", callId, toolCall, modelCallId: third },
        }
      : {
          case: "partialToolCall",
          value: {
            $typeName: "agent.v1.PartialToolCallUpdate",
            callId,
            toolCall,
            argsTextDelta: third,
            modelCallId: textAt(cursor, BYTES_4),
          },
        }
  if (cursor.at !== end) return undefined
  const update: InteractionUpdate = { $typeName: "agent.v1.InteractionUpdate", message }
  if (cursor.takeTwo(STARTED_AT)) update.messageStartedAtMs = cursor.longVarint()
  return update
}

const readToolCall = (cursor: FieldCursor): ToolCall | undefined => {
  const end = cursor.endOfField()
  if (!cursor.take(MCP_TOOL_CALL)) return undefined
  const callEnd = cursor.endOfField()
  const value: McpToolCall = { $typeName: "agent.v1.McpToolCall" }
  if (cursor.at < callEnd) {
    const args = cursor.take(ARGS) ? readMcpArgs(cursor) : undefined
    if (args === undefined || cursor.at !== callEnd) return undefined
    value.args = args
  }
  const toolCall: ToolCall = { $typeName: "agent.v1.ToolCall", tool: { case: "mcpToolCall", value } }
  if (cursor.takeTwo(TOOL_CALL_ID)) toolCall.toolCallId = cursor.text()
  return cursor.at === end ? toolCall : undefined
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
