import { AgentError } from "@caretwire/agent/AgentError"

/** The name of a variable, header or flag whose value no message shows. Git's and SSH's `ASKPASS` name a program. */
export const KEY_NAME: RegExp = /key|token|secret|(?<!ask)pass|auth|cookie/i

export const invalid = (message: string): AgentError =>
  new AgentError({ reason: { _tag: "InvalidInput" }, message, code: "invalid_argument", isRetryable: false })

export const messageOf = (cause: unknown): string => (cause instanceof Error ? cause.message : String(cause))

export const nameOf = (server: string): string => `MCP server ${JSON.stringify(server)}`

export const tooLarge = (limit: number): string =>
  `The server's message is too large: the limit is ${limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MiB` : `${limit} bytes`}.`
