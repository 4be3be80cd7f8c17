import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/client"

const INTERNAL_ERROR = -32603

/** Stands in for an answer that will never come, so that one request fails and the connection lives on. */
export const failureOf = (id: RequestId, message: string): JSONRPCMessage => ({
  jsonrpc: "2.0",
  id,
  error: { code: INTERNAL_ERROR, message },
})
