/** What the clients have in common. */

/** Shaped like a real token, so that caretwire searches the reply for it as it would in earnest. */
export const TOKEN = [
  { alg: "HS256", typ: "JWT" },
  { sub: "benchmark", exp: 4_102_444_800, scope: "openid profile email offline_access" },
  "this is not a real signature",
]
  .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
  .join(".")

export const HEADERS = { authorization: `Bearer ${TOKEN}` }

/** The least that opens a turn. caretwire builds a full request. */
export const opening = (text) => ({
  message: {
    case: "runRequest",
    value: { action: { action: { case: "userMessageAction", value: { userMessage: { text } } } } },
  },
})
