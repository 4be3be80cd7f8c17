/** The todo list in its wire form, and as a conversation keeps it. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Todo } from "../../Planning.ts"
import { hex } from "../text/digest.ts"

const STATUSES: Partial<Record<AgentV1.TodoStatus, Todo["status"]>> = {
  [AgentV1.TodoStatus.IN_PROGRESS]: "in-progress",
  [AgentV1.TodoStatus.COMPLETED]: "completed",
  [AgentV1.TodoStatus.CANCELLED]: "cancelled",
}

export const toTodo = ({ id, content, status }: AgentV1.TodoItem): Todo => ({
  id,
  content,
  status: STATUSES[status] ?? "pending",
})

export const isOpen = ({ status }: Todo): boolean => status === "pending" || status === "in-progress"

/**
 * The blob that holds caretwire's own copy of the list. The service's copy is only as new as its last checkpoint, and
 * goes when that is dropped. No checkpoint names this id, so the blob is never sent.
 */
export const TODOS_BLOB: Uint8Array = Buffer.from("caretwire/todos/1".padEnd(32))

const Stored = Schema.fromJsonString(Schema.Array(Todo))

export const encodeTodos = (todos: ReadonlyArray<Todo>): Uint8Array => new TextEncoder().encode(JSON.stringify(todos))

const parseItem = Option.liftThrowable((bytes: Uint8Array) => fromBinary(AgentV1.TodoItemSchema, bytes))

/** Our own copy, or else what can be read of the checkpoint's. */
export const storedTodos = (
  blob: (key: string) => Uint8Array | undefined,
  checkpoint: AgentV1.ConversationStateStructure | undefined,
): ReadonlyArray<Todo> => {
  const own = blob(hex(TODOS_BLOB))
  if (own !== undefined)
    return Option.getOrElse(Schema.decodeUnknownOption(Stored)(new TextDecoder().decode(own)), () => [])
  return (checkpoint?.todos ?? [])
    .flatMap((id) => Option.toArray(Option.flatMap(Option.fromUndefinedOr(blob(hex(id))), parseItem)))
    .filter(({ content }) => content !== "")
    .map(toTodo)
}
