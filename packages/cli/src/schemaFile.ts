/** Reads the JSON Schema that `--schema` names. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { readText } from "./files.ts"

/** The model is shown the schema as it was written. */
export const readSchema = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<{ schema: Schema.Codec<Schema.Json>; jsonSchema: Schema.JsonObject }, AgentError> {
  const jsonSchema = yield* UserJson.decode(Schema.JsonObject, file, yield* readText(file, 1))
  const { fromJsonSchema } = yield* Effect.promise(() => import("@caretwire/tools/shared/jsonSchema"))
  return { schema: yield* fromJsonSchema(jsonSchema, file), jsonSchema }
})
