/** The pieces from which each protocol builds the Schema of its request. */
import * as Predicate from "effect/Predicate"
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

/** A kind of tool, item or block that only the API's vendor can serve, or a part that cannot be read. */
export interface Other {
  readonly type: "other"
  readonly name: string
  /** As it came. */
  readonly json: unknown
}

const NEVER_WRITTEN = SchemaGetter.forbidden<never, unknown>(() => "A request is only read.")

const asOther = <Json>(json: Schema.Codec<Json>, nameOf: (json: Json) => string): Schema.Decoder<Other> =>
  json.pipe(
    Schema.decodeTo(typed("other", { name: Schema.String, json }), {
      decode: SchemaGetter.transform((json: Json) => ({ type: "other" as const, name: nameOf(json), json })),
      encode: NEVER_WRITTEN,
    }),
  )

/** An object of any type but these. */
export const typedBut = (...types: ReadonlyArray<string>): Schema.Codec<{ readonly type: string }> =>
  Schema.StructWithRest(
    Schema.Struct({
      type: Schema.String.check(Schema.makeFilter((type) => !types.includes(type), { expected: "another type" })),
    }),
    [JsonSchema],
  )

/** For tools. Vendors keep adding kinds, so any that is not `known` is read. A wrong field stays an error. */
export const other = (...known: ReadonlyArray<string>): Schema.Decoder<Other> =>
  asOther(typedBut(...known), ({ type }) => type)

/** Every protocol takes a plain string in place of one text part. */
export const contentOf = <S extends Schema.Top>(part: S): Schema.Union<readonly [Schema.String, Schema.$Array<S>]> =>
  Schema.Union([Schema.String, Schema.Array(part)])

type Typed = Schema.Top & { readonly fields: { readonly type: { readonly literal: string } } }

/** Whatever is left when a part of a history fits none of the `known` kinds. A host cannot take back its history. */
export const unreadable = (
  known: ReadonlyArray<string>,
  shape: Schema.Codec<unknown> = Schema.Unknown,
): Schema.Decoder<Other> =>
  asOther(shape, (json) => {
    const type = Predicate.isObject(json) ? json["type"] : undefined
    if (typeof type !== "string") return "malformed part"
    return known.includes(type) ? `malformed ${type}` : type
  })

/** One of these kinds, or else {@link unreadable}. */
export const oneOf = <const Kinds extends ReadonlyArray<Typed>>(
  kinds: Kinds,
): Schema.Union<readonly [...Kinds, Schema.Decoder<Other>]> =>
  Schema.Union([...kinds, unreadable(kinds.map((kind) => kind.fields.type.literal))])

const JsonText = Schema.Unknown.pipe(
  Schema.decodeTo(Schema.String, {
    decode: SchemaGetter.transform((json) => JSON.stringify(json)),
    encode: NEVER_WRITTEN,
  }),
)

/** Hosts pass on whatever their tool returned, so any other value is read as its JSON. */
export const resultOf = <S extends Schema.Top>(
  part: S,
): Schema.optional<Schema.Union<readonly [Schema.Null, Schema.String, Schema.$Array<S>, Schema.Decoder<string>]>> =>
  Schema.optional(Schema.Union([Schema.Null, Schema.String, Schema.Array(part), JsonText]))
