/** How a caller describes MCP servers. */
import type { McpServers } from "@caretwire/agent/McpServers"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"

/** What every server may have. */
export interface Common {
  /** The names of tools that are not offered. */
  readonly disabledTools?: ReadonlyArray<string> | undefined
  /** If true, the program goes on without this server, even if it is the only one. Default: false. */
  readonly isOptional?: boolean | undefined
  /** The config file that it was read from, and then its `envFile`. */
  readonly sources?: ReadonlyArray<string> | undefined
}

/** A program that speaks MCP on its standard input and output. */
export interface LocalServer extends Common {
  readonly command: string
  readonly args?: ReadonlyArray<string> | undefined
  /** Added to a few inherited variables, such as `PATH`, `HOME` and those for proxies. Nothing else is inherited. */
  readonly env?: Readonly<Record<string, string>> | undefined
  /** Default: the process's working folder. */
  readonly cwd?: string | undefined
}

/** A server that is reached over HTTP. */
export interface RemoteServer extends Common {
  readonly url: string
  readonly headers?: Readonly<Record<string, string>> | undefined
  /** Default: `http`, which is Streamable HTTP, or SSE if the server turns that down. */
  readonly type?: "http" | "sse" | undefined
  /** For an OAuth login. Default: caretwire registers itself, and asks for the scopes that the server names. */
  readonly auth?: OAuthClient | undefined
}

/** A client that you have registered with a server's authorization server, or only the scopes to ask for. */
export interface OAuthClient {
  readonly clientId?: string | undefined
  readonly clientSecret?: string | undefined
  readonly scopes?: ReadonlyArray<string> | undefined
}

/** An entry of a config file that is not started. */
export interface InactiveServer extends Common {
  readonly state: "disabled" | "untrusted" | "invalid"
  /** Why, as a whole message. */
  readonly problem: string
}

/** One MCP server. */
export type Server = LocalServer | RemoteServer | InactiveServer

/** Servers by name. */
export type Servers = Readonly<Record<string, Server>>

/** Settings of the connections. */
export interface Options {
  /** How long a server may take to start and list its tools. Default: 30 seconds. */
  readonly startTimeout?: Duration.Input | undefined
  /** The size of the largest message that is read from a server. Default: 32 MiB. */
  readonly maxMessageBytes?: number | undefined
  /** A proxy for remote servers, or false for none. Default: what `HTTPS_PROXY` and the like say. */
  readonly proxy?: string | URL | false | undefined
  /** PEM certificates to trust beside Node's own. Default: none. */
  readonly ca?: string | ReadonlyArray<string> | undefined
}

/** How a server is doing. */
export interface Status {
  readonly name: string
  readonly state: "ready" | "needs-login" | "failed" | InactiveServer["state"]
  /** The config file that it was read from. */
  readonly source: string | undefined
  /** The names of its tools, as the server gives them. */
  readonly tools: ReadonlyArray<string>
  readonly hasResources: boolean
  /** Why it is not ready, or which of its tools are left out. */
  readonly problems: ReadonlyArray<string>
}

/** Servers that have been started, for a turn's `mcp` option. */
export interface Running extends McpServers {
  readonly status: Effect.Effect<ReadonlyArray<Status>>
}

/** The values of a config file's variables. */
export interface ConfigOptions {
  /** `${workspaceFolder}`. Default: the project whose `.cursor` or `.vscode` holds the file, else the working folder. */
  readonly workspaceFolder?: string | undefined
  /** `${NAME}` and `${env:NAME}`. Default: `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
  /** `${input:id}`, by id. Default: the variable `MCP_INPUT_ID`, else the input's default in the file. */
  readonly inputs?: Readonly<Record<string, string>> | undefined
}

/** Settings of an OAuth login. */
export interface LoginOptions extends Pick<Options, "proxy" | "ca"> {
  /** Shows the user the link that they must open, in a browser on this machine. */
  readonly onLink: (url: string) => Effect.Effect<void>
  /** The port of the redirect to `http://127.0.0.1:PORT/callback`. Default: a free one. */
  readonly port?: number | undefined
  /** How long the user may take. Default: 10 minutes. */
  readonly timeout?: Duration.Input | undefined
}
