/** A stored conversation's todo list, for a host that shows the conversation again. */
import type { Conversation } from "../Conversation.ts"
import { storedTodos } from "../internal/history/todos.ts"
import type { Todo } from "../Planning.ts"

export const todosOf = ({ blobs }: Conversation): ReadonlyArray<Todo> => storedTodos((id) => blobs.get(id), undefined)
