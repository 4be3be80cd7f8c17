/**
 * A user's JSON Schema as a Schema. The validator is the Ajv that the MCP client brings. Effect's own importer takes a
 * subset only, with no `if`, `not` or `$ref: "#"`, and does not notice a mistyped keyword value.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { invalid, messageOf } from "../internal/mcp/errors.ts"

/** `source` names the schema in an error. */
export const fromJsonSchema = (
  jsonSchema: Readonly<Record<string, unknown>>,
  source: string,
): Effect.Effect<Schema.Codec<Schema.Json>, AgentError> =>
  Effect.try({
    try: () => {
      if (!Predicate.isObject(jsonSchema)) throw new Error("it must be an object")
      // OpenAI's wrapper has no keyword that a validator knows, so every answer would pass.
      if (Predicate.isObject(jsonSchema["schema"]) && jsonSchema["type"] === undefined)
        throw new Error('it is a wrapper. Give only what is inside "schema"')
      // With `$async`, Ajv's verdict is a Promise, which counts as a pass.
      const validate = new AjvJsonSchemaValidator().getValidator(Struct.omit(jsonSchema, ["$async"]))
      return Schema.Json.check(Schema.makeFilter((value) => validate(value).errorMessage))
    },
    // The validator's advice after a semicolon is for programmers who can configure it.
    catch: (cause) => invalid(`${source} is not a usable JSON Schema: ${messageOf(cause).replace(/; pass .*/, "")}.`),
  })
