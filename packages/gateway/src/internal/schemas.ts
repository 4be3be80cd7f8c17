/** The pieces from which each protocol builds the Schema of its request. */
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"

/** Clients send null for what they leave out. */
export const maybe = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))

export const JsonSchema = Schema.Record(Schema.String, Schema.Unknown)

export const typed = <const Type extends string, const Fields extends Schema.Struct.Fields>(
  type: Type,
  fields: Fields,
): Schema.Struct<{ readonly type: Schema.Literal<Type> } & Fields> =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

/** A kind of tool, item or block that only the API's vendor can serve. */
export interface Other {
  readonly type: "other"
  readonly name: string
  /** As it came. */
  readonly json: unknown
}

/** Vendors keep adding kinds, so any that is not `known` is read. A known kind with a wrong field stays an error. */
export const other = (...known: ReadonlyArray<string>): Schema.Decoder<Other> =>
  Schema.StructWithRest(
    Schema.Struct({
      type: Schema.String.check(Schema.makeFilter((type) => !known.includes(type), { expected: "another type" })),
    }),
    [JsonSchema],
  ).pipe(
    Schema.decodeTo(typed("other", { name: Schema.String, json: Schema.Unknown }), {
      decode: SchemaGetter.transform((json) => ({ type: "other" as const, name: json.type, json })),
      encode: SchemaGetter.transform(({ name }) => ({ type: name })),
    }),
  )

/** Every protocol takes a plain string in place of one text part. */
export const contentOf = <S extends Schema.Top>(part: S): Schema.Union<readonly [Schema.String, Schema.$Array<S>]> =>
  Schema.Union([Schema.String, Schema.Array(part)])

type Typed = Schema.Top & { readonly fields: { readonly type: { readonly literal: string } } }

/** One of these kinds, or any {@link other}. */
export const oneOf = <const Kinds extends ReadonlyArray<Typed>>(
  kinds: Kinds,
): Schema.Union<readonly [...Kinds, Schema.Decoder<Other>]> =>
  Schema.Union([...kinds, other(...kinds.map((kind) => kind.fields.type.literal))])
