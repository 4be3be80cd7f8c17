/** What a recorded server did that the simulator would not: the kinds and fields that it sent, and their order. */
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { answeredBy, childrenOf, readClient, readServer } from "./decodeFrame.ts"
import type { Attempt } from "./recordingFile.ts"

const CALL_UPDATE = "call_id tool_call"

/** Every field that the simulator's steps set, by message. Steps that name a raw request can send any other. */
export const SIMULATED: Readonly<Record<string, string>> = {
  AgentServerMessage:
    "interaction_update exec_server_message conversation_checkpoint_update kv_server_message exec_server_control_message interaction_query",
  InteractionUpdate:
    "text_delta thinking_delta thinking_completed token_delta heartbeat partial_tool_call tool_call_started tool_call_completed " +
    "tool_requests_listed step_completed turn_ended context_injection_state routed_model message_started_at_ms",
  TextDeltaUpdate: "text is_server_notice",
  ThinkingDeltaUpdate: "text thinking_style",
  TokenDeltaUpdate: "tokens",
  PartialToolCallUpdate: CALL_UPDATE,
  ToolCallStartedUpdate: CALL_UPDATE,
  ToolCallCompletedUpdate: CALL_UPDATE,
  ToolCall:
    "mcp_tool_call read_tool_call ls_tool_call grep_tool_call glob_tool_call edit_tool_call delete_tool_call shell_tool_call " +
    "ask_question_tool_call create_plan_tool_call switch_mode_tool_call update_todos_tool_call read_todos_tool_call tool_call_id",
  McpToolCall: "args",
  ToolRequestsListedUpdate: "call_count",
  TurnEndedUpdate: "input_tokens output_tokens cache_read_tokens",
  ContextInjectionStateUpdate: "injection_id state",
  ContextInjectionState: "queued delivered queued_for_next_turn cancelled rejected",
  ContextInjectionRejected: "reason",
  RoutedModelUpdate: "display_name",
  ExecServerMessage:
    "id exec_id span_context accept_hook_additional_contexts request_context_args mcp_state_exec_args mcp_args read_args ls_args " +
    "grep_args write_args delete_args shell_args shell_stream_args background_shell_spawn_args pi_read_args pi_ls_args " +
    "pi_grep_args pi_find_args pi_edit_args pi_write_args pi_bash_args",
  McpArgs: "name tool_name tool_call_id provider_identifier server_identifier args",
  ReadArgs: "path tool_call_id offset limit",
  LsArgs: "path tool_call_id",
  GrepArgs: "pattern path glob output_mode context case_insensitive head_limit offset tool_call_id",
  WriteArgs: "path file_text tool_call_id",
  DeleteArgs: "path tool_call_id",
  ShellArgs: "command working_directory timeout timeout_behavior close_stdin tool_call_id",
  BackgroundShellSpawnArgs: "command working_directory tool_call_id",
  PiReadExecArgs: "path offset limit",
  PiLsExecArgs: "path",
  PiGrepExecArgs: "pattern path glob ignore_case context limit",
  PiFindExecArgs: "pattern path",
  PiEditExecArgs: "path edits",
  PiWriteExecArgs: "path content",
  PiBashExecArgs: "command timeout",
  ExecServerControlMessage: "abort",
  ExecServerAbort: "id",
  InteractionQuery: "id ask_question_interaction_query create_plan_request_query switch_mode_request_query",
  CreatePlanRequestQuery: "args tool_call_id",
  CreatePlanArgs: "plan todos overview name",
  SwitchModeRequestQuery: "args",
  SwitchModeArgs: "target_mode_id explanation tool_call_id",
  UpdateTodosToolCall: "args result",
  UpdateTodosArgs: "todos merge",
  UpdateTodosResult: "success",
  UpdateTodosSuccess: "todos total_count",
  ReadTodosToolCall: "result",
  ReadTodosResult: "success",
  ReadTodosSuccess: "todos total_count",
  TodoItem: "id content status",
  AskQuestionInteractionQuery: "args tool_call_id",
  KvServerMessage: "id get_blob_args set_blob_args span_context",
  GetBlobArgs: "blob_id",
  SetBlobArgs: "blob_id blob_data",
  ConversationStateStructure: "token_details pending_tool_calls summary todos",
  ConversationTokenDetails: "used_tokens max_tokens",
}

const simulated = new Set(
  Object.entries(SIMULATED).flatMap(([message, fields]) => fields.split(" ").map((field) => `${message}.${field}`)),
)

/** Only the outermost: all that lies within such a field differs too. */
const unsentFields = (message: ReflectMessage): Array<string> =>
  message.fields
    .filter((field) => message.isSet(field))
    .flatMap((field) =>
      simulated.has(`${message.desc.name}.${field.name}`)
        ? childrenOf(message, field).flatMap(unsentFields)
        : [`${field.oneof ? "kind" : "field"} ${field.name} of ${message.desc.typeName}`],
    )

const CALL_EXEC = /^(mcp|read|ls|grep|write|delete|shell|shellStream|backgroundShellSpawn|pi[A-Z][a-z]+)Args$/
const AFTER_TURN_ENDED = new Set(["conversationCheckpointUpdate", "heartbeat", "contextInjectionState"])

/** The simulator's own order is: history, context, then for each batch announcements, execs, results and completions. */
const oddOrders = ({ frames, ending }: Attempt): Array<string> => {
  const found: Array<string> = []
  const note = (isOdd: boolean, what: string): void => void (isOdd && found.push(`order: ${what}`))
  const openCalls = new Set<string>()
  const [started, written] = [new Set<string>(), new Set<string>()]
  const batch = { ids: new Set<string>(), count: 0, isOver: false }
  const seen = { context: false, output: false, turnEnded: false, lastCheckpoint: false }
  const endBatch = (): void => {
    note(batch.count > 0 && batch.count !== batch.ids.size, "the call count is not the number of calls that came")
    Object.assign(batch, { ids: new Set(), count: 0, isOver: false })
  }
  const onCall = (request: string, id: string): void => {
    // A pi_* exec has no id by which to find its announcement.
    note(id !== "" && !started.has(id), "a call comes before its tool_call_started, or without one")
    batch.ids.add(id || request)
    openCalls.add(request)
  }

  for (const { from, payload } of frames) {
    if (from === "client") {
      openCalls.delete(answeredBy(readClient(payload)) ?? "")
      continue
    }
    const message = readServer(payload)?.message
    const update = message?.case === "interactionUpdate" ? message.value.message : undefined
    const kind = update ? update.case : message?.case
    note(seen.turnEnded && kind !== undefined && !AFTER_TURN_ENDED.has(kind), `${kind} follows turn_ended`)
    if (kind === "conversationCheckpointUpdate") seen.lastCheckpoint = seen.turnEnded
    if (kind === "turnEnded") seen.turnEnded = true
    if (kind === "toolCallCompleted") batch.isOver = batch.count > 0 && openCalls.size === 0

    if (message?.case === "kvServerMessage") {
      const blob = message.value.message
      const id = blob.value?.blobId.join() ?? ""
      if (blob.case === "setBlobArgs") written.add(id)
      else note(seen.context && !written.has(id), "a blob of the history is fetched after the context was asked for")
    } else if (message?.case === "execServerMessage") {
      const { id, message: exec } = message.value
      if (exec.case === "requestContextArgs") seen.context = true
      const callId = exec.value !== undefined && "toolCallId" in exec.value ? exec.value.toolCallId : undefined
      if (CALL_EXEC.test(exec.case ?? "")) onCall(`exec ${id}`, callId ?? "")
    } else if (message?.case === "interactionQuery" && message.value.query.case === "askQuestionInteractionQuery")
      onCall(`query ${message.value.id}`, message.value.query.value.toolCallId)
    else if (message?.case === "execServerControlMessage") openCalls.delete(`exec ${message.value.message.value?.id}`)
    else if (update?.case === "toolCallStarted") {
      const { callId, toolCall } = update.value
      const inner = toolCall?.tool.case === "mcpToolCall" ? toolCall.tool.value.args?.toolCallId : toolCall?.toolCallId
      if (batch.isOver) endBatch()
      started.add(callId).add(inner ?? callId)
    } else if (update?.case === "toolRequestsListed") {
      if (batch.count > 0) endBatch()
      batch.count = update.value.callCount
    } else if (update?.case === "thinkingDelta" || (update?.case === "textDelta" && !update.value.isServerNotice)) {
      note(!seen.context && !seen.output, "the model speaks before the context was asked for")
      note(openCalls.size > 0, "the model speaks while a call is open")
      seen.output = true
      if (openCalls.size === 0) endBatch()
    }
  }
  if (ending.how === "close") {
    endBatch()
    note(!seen.turnEnded, "the stream ends cleanly without turn_ended")
    note(seen.turnEnded && !seen.lastCheckpoint, "no checkpoint follows turn_ended")
  }
  return found
}

/** One entry for each time that a difference occurs. What the schema does not know is listed elsewhere. */
export const differencesIn = (attempt: Attempt): Array<string> => [
  ...attempt.frames.flatMap(({ from, payload }) => {
    const message = from === "server" ? readServer(payload) : undefined
    return message ? unsentFields(reflect(AgentV1.AgentServerMessageSchema, message)) : []
  }),
  ...oddOrders(attempt),
]
