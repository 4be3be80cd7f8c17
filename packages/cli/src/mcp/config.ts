/** The usual `mcpServers` file. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { readText } from "../files.ts"

const Scalar = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean])
const Variables = Schema.Record(Schema.String, Scalar)

const Server = Schema.Struct({
  command: Schema.optional(Schema.NonEmptyString),
  args: Schema.optional(Schema.Array(Scalar)),
  env: Schema.optional(Variables),
  cwd: Schema.optional(Schema.String),
  url: Schema.optional(
    Schema.String.check(
      Schema.makeFilter((url) => (URL.canParse(url) && /^\s*https?:/i.test(url)) || "Expected an http or https URL"),
    ),
  ),
  headers: Schema.optional(Variables),
  type: Schema.optional(Schema.String),
  disabled: Schema.optional(Schema.Boolean),
}).check(
  Schema.makeFilter(
    ({ command, url, disabled }) =>
      disabled || (command === undefined) !== (url === undefined) || 'Expected either "command" or "url"',
  ),
)
export type Server = typeof Server.Type

const Config = Schema.Struct({ mcpServers: Schema.Record(Schema.String, Server) })

/** The servers that are not disabled, by name. */
export const readConfig = (path: string): Effect.Effect<Array<[string, Server]>, AgentError> =>
  readText(path, 1).pipe(
    Effect.flatMap((text) => UserJson.decode(Config, path, text)),
    Effect.map(({ mcpServers }) => Object.entries(mcpServers).filter(([, server]) => !server.disabled)),
  )
