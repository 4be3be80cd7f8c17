/** Follows the todo list, which the service keeps and only reports in its updates. */
import { isDeepStrictEqual } from "node:util"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { Todo } from "../../Planning.ts"
import { encodeTodos, TODOS_BLOB, toTodo } from "../history/todos.ts"
import type { CallUpdate } from "./batches.ts"
import type { Draft, RunDraft } from "./draft.ts"

export const setTodos = ({ turn, events, commands }: Draft, todos: ReadonlyArray<Todo>): void => {
  if (isDeepStrictEqual(todos, turn.todos)) return
  turn.todos = todos
  events.push({ type: "todos", todos })
  commands.push({ _tag: "KeepBlob", blobId: TODOS_BLOB, data: encodeTodos(todos) })
}

/** A change takes effect when its call completes, since the service may still refuse it. */
export const receiveTodos = (draft: RunDraft, id: string, { case: stage, value }: CallUpdate): void => {
  const { turn, run } = draft
  const tool = value.toolCall?.tool
  if (turn.config.reportsBatches) return
  const sent = tool?.case === "updateTodosToolCall" ? tool.value : undefined
  if (stage !== "toolCallCompleted") {
    if (stage === "toolCallStarted" && sent?.args) run.todoChanges = HashMap.set(run.todoChanges, id, sent.args)
    return
  }
  const started = Option.getOrUndefined(HashMap.get(run.todoChanges, id))
  if (started !== undefined) run.todoChanges = HashMap.remove(run.todoChanges, id)
  const args = sent?.args ?? started
  let todos: ReadonlyArray<Todo> | undefined
  if (tool?.case === "readTodosToolCall") todos = afterRead(tool.value)
  else if (sent?.result?.result.case !== undefined) todos = wholeList(sent.result)
  else if (args !== undefined) todos = args.merge ? merged(turn.todos, args.todos) : args.todos.map(toTodo)
  if (todos !== undefined) setTodos(draft, todos)
}

/** A count of 0 beside some items was just left out. */
const wholeList = ({ result }: AgentV1.UpdateTodosResult | AgentV1.ReadTodosResult): Array<Todo> | undefined =>
  result.case === "success" && [0, result.value.todos.length].includes(result.value.totalCount)
    ? result.value.todos.map(toTodo)
    : undefined

const afterRead = ({ args, result }: AgentV1.ReadTodosToolCall): Array<Todo> | undefined =>
  args?.statusFilter.length || args?.idFilter.length ? undefined : result && wholeList(result)

const merged = (todos: ReadonlyArray<Todo>, changes: ReadonlyArray<AgentV1.TodoItem>): Array<Todo> => {
  const byId = new Map(todos.map((todo) => [todo.id, todo]))
  for (const change of changes.map(toTodo))
    byId.set(change.id, { ...change, content: change.content || (byId.get(change.id)?.content ?? "") })
  return [...byId.values()]
}
