/** What the clients have in common. */
import { hash } from "node:crypto"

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

/** The references prepare their one blob once, and answer the request for context with an empty one. */
export const SYSTEM_BLOB = Buffer.from(JSON.stringify({ role: "system", content: SYSTEM }))
const conversationState = { rootPromptMessagesJson: [hash("sha256", SYSTEM_BLOB, "buffer")] }

/** The least that opens a turn. caretwire builds a full request. */
export const opening = (text, { hasSystem = false } = {}) => ({
  message: {
    case: "runRequest",
    value: {
      ...(hasSystem && { conversationState }),
      action: { action: { case: "userMessageAction", value: { userMessage: { text } } } },
    },
  },
})
