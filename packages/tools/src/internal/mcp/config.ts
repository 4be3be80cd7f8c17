/** The config files of Cursor and Claude Desktop (`mcpServers`) and of VS Code (`servers`, or `mcp.servers`). */
import { createReadStream, existsSync } from "node:fs"
import { homedir } from "node:os"
import { basename, dirname, isAbsolute, resolve } from "node:path"
import { buffer } from "node:stream/consumers"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { TrustedCommand } from "../permissions/TrustedCommand.ts"
import { invalid, KEY_NAME, messageOf, nameOf } from "./errors.ts"
import type { ConfigOptions, LocalServer, RemoteServer, Server, Servers } from "./Server.ts"
import { expand, expandPlaces, type Values } from "./variables.ts"

export const MCP_FILE = ".cursor/mcp.json"
const MAX_FILE_BYTES = 1024 * 1024
const MAX_SERVERS = 200

const Scalar = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean])
const Variables = Schema.Record(Schema.String, Schema.NullOr(Scalar))

const Auth = Schema.Struct({
  CLIENT_ID: Schema.optional(Scalar),
  CLIENT_SECRET: Schema.optional(Schema.String),
  scopes: Schema.optional(Schema.Union([Schema.Array(Schema.String), Schema.String])),
})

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
  auth: Schema.optional(Schema.NullOr(Auth)),
  disabled: Schema.optional(Schema.Boolean),
  enabled: Schema.optional(Schema.Boolean),
  disabledTools: Schema.optional(Schema.NullOr(Schema.Array(Schema.String))),
}).check(
  Schema.makeFilter(
    ({ command, url }) => (command === undefined) !== (url === undefined) || 'Expected either "command" or "url"',
  ),
)

type Entry = typeof Entry.Type

const isEntry = Schema.is(Entry)
const isSwitchedOff = Schema.is(
  Schema.Union([Schema.Struct({ disabled: Schema.Literal(true) }), Schema.Struct({ enabled: Schema.Literal(false) })]),
)

/** Each entry is checked alone, so that a bad one does not cost the others. */
const Entries = Schema.optional(Schema.Record(Schema.String, Schema.Unknown).check(Schema.isMaxProperties(MAX_SERVERS)))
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
const projectOf = (file: string): string | undefined => {
  const folder = dirname(resolve(file))
  return [".cursor", ".vscode"].includes(basename(folder)) && dirname(folder) !== homedir()
    ? dirname(folder)
    : undefined
}

/** The entries as they are written, each with the keys that lead to it. */
const decode = Effect.fnUntraced(function* (text: string, file: string) {
  const { mcpServers, servers, inputs = [], mcp } = yield* UserJson.decode(Config, file, text)
  const sections = [
    [mcp?.servers, "mcp", "servers"],
    [servers, "servers"],
    [mcpServers, "mcpServers"],
  ] as const
  const entries = sections.flatMap(([section, ...keys]) =>
    Object.entries(section ?? {}).map(([name, value]) => [name, { value, keys: [...keys, name] }] as const),
  )
  return { entries: [...new Map(entries)], inputs: [...inputs, ...(mcp?.inputs ?? [])] }
})

/** Reads the text again for one bad entry, so that the message has its line and column. */
const mistakeAt = (keys: ReadonlyArray<string>, text: string, file: string): Effect.Effect<string> =>
  Effect.match(
    UserJson.decode(
      keys.reduceRight<Schema.Codec<unknown>>((inner, key) => Schema.Struct({ [key]: inner }), Entry),
      file,
      text,
    ),
    { onFailure: messageOf, onSuccess: () => `${file}: ${keys.join(".")} is not a server.` },
  )

const expandAll = (record: typeof Variables.Type | null | undefined, values: Values): Record<string, string> =>
  Object.fromEntries(
    Object.entries(record ?? {}).flatMap(([name, value]) =>
      value === null ? [] : [[name.trim(), expand(String(value), values)]],
    ),
  )

/** Install links put the arguments in `command` too. A path with spaces is still one word. */
const wordsOf = (command: string, values: Values, cwd = "."): Array<string> => {
  const words = (command.match(/(?:\$\{[^${}]*\}|"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
  )
  const [whole, first] = [expand(command, values).trim(), expand(words[0] ?? "", values).trim()]
  return existsSync(resolve(cwd, whole)) || (isAbsolute(whole) && !existsSync(first)) ? [command] : words
}

const attempt = <A>(make: () => A): Effect.Effect<A, unknown> => Effect.try({ try: make, catch: (cause) => cause })

const toRemote = ({ url = "", headers, type, auth }: Entry, values: Values): RemoteServer => {
  const word = (text: string | number | boolean | undefined): string | undefined =>
    expand(String(text ?? ""), values).trim() || undefined
  return {
    url: word(url) ?? "",
    headers: expandAll(headers, values),
    type: type?.trim().toLowerCase() === "sse" ? "sse" : "http",
    auth: auth
      ? {
          clientId: word(auth.CLIENT_ID),
          clientSecret: word(auth.CLIENT_SECRET),
          scopes: [auth.scopes ?? []].flat().flatMap((scope) => word(scope) ?? []),
        }
      : undefined,
  }
}

const readVariables = Effect.fnUntraced(function* (file: string): Effect.fn.Return<Record<string, string>, AgentError> {
  const [text, dotenv] = [yield* readText(file), yield* Effect.promise(() => import("dotenv"))]
  if (text.includes("\0")) return yield* invalid(`${file} is not UTF-8 text. If it is UTF-16, save it again.`)
  // The other parser takes quadratic time over blank lines.
  return dotenv.default.parse(text, { fast: true })
})

const isRelative = (word: string): boolean => /(^|=)\.\.?([/\\]|$)/.test(word)

const toLocal = Effect.fnUntraced(function* (
  { command = "", args = [], ...entry }: Entry,
  values: Values,
  home: string | undefined,
  elsewhere: string | undefined,
): Effect.fn.Return<LocalServer, unknown> {
  const word = (text: string): string => expand(text, values).trim()
  const envFile = yield* attempt(() => entry.envFile && resolve(values.workspaceFolder, word(entry.envFile)))
  const saved = envFile ? yield* readVariables(envFile) : {}
  return yield* attempt(() => {
    const env = { ...saved, ...expandAll(entry.env, values) }
    const cwd = entry.cwd ? resolve(home ?? ".", word(entry.cwd)) : home
    const [program = "", ...leading] = wordsOf(command, values, cwd)
    // A wrapper such as mcp-remote expands its own variables, which keeps their values off the command line.
    const expanded = [...leading, ...args].map((arg) => expand(String(arg), values, env))
    const namesFolder = entry.cwd || [word(program), ...expanded, ...Object.values(env)].some(isRelative)
    const start = namesFolder ? cwd : (elsewhere ?? cwd)
    return { command: word(program), args: expanded, env, cwd: start, sources: envFile ? [envFile] : [] }
  })
})

/**
 * Every entry of the file. Servers start in `home`, which by default is the project that holds the file, if any. Given
 * `elsewhere`, they start there, unless they ask for `home` with a `cwd` or a relative path.
 */
export const parse = Effect.fnUntraced(function* (
  text: string,
  file: string,
  options: ConfigOptions,
  home: string | undefined = projectOf(file),
  elsewhere?: string,
): Effect.fn.Return<Servers, AgentError> {
  const { entries, inputs } = yield* decode(text, file)
  const values: Values = {
    workspaceFolder: resolve(options.workspaceFolder ?? home ?? "."),
    env: options.env ?? process.env,
    inputs: new Map(Object.entries(options.inputs ?? {})),
    inputDefaults: new Map(inputs.map((input) => [input.id, input.default])),
  }
  const toServer = Effect.fnUntraced(function* (
    name: string,
    value: unknown,
    keys: ReadonlyArray<string>,
  ): Effect.fn.Return<Server> {
    if (isSwitchedOff(value)) return { state: "disabled", problem: `${file} switches the ${nameOf(name)} off.` }
    if (!isEntry(value)) return { state: "invalid", problem: yield* mistakeAt(keys, text, file) }
    const making: Effect.Effect<Server, unknown> =
      value.command === undefined ? attempt(() => toRemote(value, values)) : toLocal(value, values, home, elsewhere)
    return Result.match(yield* Effect.result(making), {
      onSuccess: (server): Server => ({ ...server, disabledTools: value.disabledTools?.map((tool) => tool.trim()) }),
      onFailure: (cause): Server => ({
        state: "invalid",
        problem: `${file}: in the ${nameOf(name)}, ${messageOf(cause).replace(/\.?$/, ".")}`,
      }),
    })
  })
  return Object.fromEntries(
    yield* Effect.forEach(entries, ([name, { value, keys }]) =>
      Effect.map(toServer(name, value, keys), (server) => [
        name,
        { ...server, sources: [file, ...(server.sources ?? [])] },
      ]),
    ),
  )
})

/** Nothing is expanded, and no other file is read, so this is safe for a file that nobody has trusted. */
export const written = (
  text: string,
  file: string,
): Effect.Effect<Array<{ name: string; entry: Entry | "disabled" | "invalid" }>, AgentError> =>
  Effect.map(decode(text, file), ({ entries }) =>
    entries.map(([name, { value }]) => ({
      name,
      entry: isSwitchedOff(value) ? "disabled" : isEntry(value) ? value : "invalid",
    })),
  )

const activeIn = (text: string, file: string): Effect.Effect<Array<{ name: string; entry: Entry }>, AgentError> =>
  Effect.map(written(text, file), (all) =>
    all.flatMap(({ name, entry }) => (typeof entry === "string" ? [] : [{ name, entry }])),
  )

/** A person must see which of their variables a server would get, but a key that is written out stays off the screen. */
const shown = (record: Readonly<Record<string, unknown>>): Array<string> =>
  Object.entries(record).flatMap(([name, value]) => {
    if (value === undefined || value === null) return []
    const isKey = KEY_NAME.test(name) && !String(value).includes("${")
    return `${name}=${isKey ? "…" : String(value)}`
  })

/** What trust in the file would allow, one line for each server. */
export const grantsOf = (text: string, file: string): Effect.Effect<Array<string>, AgentError> =>
  Effect.map(activeIn(text, file), (entries) =>
    entries.map(({ name, entry: { command, args = [], url, env, envFile, cwd, headers, auth } }) => {
      const details = [env, headers, auth, { envFile, cwd }].flatMap((record) => shown(record ?? {}))
      const action = command === undefined ? `at ${url}` : `outside the sandbox: ${[command, ...args].join(" ")}`
      return `the ${nameOf(name)}, ${action}${details.length > 0 ? ` (${details.join(", ")})` : ""}`
    }),
  )

/** The commands that the file's servers would run in a project. */
export const commandsOf = (
  text: string,
  file: string,
  project: string,
): Effect.Effect<Array<TrustedCommand>, AgentError> =>
  Effect.map(activeIn(text, file), (entries) => {
    const word = (value: unknown): string => expandPlaces(String(value), project).trim()
    return entries.map(({ entry: { command, args = [], cwd = ".", envFile } }) => ({
      words: command === undefined ? [] : [command, ...args].map(word),
      cwd: resolve(project, word(cwd)),
      files: envFile ? [resolve(project, word(envFile))] : [],
    }))
  })
