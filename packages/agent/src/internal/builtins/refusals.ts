/** The answers of a client that runs none of the service's own tools. An exec that is in neither table gets a throw. */
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { PROVIDER } from "../callerTools/toolNames.ts"
import type { ArgsByKind } from "./Call.ts"
import { type ExecResult, failed, rejected, variant } from "./ExecResult.ts"

type Table<With> = {
  readonly [Kind in keyof ArgsByKind]?: (
    args: ArgsByKind[Kind],
    given: With,
  ) => ExecResult | Array<ExecResult> | undefined
}

const success = variant("success")
const notFound = variant("notFound")

const shellRejection = (
  { command, workingDirectory }: { command: string; workingDirectory: string },
  reason: string,
): { command: string; workingDirectory: string; reason: string } => ({ command, workingDirectory, reason })

/** Requests to act, each refused in its own result type with the given reason. */
export const refusals: Table<string> = {
  shellArgs: (args, reason) => ({ case: "shellResult", value: rejected(shellRejection(args, reason)) }),
  // With stream events alone the turn can hang, so an ordinary result follows them.
  shellStreamArgs: (args, reason): Array<ExecResult> => [
    { case: "shellStream", value: { event: { case: "start", value: {} } } },
    { case: "shellStream", value: { event: { case: "rejected", value: shellRejection(args, reason) } } },
    { case: "shellStream", value: { event: { case: "exit", value: { code: 1 } } } },
    { case: "shellResult", value: rejected(shellRejection(args, reason)) },
  ],
  backgroundShellSpawnArgs: (args, reason) => ({
    case: "backgroundShellSpawnResult",
    value: rejected(shellRejection(args, reason)),
  }),
  miniSweAgentBashArgs: (args, reason) => ({
    case: "miniSweAgentBashResult",
    value: rejected(shellRejection(args, reason)),
  }),
  writeShellStdinArgs: (_, error) => ({ case: "writeShellStdinResult", value: failed({ error }) }),
  writeArgs: ({ path }, reason) => ({ case: "writeResult", value: rejected({ path, reason }) }),
  deleteArgs: ({ path }, reason) => ({ case: "deleteResult", value: rejected({ path, reason }) }),
  readArgs: ({ path }, reason) => ({ case: "readResult", value: rejected({ path, reason }) }),
  redactedReadArgs: ({ path }, error) => ({ case: "redactedReadResult", value: failed({ path, error }) }),
  lsArgs: ({ path }, reason) => ({ case: "lsResult", value: rejected({ path, reason }) }),
  grepArgs: (_, error) => ({ case: "grepResult", value: failed({ error }) }),
  diagnosticsArgs: ({ path }, reason) => ({ case: "diagnosticsResult", value: rejected({ path, reason }) }),
  canvasDiagnosticsArgs: ({ path }, error) => ({ case: "canvasDiagnosticsResult", value: failed({ path, error }) }),
  fetchArgs: ({ url }, error) => ({ case: "fetchResult", value: failed({ url, error }) }),
  recordScreenArgs: (_, error) => ({ case: "recordScreenResult", value: variant("failure")({ error }) }),
  computerUseArgs: (_, error) => ({ case: "computerUseResult", value: failed({ error }) }),
  subagentArgs: (_, error) => ({ case: "subagentResult", value: failed({ error }) }),
  smartModeClassifierArgs: (_, error) => ({ case: "smartModeClassifierResult", value: failed({ error }) }),
  conversationSearchArgs: (_, error) => ({ case: "conversationSearchResult", value: failed({ error }) }),
  agentStoreConflictArgs: (_, error) => ({ case: "agentStoreConflictResult", value: failed({ error }) }),
  piReadArgs: (_, error) => ({ case: "piReadResult", value: failed({ error }) }),
  piBashArgs: (_, error) => ({ case: "piBashResult", value: failed({ error }) }),
  piGrepArgs: (_, error) => ({ case: "piGrepResult", value: failed({ error }) }),
  piFindArgs: (_, error) => ({ case: "piFindResult", value: failed({ error }) }),
  piLsArgs: (_, error) => ({ case: "piLsResult", value: failed({ error }) }),
  piEditArgs: (_, reason) => ({ case: "piEditResult", value: rejected({ reason }) }),
  piWriteArgs: (_, reason) => ({ case: "piWriteResult", value: rejected({ reason }) }),
}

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

/** The results that a table has for an exec, if any. */
export const lookUp = <Kind extends keyof ArgsByKind, With>(
  table: Table<With>,
  exec: { readonly case: Kind; readonly value: ArgsByKind[Kind] },
  given: With,
): Array<ExecResult> => [table[exec.case]?.(exec.value, given) ?? []].flat()
