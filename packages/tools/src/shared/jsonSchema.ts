/**
 * A user's JSON Schema as a Schema. The validator is the Ajv that the MCP client brings. Effect's own importer takes a
 * subset only, with no `if`, `not` or `$ref: "#"`, and does not notice a mistyped keyword value.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { invalid, messageOf } from "../internal/mcp/errors.ts"

/** `source` names the schema in an error. */
export const fromJsonSchema = (
  jsonSchema: Readonly<Record<string, unknown>>,
  source: string,
): Effect.Effect<Schema.Codec<Schema.Json>, AgentError> =>
  Effect.try({
    try: () => {
      const validate = new AjvJsonSchemaValidator().getValidator(jsonSchema)
      return Schema.Json.check(Schema.makeFilter((value) => validate(value).errorMessage))
    },
    // The validator's advice after a semicolon is for programmers who can configure it.
    catch: (cause) => invalid(`${source} is not a usable JSON Schema: ${messageOf(cause).replace(/; pass .*/, "")}.`),
  })
