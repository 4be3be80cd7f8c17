/** What the service is told about a workspace. */
import { create } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import type * as Workspace from "../../Workspace.ts"
import { invalidInput } from "../errors/own.ts"

/** A workspace's part of the request context. */
export interface WorkspaceContext {
  readonly env: AgentV1.RequestContextEnv
  readonly rules: ReadonlyArray<AgentV1.CursorRule>
  /** Set if the rules could not be read. */
  readonly warning: string | undefined
}

export const contextOf = (workspace: Workspace.Service): Effect.Effect<WorkspaceContext, AgentError> => {
  const { folder, os, shell, timeZone } = workspace.environment
  const env = create(AgentV1.RequestContextEnvSchema, { workspacePaths: [folder], osVersion: os, shell, timeZone })
  return Effect.matchEffect(workspace.rules, {
    onSuccess: (rules) => Effect.succeed({ env, rules: rules.map(alwaysApplied), warning: undefined }),
    onFailure: ({ reason, message }) =>
      reason._tag === "UnreadableRules"
        ? Effect.fail(invalidInput(message))
        : Effect.succeed({ env, rules: [], warning: `The workspace's rules were not sent. ${message}` }),
  })
}

export const alwaysApplied = ({ path, text }: Workspace.Rule): AgentV1.CursorRule =>
  create(AgentV1.CursorRuleSchema, {
    fullPath: path,
    content: text,
    source: AgentV1.CursorRuleSource.USER,
    type: { type: { case: "global", value: {} } },
  })
