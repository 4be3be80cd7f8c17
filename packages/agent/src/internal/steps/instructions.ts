/** What the wire has no field for is put to the model in words: a forced tool choice, an answer in JSON, a lost tool. */
import { type Message, user, type UserMessage } from "../../Message.ts"
import type { Definition } from "../../Tool.ts"
import type { JsonFormat, Request, ToolChoice } from "./types.ts"

export const joinSystem = (texts: ReadonlyArray<string | undefined>): string | undefined =>
  texts.filter(Boolean).join("\n\n") || undefined

/** Words that are neither the user's nor a tool's, inside a prompt or a result. */
export const reminder = (words: string): string => `<system_reminder>${words}</system_reminder>`

export const askForJson = ({ schema, description }: JsonFormat): string =>
  [
    "Give your final answer as one JSON value, with no code fence and no other text.",
    description,
    schema === undefined ? undefined : `It must match this JSON Schema:\n${JSON.stringify(schema)}`,
  ]
    .filter(Boolean)
    .join("\n")

/** For the system prompt. Otherwise a model that is asked to search would answer from memory, as if it had. */
export const missingTools = (dropped: ReadonlyArray<string>): string | undefined =>
  dropped.length === 0
    ? undefined
    : `You do not have these tools, whatever else you are told: ${[...new Set(dropped)].join(", ")}. If a task needs one, say that you could not use it. Never present what you remember as its result.`

/** The tools that the choice leaves on offer. A name that no tool has leaves them all. */
export const offeredTools = ({ tools = [], toolChoice }: Request): ReadonlyArray<Definition> => {
  if (toolChoice === "none") return []
  const named = typeof toolChoice === "object" ? tools.filter(({ name }) => name === toolChoice.name) : []
  return named.length > 0 ? named : tools
}

/** What the model must call, in words, if the choice forces a call. */
export const forcedCall = (choice: ToolChoice | undefined): string | undefined => {
  if (typeof choice === "object") return `the tool ${choice.name}`
  return choice === "required" ? "one of the tools" : undefined
}

/**
 * Adds the demand to the last message. In the system prompt it would hold for the whole Run, while a host forces one
 * step at a time.
 */
export const demandCall = <A extends Message>(
  messages: ReadonlyArray<A>,
  request: Request,
): ReadonlyArray<A | UserMessage> => {
  const call = forcedCall(request.toolChoice)
  const last = messages.at(-1)
  if (call === undefined || last === undefined || !request.tools?.length) return messages
  const text = `\n\n${reminder(`Your next reply must call ${call}. Do not answer in text alone.`)}`
  if (last.role === "assistant") return [...messages, user(text)]
  return messages.with(-1, { ...last, content: [...last.content, { type: "text", text }] })
}
