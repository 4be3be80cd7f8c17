/** A caller's schema, as `Agent.generate` takes it. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "effect/StandardSchema"
import type { GenerateOptions } from "./options.ts"

export interface Structure {
  readonly schema: Schema.Codec<unknown, Schema.Json>
  readonly jsonSchema: Readonly<Record<string, unknown>>
}

const isStandard = (schema: unknown): schema is StandardSchemaV1 & StandardJSONSchemaV1 =>
  Predicate.hasProperty(schema, "~standard")

const describe = ({ path = [], message }: StandardSchemaV1.Issue): string =>
  `${["value", ...path.map((segment) => String(typeof segment === "object" ? segment.key : segment))].join(".")}: ${message}`

const fromStandard = ({ "~standard": standard }: StandardSchemaV1 & StandardJSONSchemaV1): Structure => ({
  jsonSchema: standard.jsonSchema.input({ target: "draft-2020-12" }),
  schema: Schema.Json.pipe(
    Schema.decodeTo(Schema.Unknown, {
      decode: SchemaGetter.transformEffect((json) =>
        Effect.flatMap(
          Effect.promise(async () => standard.validate(json)),
          (result) =>
            result.issues === undefined
              ? Effect.succeed(result.value)
              : Effect.fail(new SchemaIssue.InvalidValue({ message: result.issues.map(describe).join("\n") })),
        ),
      ),
      encode: SchemaGetter.forbidden(() => "An answer is only decoded."),
    }),
  ),
})

export const toStructure = Effect.fnUntraced(function* (
  given: GenerateOptions<unknown>["schema"],
): Effect.fn.Return<Structure, AgentError> {
  if (isStandard(given))
    return yield* Effect.try({
      try: () => fromStandard(given),
      catch: (cause) => invalidInput(`schema has no JSON Schema form. Give a JSON Schema instead. (${String(cause)})`),
    })
  const { fromJsonSchema } = yield* Effect.promise(() => import("@caretwire/tools/shared/jsonSchema"))
  return { schema: yield* fromJsonSchema(given, "schema"), jsonSchema: given }
})
