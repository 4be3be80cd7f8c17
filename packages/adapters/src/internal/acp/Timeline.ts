/** From a turn's events, or a stored history, to the updates that an editor shows. */
import { randomUUID } from "node:crypto"
import type * as Protocol from "@agentclientprotocol/sdk"
import type { AgentEvent, ToolCall, Usage } from "@caretwire/agent/AgentEvent"
import type { Conversation } from "@caretwire/agent/Conversation"
import type { Message } from "@caretwire/agent/Message"
import type { Todo } from "@caretwire/agent/Planning"
import { todosOf } from "@caretwire/agent/shared/StoredTodos"
import { withoutAttachments } from "@caretwire/tools/shared/Attachments"
import { blockOf, endOf, type Result, summaryOf, verbatim } from "./calls.ts"
import type { Client } from "./Client.ts"

type Updates = Array<Protocol.SessionUpdate>

/** Each update replaces the output before it, so only the end of a running command's is sent. */
const PROGRESS_CHARS = 4000

const say = (text: string): Protocol.SessionUpdate => ({
  sessionUpdate: "agent_message_chunk",
  content: { type: "text", text },
})

const planOf = (todos: ReadonlyArray<Todo>): Protocol.SessionUpdate => ({
  sessionUpdate: "plan",
  entries: todos.flatMap(({ content, status }) =>
    status === "cancelled"
      ? []
      : [{ content, priority: "medium", status: status === "in-progress" ? "in_progress" : status }],
  ),
})

const usageOf = ({ contextTokens: used, contextLimit: size }: Usage): Updates =>
  used !== undefined && size !== undefined ? [{ sessionUpdate: "usage_update", used, size }] : []

/** A plan's words are in no text event, and a history has them only in the call that proposed it. */
const planText = ({ name, args }: ToolCall): Updates => {
  const parts =
    name === "create_plan"
      ? [args["overview"], args["plan"]].filter((part) => typeof part === "string" && part !== "")
      : []
  return parts.length === 0 ? [] : [say(`\n\n${parts.join("\n\n")}\n\n`)]
}

export class Timeline {
  readonly #client: Pick<Client, "cwd" | "showsNotices">
  /** By {@link keyOf}. A model may use a call's id again, but the editor's ids must be unique in the session. */
  readonly #open = new Map<string, { readonly toolCallId: string; readonly call: ToolCall; output: string }>()

  constructor(client: Pick<Client, "cwd" | "showsNotices">) {
    this.#client = client
  }

  /** The editor's id of the first open call that fits. */
  idOf(fits: (call: ToolCall, key: string) => boolean): string | undefined {
    for (const [key, { call, toolCallId }] of this.#open) if (fits(call, key)) return toolCallId
    return undefined
  }

  /** An editor without notices gets the warnings as part of the answer. */
  notice(severity: "info" | "warning", title: string): Updates {
    if (this.#client.showsNotices) return [{ sessionUpdate: "notice", severity, title }]
    return severity === "warning" ? [say(`\n\n> ${title}\n\n`)] : []
  }

  event(event: AgentEvent, agentId?: string): Updates {
    switch (event.type) {
      case "subagent":
        return this.event(event.event, event.agentId)
      case "tool-call":
        return this.#begin(keyOf(event.id, agentId), event)
      case "tool-result":
        return this.#end(keyOf(event.id, agentId), event)
      case "tool-progress": {
        const open = this.#open.get(keyOf(event.id, agentId))
        if (open === undefined) return []
        open.output = ((event.kind === "preliminary" ? "" : open.output) + event.text).slice(-PROGRESS_CHARS)
        return [
          {
            sessionUpdate: "tool_call_update",
            toolCallId: open.toolCallId,
            content: [verbatim(open.output.toWellFormed())],
          },
        ]
      }
      case "notice":
        return this.notice(event.kind === "warning" || event.kind === "service" ? "warning" : "info", event.text)
      default:
        // A subagent's words come back as the result of the call that started it.
        return agentId === undefined ? this.#own(event) : []
    }
  }

  replay(conversation: Conversation): Updates {
    const todos = todosOf(conversation)
    return [
      ...conversation.messages.flatMap((message) => this.#message(message)),
      ...this.close(),
      ...(todos.length > 0 ? [planOf(todos)] : []),
    ]
  }

  /** A summary is left out, since the messages that it stands for are all there. */
  #message(message: Message): Updates {
    switch (message.role) {
      case "user":
        return message.summary
          ? []
          : message.content.map((part) => ({
              sessionUpdate: "user_message_chunk",
              content: blockOf(part.type === "text" ? { ...part, text: withoutAttachments(part.text) } : part),
            }))
      case "assistant":
        return message.content.flatMap((part) => this.event(part))
      case "tool":
        return this.#end(keyOf(message.id), message)
    }
  }

  /** Ends the calls that have no result, so that none spins for ever. */
  close(): Updates {
    const open = [...this.#open.values()]
    this.#open.clear()
    return open.map(({ toolCallId }) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }))
  }

  #own(event: AgentEvent): Updates {
    switch (event.type) {
      case "text":
        return [say(event.text)]
      case "thinking":
        return [{ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: event.text } }]
      case "plan":
      case "todos":
        return [planOf(event.todos)]
      case "usage":
      case "finish":
        return usageOf(event.usage)
      case "model":
        return this.notice("info", `The model is ${event.name}.`)
      case "retry":
        return this.notice("info", `Attempt ${event.attempt}, after: ${event.message}`)
      case "compaction":
        return this.notice("info", "Older messages were summarised, so that the conversation fits the model.")
      default:
        return []
    }
  }

  #begin(key: string, call: ToolCall): Updates {
    const toolCallId = randomUUID()
    this.#open.set(key, { toolCallId, call, output: "" })
    return [
      ...planText(call),
      { sessionUpdate: "tool_call", toolCallId, status: "pending", ...summaryOf(this.#client.cwd, call) },
    ]
  }

  #end(key: string, result: Result): Updates {
    const open = this.#open.get(key)
    this.#open.delete(key)
    return open
      ? [
          {
            sessionUpdate: "tool_call_update",
            toolCallId: open.toolCallId,
            ...endOf(this.#client.cwd, open.call, result),
          },
        ]
      : []
  }
}

/** A call's id is unique only among the calls of one agent. */
export const keyOf = (id: string, agentId: string = ""): string => `${agentId} ${id}`
