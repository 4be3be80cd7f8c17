/** The config files of Cursor and Claude Desktop (`mcpServers`) and of VS Code (`servers`, or `mcp.servers`). */
import { createReadStream } from "node:fs"
import { homedir } from "node:os"
import { basename, dirname, resolve } from "node:path"
import { buffer } from "node:stream/consumers"
import { parseEnv } from "node:util"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { invalid, messageOf } from "./errors.ts"
import type { ConfigOptions, Server, Servers } from "./Server.ts"
import { expand, type Values } from "./variables.ts"

const MAX_FILE_BYTES = 1024 * 1024

const Scalar = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean])
const Variables = Schema.Record(Schema.String, Schema.NullOr(Scalar))

const Entry = Schema.Struct({
  command: Schema.optional(Schema.NonEmptyString),
  args: Schema.optional(Schema.Array(Scalar)),
  env: Schema.optional(Schema.NullOr(Variables)),
  envFile: Schema.optional(Schema.String),
  cwd: Schema.optional(Schema.String),
  url: Schema.optional(
    Schema.String.check(Schema.makeFilter((url) => /^\s*(https?:|\$\{)/i.test(url) || "Expected an http or https URL")),
  ),
  headers: Schema.optional(Schema.NullOr(Variables)),
  type: Schema.optional(Schema.String),
  disabled: Schema.optional(Schema.Boolean),
}).check(
  Schema.makeFilter(
    ({ command, url, disabled }) =>
      disabled || (command === undefined) !== (url === undefined) || 'Expected either "command" or "url"',
  ),
)

const Entries = Schema.optional(Schema.Record(Schema.String, Entry))
const Input = Schema.Struct({ id: Schema.String, default: Schema.optional(Schema.String) })
const VsCode = Schema.Struct({ servers: Entries, inputs: Schema.optional(Schema.Array(Input)) })
const Config = Schema.Struct({ mcpServers: Entries, ...VsCode.fields, mcp: Schema.optional(VsCode) }).check(
  Schema.makeFilter(
    ({ mcpServers, servers, mcp }) =>
      (mcpServers ?? servers ?? mcp?.servers) !== undefined || 'Expected "mcpServers" or "servers"',
  ),
)

export const readText = (file: string): Effect.Effect<string, AgentError> =>
  Effect.tryPromise({
    try: async (signal) => {
      const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES, signal }))
      if (bytes.length > MAX_FILE_BYTES) throw new Error("it is too large; the limit is 1 MiB")
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes)
    },
    catch: (cause) => invalid(`${file} cannot be read: ${messageOf(cause)}.`),
  })

/** The editors' folders in the home folder hold the user's settings, which belong to no project. */
const projectOf = (file: string): string => {
  const folder = dirname(resolve(file))
  return [".cursor", ".vscode"].includes(basename(folder)) && dirname(folder) !== homedir() ? dirname(folder) : "."
}

const expandAll = (record: typeof Variables.Type | null | undefined, values: Values): Record<string, string> =>
  Object.fromEntries(
    Object.entries(record ?? {}).flatMap(([name, value]) =>
      value === null ? [] : [[name.trim(), expand(String(value), values)]],
    ),
  )

const toServer = Effect.fnUntraced(function* (
  entry: typeof Entry.Type,
  values: Values,
): Effect.fn.Return<Server, unknown> {
  const attempt = <A>(make: () => A): Effect.Effect<A, unknown> => Effect.try({ try: make, catch: (cause) => cause })
  const word = (text: string): string => expand(text, values).trim()
  const { command, args = [], envFile, cwd, url = "" } = entry
  if (command === undefined) {
    const type = entry.type?.trim().toLowerCase() === "sse" ? "sse" : "http"
    return yield* attempt((): Server => ({ url: word(url), headers: expandAll(entry.headers, values), type }))
  }
  const saved = envFile ? yield* readText(yield* attempt(() => resolve(values.workspaceFolder, word(envFile)))) : ""
  return yield* attempt(() => {
    const env = { ...(parseEnv(saved) as Record<string, string>), ...expandAll(entry.env, values) }
    // A wrapper such as mcp-remote expands its own variables, which keeps their values off the command line.
    return {
      command: word(command),
      args: args.map((arg) => expand(String(arg), values, env)),
      env,
      cwd: cwd ? word(cwd) : undefined,
    }
  })
})

export const parse = Effect.fnUntraced(function* (
  text: string,
  file: string,
  options: ConfigOptions,
): Effect.fn.Return<Servers, AgentError> {
  const { mcpServers, servers, inputs = [], mcp } = yield* UserJson.decode(Config, file, text)
  const values: Values = {
    workspaceFolder: resolve(options.workspaceFolder ?? projectOf(file)),
    env: options.env ?? process.env,
    inputs: new Map(Object.entries(options.inputs ?? {})),
    inputDefaults: new Map([...inputs, ...(mcp?.inputs ?? [])].map((input) => [input.id, input.default])),
  }
  const enabled = Object.entries({ ...mcp?.servers, ...servers, ...mcpServers }).filter(([, entry]) => !entry.disabled)
  return Object.fromEntries(
    yield* Effect.forEach(enabled, ([name, entry]) =>
      Effect.mapBoth(toServer(entry, values), {
        onSuccess: (server) => [name, server] as const,
        onFailure: (cause) =>
          invalid(`${file}: in the MCP server ${JSON.stringify(name)}, ${messageOf(cause).replace(/\.?$/, ".")}`),
      }),
    ),
  )
})
