/** The files of a project that count only after the user has trusted them. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Effect from "effect/Effect"
import * as HooksConfig from "../hooks/config.ts"
import * as McpConfig from "../mcp/config.ts"
import { parseLists, PROJECT_FILE } from "./files.ts"
import type { TrustedCommand } from "./TrustedCommand.ts"

/** A file, and the project's folder that it is for. */
export interface Place {
  readonly file: string
  readonly base: string
}

export interface Granting {
  /** What trust in the text would allow, in words for a person. */
  readonly grants: (place: Place, text: string) => Effect.Effect<Array<string>, AgentError>
  /** What it would run. The files that these commands name are protected. The user has such a file too, at home. */
  readonly commands?: (place: Place, text: string) => Effect.Effect<Array<TrustedCommand>, AgentError>
  /** If true, a file that cannot be understood is an error. Otherwise it grants nothing, and its reader says why. */
  readonly mayDeny?: boolean
}

/** By their paths below a project's folder. */
export const GRANTING: Readonly<Record<string, Granting>> = {
  [PROJECT_FILE]: {
    grants: (place, text) => Effect.map(parseLists(place, text), ({ allow }) => allow.map(({ token }) => token)),
    mayDeny: true,
  },
  [HooksConfig.HOOKS_FILE]: {
    grants: ({ file }, text) => Effect.map(HooksConfig.parseHooks(file, text), HooksConfig.grantsOf),
    commands: ({ file, base }, text) =>
      Effect.map(HooksConfig.parseHooks(file, text), (config) => HooksConfig.commandsOf(config, base)),
  },
  [McpConfig.MCP_FILE]: {
    grants: ({ file }, text) => McpConfig.grantsOf(text, file),
    commands: ({ file, base }, text) => McpConfig.commandsOf(text, file, base),
  },
}
