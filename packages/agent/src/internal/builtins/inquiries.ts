import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { PROVIDER } from "../callerTools/toolNames.ts"
import { type Table, variant } from "./Builtin.ts"

const success = variant("success")
const notFound = variant("notFound")

/** Questions about the client, each answered truthfully from the request context. */
export const inquiries: Table<AgentV1.RequestContext> = {
  requestContextArgs: (_, requestContext) => ({ case: "requestContextResult", value: success({ requestContext }) }),
  mcpStateExecArgs: ({ serverIdentifiers }, { tools }) => {
    const isWanted = tools.length > 0 && (serverIdentifiers.length === 0 || serverIdentifiers.includes(PROVIDER))
    const server = { serverName: PROVIDER, serverIdentifier: PROVIDER, tools, status: "connected" }
    return { case: "mcpStateExecResult", value: success({ servers: isWanted ? [server] : [] }) }
  },
  listMcpResourcesExecArgs: () => ({ case: "listMcpResourcesExecResult", value: success({}) }),
  readMcpResourceExecArgs: ({ uri }) => ({ case: "readMcpResourceExecResult", value: notFound({ uri }) }),
  subagentAwaitArgs: ({ agentId }) => ({ case: "subagentAwaitResult", value: notFound({ agentId }) }),
  executeHookArgs: ({ request }) => {
    const hook = request?.request.case
    return (
      hook && { case: "executeHookResult", value: { response: { response: { case: hook, value: new Uint8Array() } } } }
    )
  },
  forceBackgroundShellArgs: () => ({
    case: "forceBackgroundShellResult",
    value: { status: AgentV1.ForceBackgroundShellStatus.NOT_FOUND },
  }),
  forceBackgroundSubagentArgs: () => ({
    case: "forceBackgroundSubagentResult",
    value: { status: AgentV1.ForceBackgroundSubagentStatus.NOT_FOUND },
  }),
  shellAllowlistPrecheckArgs: () => ({ case: "shellAllowlistPrecheckResult", value: {} }),
  mcpAllowlistPrecheckArgs: () => ({ case: "mcpAllowlistPrecheckResult", value: {} }),
  webFetchAllowlistPrecheckArgs: () => ({ case: "webFetchAllowlistPrecheckResult", value: {} }),
}
