/** What the service is told about a workspace. */
import { create } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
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

export const alwaysApplied = ({ path, text }: Workspace.Rule): AgentV1.CursorRule =>
  create(AgentV1.CursorRuleSchema, {
    fullPath: path,
    content: text,
    source: AgentV1.CursorRuleSource.USER,
    type: { type: { case: "global", value: {} } },
  })
