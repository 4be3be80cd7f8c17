/**
 * The schemas of the `agent.v1` package, generated from `proto/`. They have only the fields that open-source clients and
 * published captures show, and none of them comes from Cursor.
 *
 * ```ts
 * import { create, toBinary } from "@bufbuild/protobuf"
 * import { AgentV1 } from "caretwire/protocol"
 *
 * const heartbeat = create(AgentV1.AgentClientMessageSchema, { message: { case: "clientHeartbeat", value: {} } })
 * const payload = toBinary(AgentV1.AgentClientMessageSchema, heartbeat)
 * ```
 */
export * from "./gen/agent/v1/blobs_pb.ts"
export * from "./gen/agent/v1/builtin_files_pb.ts"
export * from "./gen/agent/v1/builtin_other_pb.ts"
export * from "./gen/agent/v1/builtin_pi_pb.ts"
export * from "./gen/agent/v1/builtin_shell_pb.ts"
export * from "./gen/agent/v1/context_pb.ts"
export * from "./gen/agent/v1/conversation_pb.ts"
export * from "./gen/agent/v1/exec_pb.ts"
export * from "./gen/agent/v1/mcp_pb.ts"
export * from "./gen/agent/v1/models_pb.ts"
export * from "./gen/agent/v1/queries_pb.ts"
export * from "./gen/agent/v1/run_pb.ts"
export * from "./gen/agent/v1/service_pb.ts"
export * from "./gen/agent/v1/todos_pb.ts"
export * from "./gen/agent/v1/updates_pb.ts"
