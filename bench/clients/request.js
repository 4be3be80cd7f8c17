/** What the clients have in common. */
import { hash, randomUUID } from "node:crypto"
import { Value } from "caretwire/protocol"

/** Shaped like a real token, so that caretwire searches the reply for it as it would in earnest. */
export const TOKEN = [
  { alg: "HS256", typ: "JWT" },
  { sub: "benchmark", exp: 4_102_444_800, scope: "openid profile email offline_access" },
  "this is not a real signature",
]
  .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
  .join(".")

export const HEADERS = { authorization: `Bearer ${TOKEN}` }

export const SYSTEM = "Answer briefly."

export const ECHO = {
  name: "echo",
  parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
}

// The references prepare their blob, their tool and their rule once. caretwire does so for each turn.
export const SYSTEM_BLOB = Buffer.from(JSON.stringify({ role: "system", content: SYSTEM }))
const conversationState = { rootPromptMessagesJson: [hash("sha256", SYSTEM_BLOB, "buffer")] }
const tools = [
  { name: "echo", toolName: "echo", providerIdentifier: "bench", inputSchema: Value.encode(ECHO.parameters) },
]
const rules = [{ fullPath: "/bench/system-prompt.mdc", content: SYSTEM, type: { type: { case: "global", value: {} } } }]

export const CONTEXT_RESULT = {
  case: "requestContextResult",
  value: { result: { case: "success", value: { requestContext: { tools, rules } } } },
}

/** What a Run with a system prompt and a tool needs beside its prompt. */
const offer = () => ({
  conversationId: randomUUID(),
  conversationState,
  modelDetails: { modelId: "composer-2.5" },
  mcpTools: { mcpTools: tools },
})

/** The least that opens a turn. caretwire always builds a full request. */
export const opening = (text, { hasSystem = false } = {}) => ({
  message: {
    case: "runRequest",
    value: {
      ...(hasSystem && offer()),
      action: { action: { case: "userMessageAction", value: { userMessage: { text } } } },
    },
  },
})
