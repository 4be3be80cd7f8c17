import { expect, it } from "vitest"
import { Play, server } from "./support/machine.ts"

const todos = [{ id: "1", content: "Read", status: "pending" }]
const other = [{ id: "2", content: "Write", status: 2 }]
const success = (totalCount) => ({ result: { case: "success", value: { todos: other, totalCount } } })
const update = (stage, kind, value) =>
  server.update(`toolCall${stage}`, { callId: "t", toolCall: { tool: { case: `${kind}TodosToolCall`, value } } })
const listsAfter = (...frames) => new Play({ todos }).receive(...frames).events.map((event) => event.todos)

it.each([
  ["an error", "update", { args: { todos: other }, result: { result: { case: "error", value: {} } } }],
  ["a part of the list", "update", { args: { todos: other }, result: success(5) }],
  ["a filtered read", "read", { args: { statusFilter: [2] }, result: success(1) }],
])("keeps the todo list after %s", (_, kind, value) => {
  expect(listsAfter(update("Started", kind, { args: value.args }), update("Completed", kind, value))).toEqual([])
})

it("takes the todo list from a whole read, or from arguments that only the start carried", () => {
  const written = { id: "2", content: "Write", status: "in-progress" }
  expect(listsAfter(update("Completed", "read", { result: success(1) }))).toEqual([[written]])
  const started = update("Started", "update", { args: { todos: other, merge: true } })
  expect(listsAfter(started, update("Completed", "update", {}))).toEqual([[...todos, written]])
})
