/** Every flag of every command. */

export interface Flag {
  /** What follows it, as the help names that. `N` and `TIME` are checked, and so is a list of choices. */
  readonly takes?: string | ReadonlyArray<string>
  readonly isRepeatable?: boolean
  readonly help: string
}

export const flags = {
  json: { help: "Print JSON" },
  sim: { help: "Use the embedded simulator instead of the service; it needs no account" },
  "base-url": { takes: "URL", help: "Where auth, models and Run go (CURSOR_BASE_URL)" },
  "run-url": { takes: "URL", help: "Where Run alone goes (CURSOR_RUN_URL)" },
  "http-version": { takes: ["auto", "http2", "http1"], help: "Force an HTTP version (CARETWIRE_HTTP_VERSION)" },
  "team-id": { takes: "N", help: "The team that is billed (CURSOR_TEAM_ID)" },
  ca: { takes: "FILE", help: "Also trust the certificates in this PEM file" },
  "database-url": { takes: "URL", help: "Keep conversations and the login in PostgreSQL (CARETWIRE_DATABASE_URL)" },

  model: { takes: "ID", help: "The model, or auto (CURSOR_MODEL; default composer-2.5)" },
  effort: {
    takes: ["none", "minimal", "low", "medium", "high", "xhigh", "extra-high", "max"],
    help: "Use the model's sibling with this effort",
  },
  fast: { help: "Use the model's fast variant, which costs more" },
  "max-mode": { help: "Run the model in max mode, which costs more" },
  context: { takes: "SIZE", help: "The context window, such as 1m; a large one switches max mode on" },
  system: { takes: "TEXT", help: "Instructions for the model" },
  conversation: { takes: "NAME", help: "Continue or begin this stored conversation" },
  continue: { help: "Continue the latest conversation of this folder" },
  turn: { takes: "ID", help: "Name the turn; the same ID again resumes it, or prints its stored answer" },
  suspend: { help: "At a call that needs approval, store the turn and exit with 7" },
  approve: { takes: "CALL", isRepeatable: true, help: "Run this call of a suspended turn, and go on" },
  decline: { takes: "CALL", isRepeatable: true, help: "Refuse this call of a suspended turn, and go on" },
  resume: { help: "Choose the conversation to continue from a list" },
  mode: {
    takes: ["ask", "plan", "agent"],
    help: "Only answer, or only plan; both refuse every change (default agent)",
  },
  workspace: { takes: "DIR", help: "The folder that the model may read and search" },
  allow: {
    takes: "RULE",
    isRepeatable: true,
    help: "Allow without asking: write, shell, network, unconfined, or a rule such as Shell(git)",
  },
  deny: {
    takes: "RULE",
    isRepeatable: true,
    help: "Never allow this, such as Shell(rm), Read(*.sql) or Write(docs/**)",
  },
  reveal: { takes: "PATH", isRepeatable: true, help: "Let the model see this hidden path or glob, such as .env.test" },
  "pass-env": {
    takes: "NAME",
    isRepeatable: true,
    help: "Give commands this variable although it looks like a secret",
  },
  "add-folder": { takes: "DIR", isRepeatable: true, help: "Let commands change this folder too, such as ~/.cargo" },
  send: {
    takes: ["rules", "skills", "git", "layout", "none"],
    isRepeatable: true,
    help: "Tell the model only this part of the project (default: all four)",
  },
  "no-hooks": { help: "Run no hooks, neither the project's nor your own" },
  "no-undo": { help: "Keep no state from which to undo the turn" },
  "mcp-config": { takes: "FILE", help: "Also start the MCP servers of this file, which counts as trusted" },
  "no-mcp": { help: "Start no server of the project's or your own .cursor/mcp.json" },
  "allow-web": { help: "Approve the service's own web searches and fetches" },
  compact: { help: "Summarise old history when it no longer fits (default in chat, and with --workspace)" },
  "no-compact": { help: "Fail when the history no longer fits, instead of summarising it" },
  "max-tokens": { takes: "N", help: "Stop a turn that spends more input and output tokens than this" },
  "max-calls": { takes: "N", help: "Fail a turn that makes more calls than this" },
  "max-equal-calls": { takes: "N", help: "Stop after this many equal calls and results in a row (default 25)" },
  "max-concurrent-calls": { takes: "N", help: "Run at most this many calls at once" },
  "call-timeout": { takes: "TIME", help: "Stop a call that runs longer" },
  "max-subagents": { takes: "N", help: "Let one turn start at most this many subagents (default 50)" },
  "max-result-bytes": { takes: "N", help: "Leave out the middle of a longer result" },
  timeout: { takes: "TIME", help: "Limit the whole turn, such as 500ms, 90s or 5m (default 1h)" },
  "idle-timeout": { takes: "TIME", help: "Limit the time without progress (default 2m)" },
  retries: { takes: "N", help: "Attempts after the first (default 4)" },
  image: { takes: "FILE", isRepeatable: true, help: "Attach a PNG, JPEG, GIF or WebP image" },
  schema: { takes: "FILE", help: "Print the answer as JSON that fits this JSON Schema" },
  record: { takes: "FILE", help: "Save the turn for a bug report, without secrets or content" },
  "record-content": { help: "Keep prompts, answers and tool data in the recording" },

  show: { help: "Only show what the files grant, and whether they are trusted" },
  revoke: { help: "Take the trust back" },
  refresh: { help: "Ask the service even if the cached list is fresh" },
  login: { help: "Log in at this terminal and exit, as an editor asks for" },
  "no-browser": { help: "Print the link without opening it" },
  name: { takes: "NAME", help: "Import under this name" },
  force: { help: "Replace a file, or a stored conversation, that exists already" },
  diff: { help: "Show what the turn changed, and change nothing" },
  redo: { help: "Reverse the latest undo" },
  yes: { help: "Also take back changes that may be your own" },
  keep: { help: "Keep changes that may be your own" },
  port: { takes: "N", help: "The port on 127.0.0.1 (default: a free one)" },
  "api-key": { takes: "KEY", help: "The key that clients must send (default: a new one, printed)" },
  "model-alias": {
    takes: "NAME=ID",
    isRepeatable: true,
    help: "Serve the model ID when a client asks for NAME, which may end in *",
  },
  "drain-timeout": { takes: "TIME", help: "How long running requests may go on after a signal to stop (default 10s)" },
  scenario: { takes: "FILE", help: "Have the simulator play this scenario" },
  "to-scenario": { takes: "FILE", help: "Write the recording as a scenario that you can edit" },
  recording: { takes: "FILE", help: "Serve this recording again" },

  runs: { takes: "N", help: "How many scenarios (default 1000 in memory, else 50)" },
  seed: { takes: "N", help: "The seed of the first scenario (default: random)" },
  only: { takes: "IDS", isRepeatable: true, help: "Check only these properties, separated by commas" },
  list: { help: "List the properties to check, or the turns to undo" },
  transport: {
    takes: ["memory", "http2", "http1"],
    help: "Check caretwire in memory (default) or on loopback sockets",
  },
  concurrency: { takes: "N", help: "How many scenarios run at once on sockets (default 1)" },
  "known-failures": { takes: "FILE", help: "Properties that the program is known to fail, one id a line" },
  module: { takes: "FILE", help: "Check the client that this JavaScript module exports as one function" },
  supports: {
    takes: "LIST",
    isRepeatable: true,
    help: "Use the small contract, with any of: text, tools, thinking, history, retries, cancel, idle-timeout. A module may add: approvals, edits, steering",
  },
  "shrink-timeout": { takes: "TIME", help: "Limit the shrinking of all failures together (default 60s)" },
  junit: { takes: "FILE", help: "Also write a JUnit report" },
  "save-to": { takes: "FOLDER", help: "Where counterexamples go (default .caretwire)" },
} as const satisfies Record<string, Flag>

export type FlagName = keyof typeof flags
