/** The requests that the real service is reported to refuse, and how. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { RunLog } from "../RunLog.ts"
import { contentOf, isSafeId, partsOf, roleOf } from "./history.ts"
import type { ErrorStep } from "./messages.ts"

/** `why` goes in the log. The client gets only what the service would tell it. */
export interface Refusal {
  readonly why: string
  readonly error: ErrorStep
}

export const refusal = (why: string, code: ErrorStep["code"], message = "Error"): Refusal => ({
  why,
  error: { type: "error", code, message },
})

const MAX_TOOLS = 330
const MAX_TOOL_BYTES = 120_000
const MAX_THIRD_PARTY_ENTRIES = 207

export const refuseRequest = (request: AgentV1.AgentRunRequest, log: RunLog): Refusal | undefined => {
  if (request.customSystemPrompt !== undefined)
    return refusal("custom_system_prompt is set", "invalid_argument", "unknown option '--system-prompt'")
  if (request.conversationState === undefined) return refusal("conversation_state is missing", "invalid_argument")
  if (request.action?.action.case === undefined) return refusal("there is no action", "invalid_argument")
  if (log.conversationId === "") return refusal("conversation_id is missing", "invalid_argument")
  if (log.allowedTools?.includes("mcp_tool_call") && !log.allowedTools.includes("get_mcp_tools_tool_call"))
    return refusal(
      "get_mcp_tools_tool_call is not allowed",
      "invalid_argument",
      "Required tool GET_MCP_TOOLS not found",
    )
  return undefined
}

export const refuseTools = (tools: ReadonlyArray<AgentV1.McpToolDefinition>, log: RunLog): Refusal | undefined => {
  const bytes = tools.reduce(
    (sum, tool) => sum + tool.name.length + tool.description.length + tool.inputSchema.length,
    0,
  )
  if (tools.length > MAX_TOOLS || bytes > MAX_TOOL_BYTES)
    return refusal("there are too many tools", "resource_exhausted")
  if (tools.some((tool, index) => tool.inputSchema.length > 0 && log.tools[index]?.parameters === undefined))
    return refusal("an input_schema is not a Value", "internal", "parse binary: illegal tag")
  if (!/^claude.*fable/.test(log.model) || !/"(any|one|all)Of":\[/.test(JSON.stringify(log.tools))) return undefined
  const { why, error } = refusal("a schema has anyOf, oneOf or allOf", "resource_exhausted")
  return { why, error: { ...error, kind: "PROVIDER_ERROR", additionalInfo: { providerStatusCode: "400" } } }
}

export const refuseHistory = ({ history, model }: RunLog): Refusal | undefined => {
  const isThirdParty = model !== "default" && !model.startsWith("composer")
  if (isThirdParty && history.length > MAX_THIRD_PARTY_ENTRIES)
    return refusal("the history has too many entries", "invalid_argument")
  const open = new Set<unknown>()
  for (const entry of history) {
    if (isThirdParty && roleOf(entry) === "user" && contentOf(entry) === undefined)
      return refusal("user content is not an array", "invalid_argument")
    for (const { toolCallId } of partsOf(entry, "tool-call")) {
      if (!isSafeId(String(toolCallId))) return refusal("a call id is not safe", "resource_exhausted")
      open.add(toolCallId)
    }
    if (partsOf(entry, "tool-result").some(({ toolCallId }) => !open.has(toolCallId)))
      return refusal("a result has no call", "invalid_argument")
  }
  return undefined
}
