/** How a caller describes MCP servers. */
import type * as Duration from "effect/Duration"

/** A program that speaks MCP on its standard input and output. */
export interface LocalServer {
  readonly command: string
  readonly args?: ReadonlyArray<string> | undefined
  /** Added to a few inherited variables, such as `PATH` and `HOME`. Nothing else is inherited. */
  readonly env?: Readonly<Record<string, string>> | undefined
  /** Default: the process's working folder. */
  readonly cwd?: string | undefined
}

/** A server that is reached over HTTP. */
export interface RemoteServer {
  readonly url: string
  readonly headers?: Readonly<Record<string, string>> | undefined
  /** Default: `http`, which is Streamable HTTP, or SSE if the server turns that down. */
  readonly type?: "http" | "sse" | undefined
}

/** One MCP server. */
export type Server = LocalServer | RemoteServer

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

/** The values of a config file's variables. */
export interface ConfigOptions {
  /** `${workspaceFolder}`. Default: the project whose `.cursor` or `.vscode` holds the file, else the working folder. */
  readonly workspaceFolder?: string | undefined
  /** `${NAME}` and `${env:NAME}`. Default: `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
  /** `${input:id}`, by id. Default: the variable `MCP_INPUT_ID`, else the input's default in the file. */
  readonly inputs?: Readonly<Record<string, string>> | undefined
}
