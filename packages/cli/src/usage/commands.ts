/** Every command. Each is loaded only when it is run. */
import type { Command as Handler } from "../Command.ts"
import type { FlagName } from "./flags.ts"

export interface Command {
  readonly summary: string
  /** The operands as the help shows them, and how few and how many there may be. */
  readonly operands?: readonly [text: string, least: number, most: number]
  readonly flags: ReadonlyArray<FlagName>
  readonly load: () => Promise<Handler>
}

const connection = ["base-url", "run-url", "http-version", "team-id", "ca", "database-url"] as const
const turn = [
  "model",
  "effort",
  "fast",
  "max-mode",
  "context",
  "system",
  "conversation",
  "continue",
  "mode",
  "workspace",
  "allow",
  "deny",
  "reveal",
  "pass-env",
  "add-folder",
  "no-undo",
  "no-hooks",
  "send",
  "mcp-config",
  "no-mcp",
  "allow-web",
  "compact",
  "no-compact",
  "max-tokens",
  "max-calls",
  "max-equal-calls",
  "max-concurrent-calls",
  "call-timeout",
  "max-subagents",
  "max-result-bytes",
  "timeout",
  "idle-timeout",
  "retries",
] as const

const CHOSEN_BY_EDITOR: ReadonlyArray<FlagName> = ["conversation", "continue", "workspace"]

export const commands: Readonly<Record<string, Command>> = {
  run: {
    summary: "Run one turn; a pipe or a file on standard input joins the prompt",
    operands: ["PROMPT", 0, Infinity],
    flags: [
      "json",
      ...turn,
      "turn",
      "suspend",
      "approve",
      "decline",
      "image",
      "schema",
      "record",
      "record-content",
      "force",
      "sim",
      "scenario",
      ...connection,
    ],
    load: async () => (await import("../commands/run.ts")).run,
  },
  chat: {
    summary: "Hold a conversation; Esc stops a turn, and Ctrl-D leaves",
    flags: [...turn, "resume", "sim", "scenario", ...connection],
    load: async () => (await import("../commands/chat.ts")).chat,
  },
  acp: {
    summary: "Serve an editor on standard input and output, with the Agent Client Protocol",
    flags: [...turn.filter((flag) => !CHOSEN_BY_EDITOR.includes(flag)), "login", "sim", "scenario", ...connection],
    load: async () => (await import("../commands/acp.ts")).acp,
  },
  trust: {
    summary: "Let the allow rules, MCP servers and hooks of this project, or of --workspace, count until they change",
    flags: ["workspace", "show", "revoke", "json"],
    load: async () => (await import("../commands/trust.ts")).trust,
  },
  mcp: {
    summary: "Show the state of each MCP server, or log in to a remote one",
    operands: ["list | login NAME | logout NAME", 0, 2],
    flags: ["workspace", "mcp-config", "no-mcp", "json", "no-browser", "port", "timeout", "ca"],
    load: async () => (await import("../commands/mcp.ts")).mcp,
  },
  context: {
    summary: "Print what the model is told of this project, or of --workspace; name files to see their rules",
    operands: ["[FILE...]", 0, Infinity],
    flags: ["workspace", "send", "deny", "reveal", "json"],
    load: async () => (await import("../commands/context.ts")).context,
  },
  undo: {
    summary: "Take back the latest turn that changed a folder, or the named one",
    operands: ["[TURN]", 0, 1],
    flags: ["workspace", "list", "diff", "redo", "yes", "keep", "json", ...connection],
    load: async () => (await import("../commands/undo.ts")).undo,
  },
  models: {
    summary: "List the account's models",
    flags: ["json", "refresh", "sim", "scenario", ...connection],
    load: async () => (await import("../commands/models.ts")).models,
  },
  login: {
    summary: "Log in through the browser",
    flags: ["no-browser", ...connection],
    load: async () => (await import("../commands/account.ts")).login,
  },
  logout: {
    summary: "Delete the stored login",
    flags: connection,
    load: async () => (await import("../commands/account.ts")).logout,
  },
  status: {
    summary: "Show the account, the token's expiry and the quota use",
    flags: ["json", "sim", "scenario", ...connection],
    load: async () => (await import("../commands/account.ts")).status,
  },
  doctor: {
    summary: "Find the first step on the way to the service that fails",
    flags: ["json", "sim", "scenario", ...connection],
    load: async () => (await import("../commands/doctor.ts")).doctor,
  },
  conversations: {
    summary: "List, show, fork, export, import or delete stored conversations",
    operands: [
      "list | show NAME | fork NAME NEW [TURN] | export NAME [FILE] | import FILE | cancel NAME [TURN] | delete NAME",
      0,
      4,
    ],
    flags: ["json", "name", "force", ...connection],
    load: async () => (await import("../commands/conversations.ts")).conversations,
  },
  serve: {
    summary: "Serve your account on loopback, to OpenAI's and Anthropic's clients",
    flags: [
      "port",
      "api-key",
      "model-alias",
      "drain-timeout",
      "timeout",
      "idle-timeout",
      "retries",
      "sim",
      "scenario",
      ...connection,
    ],
    load: async () => (await import("../commands/serve.ts")).serve,
  },
  sim: {
    summary: "Serve the simulator on loopback",
    flags: ["port", "scenario", "recording", "json"],
    load: async () => (await import("../commands/sim.ts")).sim,
  },
  check: {
    summary: "Run property-based protocol tests on caretwire, or on a client of your own",
    operands: ["[-- COMMAND...]", 0, Infinity],
    flags: [
      "runs",
      "seed",
      "only",
      "list",
      "transport",
      "concurrency",
      "known-failures",
      "json",
      "junit",
      "force",
      "save-to",
      "module",
      "supports",
      "shrink-timeout",
    ],
    load: async () => (await import("../commands/check.ts")).check,
  },
  replay: {
    summary: "Run a saved counterexample again",
    operands: ["FILE [-- COMMAND...]", 1, Infinity],
    flags: ["json", "module", "supports"],
    load: async () => (await import("../commands/check.ts")).replay,
  },
  inspect: {
    summary: "Decode a recording, and list how it differs from the schema and the simulator",
    operands: ["FILE", 1, 1],
    flags: ["json", "to-scenario", "force"],
    load: async () => (await import("../commands/inspect.ts")).inspect,
  },
}
