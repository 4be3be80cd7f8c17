/** What the service is told about a workspace. */
import { create } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { SubagentKind } from "../../shared/TurnOptions.ts"
import type * as Workspace from "../../Workspace.ts"

/** A workspace's part of the request context. */
export interface WorkspaceContext {
  readonly env: AgentV1.RequestContextEnv
}

export const contextOf = (workspace: Workspace.Service): WorkspaceContext => {
  const { folder, os, shell, timeZone } = workspace.environment
  const env = create(AgentV1.RequestContextEnvSchema, { workspacePaths: [folder], osVersion: os, shell, timeZone })
  return { env }
}

/** The path is made up, since the kinds come from no file. */
const KINDS_PATH = "/caretwire/subagents.md"

export const customSubagent = ({ name, description, system, model, readonly }: SubagentKind): AgentV1.CustomSubagent =>
  create(AgentV1.CustomSubagentSchema, {
    fullPath: KINDS_PATH,
    name,
    description,
    prompt: system ?? "",
    model: model ?? "",
    permissionMode: AgentV1.CustomSubagentPermissionMode[readonly ? "READONLY" : "DEFAULT"],
  })

/** Once there is history the service may drop the context's list, so a rule has it too. */
export const kindsRule = (kinds: ReadonlyArray<SubagentKind>): AgentV1.CursorRule =>
  alwaysApplied({
    path: KINDS_PATH,
    text: [
      "The task tool also takes these values as its subagent_type:",
      ...kinds.map(({ name, description }) => `- ${name}: ${description}`),
    ].join("\n"),
  })

export const alwaysApplied = ({ path, text }: Workspace.Rule): AgentV1.CursorRule =>
  create(AgentV1.CursorRuleSchema, {
    fullPath: path,
    content: text,
    source: AgentV1.CursorRuleSource.USER,
    type: { type: { case: "global", value: {} } },
  })
