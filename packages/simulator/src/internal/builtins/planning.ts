/** Proposes a plan or another mode, and keeps the todo list as the service does: in blobs that its checkpoints name. */
import { hash } from "node:crypto"
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { Step } from "../../Scenario.ts"
import { frame, setBlob, update } from "../messages.ts"
import { fetchBlobs } from "../opening.ts"
import type { Peer } from "../Peer.ts"
import type { Refusal } from "../refusals.ts"
import type { Stage } from "../Stage.ts"
import { failed, type Outcome, refused, succeeded } from "./outcomes.ts"

type TodosStep = Extract<Step, { type: "todos" }>

const STATUSES = {
  pending: AgentV1.TodoStatus.PENDING,
  "in-progress": AgentV1.TodoStatus.IN_PROGRESS,
  completed: AgentV1.TodoStatus.COMPLETED,
  cancelled: AgentV1.TodoStatus.CANCELLED,
}

const itemsOf = (todos: TodosStep["todos"] = []): Array<AgentV1.TodoItem> =>
  todos.map(({ id, content = "", status = "pending" }) =>
    create(AgentV1.TodoItemSchema, { id, content, status: STATUSES[status] }),
  )

/** The query's frame. */
export const propose = (
  peer: Peer,
  step: Extract<Step, { type: "plan" | "switch-mode" }>,
  toolCallId: string,
  conclude: (outcome: Outcome) => void,
): Buffer => {
  const id = peer.expect("query", (answer) => {
    const response = answer.case === "interactionResponse" ? answer.value.result : undefined
    const result =
      step.type === "plan"
        ? response?.case === "createPlanRequestResponse" && response.value.result?.result
        : response?.case === "switchModeRequestResponse" && response.value.result
    if (!result) return conclude(failed("empty", "", ["it is not the response to this query"]))
    conclude(result.case === "success" || result.case === "approved" ? succeeded("approved") : refused(result))
  })
  if (step.type === "switch-mode") {
    const args = { targetModeId: step.mode, explanation: step.explanation ?? "", toolCallId }
    return frame({
      case: "interactionQuery",
      value: { id, query: { case: "switchModeRequestQuery", value: { args } } },
    })
  }
  const args = { name: step.name ?? "", overview: step.overview ?? "", plan: step.plan, todos: itemsOf(step.todos) }
  const query = { case: "createPlanRequestQuery", value: { args, toolCallId } } as const
  return frame({ case: "interactionQuery", value: { id, query } })
}

const merged = (old: Array<AgentV1.TodoItem>, changes: Array<AgentV1.TodoItem>): Array<AgentV1.TodoItem> => {
  const items = new Map(old.map((item) => [item.id, item]))
  for (const item of changes)
    items.set(item.id, { ...item, content: item.content || (items.get(item.id)?.content ?? "") })
  return [...items.values()]
}

/** Plays the step on the list whose blobs are `ids`, and gives the ids of the list that follows. */
export const playTodos = Effect.fnUntraced(function* (
  { peer, outlet, results }: Stage,
  step: TodosStep,
  ids: ReadonlyArray<Uint8Array>,
): Effect.fn.Return<ReadonlyArray<Uint8Array>, Refusal> {
  const { id: callId = `todos-${peer.log.played.length}`, merge = false, hasResult = true } = step
  if (!step.isForced && !peer.allows(step.todos ? "update_todos_tool_call" : "read_todos_tool_call")) {
    results.set(callId, failed("hidden", "the client does not allow this tool"))
    return ids
  }
  const old = (yield* fetchBlobs(peer, outlet, ids)).map((blob) => fromBinary(AgentV1.TodoItemSchema, blob))
  const args = { todos: itemsOf(step.todos), merge }
  const todos = merged(merge || !step.todos ? old : [], args.todos)
  const blobs = todos.map((item) => toBinary(AgentV1.TodoItemSchema, item))
  const idOf = (blob: Uint8Array): Uint8Array => hash("sha256", blob, "buffer")
  const report = (stage: "toolCallStarted" | "toolCallCompleted"): Buffer => {
    const result = { result: { case: "success", value: { todos, totalCount: todos.length } } } as const
    const ending = stage === "toolCallCompleted" && hasResult && { result }
    const toolCall: MessageInitShape<typeof AgentV1.ToolCallSchema> = step.todos
      ? { tool: { case: "updateTodosToolCall", value: { args, ...ending } } }
      : { tool: { case: "readTodosToolCall", value: { ...ending } } }
    return update({ case: stage, value: { callId, toolCall } })
  }
  const writes = step.todos ? blobs.map((blob) => setBlob(peer.expect("blob"), idOf(blob), blob)) : []
  yield* outlet.write(Buffer.concat([report("toolCallStarted"), ...writes, report("toolCallCompleted")]))
  const lines = todos.map(
    ({ content, status }) => `${Struct.keys(STATUSES).find((name) => STATUSES[name] === status)}: ${content}`,
  )
  results.set(callId, succeeded(lines.join("\n")))
  return blobs.map(idOf)
})
