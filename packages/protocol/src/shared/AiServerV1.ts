/** The generated schemas of the `aiserver.v1` package. */
export * from "../gen/aiserver/v1/bidi_pb.ts"
export * from "../gen/aiserver/v1/config_pb.ts"
export * from "../gen/aiserver/v1/errors_pb.ts"
export * from "../gen/aiserver/v1/models_pb.ts"
