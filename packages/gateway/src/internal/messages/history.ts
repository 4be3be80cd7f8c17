/** The messages of a Messages request as a host's history. */
import type { Entry, SaidPart } from "@caretwire/agent/shared/HostHistory"
import { file, foreign, type HostPart, leftOut, text, textFile, toolCall } from "@caretwire/agent/shared/HostParts"
import { toolResult, toolsFound } from "../tools.ts"
import { type Block, blocksOf, type Body, type Message } from "./schema.ts"

type Attachment = Extract<Block, { type: "image" | "document" }>

const fromSource = ({ type, source }: Attachment, title?: string | null): Array<HostPart> => {
  switch (source.type) {
    case "base64":
      return [file(source.media_type, source.data, title)]
    case "text":
      return [textFile(source.data, title)]
    case "content":
      return [...(title ? [text(title)] : []), ...blocksOf(source.content).flatMap(toContent)]
    case "url":
      return [file("", source.url, title)]
    case "file":
      return [leftOut("a file that Anthropic stores", title ?? source.file_id)]
    case "other":
      return [leftOut(`${type} from a ${source.name} source`, title)]
  }
}

const toContent = (block: Block): Array<HostPart> => {
  switch (block.type) {
    case "text":
      return [text(block.text)]
    case "search_result":
      return [text(`${block.title} (${block.source})`), ...block.content.flatMap(toContent)]
    case "image":
      return fromSource(block)
    case "document":
      return [...(block.context ? [text(block.context)] : []), ...fromSource(block, block.title)]
    case "tool_reference":
      return [toolsFound([block.tool_name])]
    case "other":
      return [foreign(block.name, block.json)]
    // Thinking is left out: the service gets the same history whether or not a host kept it.
    case "thinking":
    case "redacted_thinking":
      return []
    // Only one that is in the message of the wrong role comes here.
    case "tool_use":
    case "tool_result":
      return [foreign(`misplaced ${block.type}`, block)]
    // These become a summary and the tools on offer.
    case "compaction":
    case "tool_addition":
    case "tool_removal":
      return []
  }
}

const toOutput = (block: Block): Array<SaidPart> =>
  block.type === "tool_use" ? [toolCall(block.id, block.name, block.input)] : toContent(block)

const toResult = ({ tool_use_id, content, is_error, status }: Extract<Block, { type: "tool_result" }>): Entry => {
  const running = status === "running" ? [text("[The call is still running.]")] : []
  const parts = [...blocksOf(content).flatMap(toContent), ...running]
  return toolResult(tool_use_id, parts, is_error ?? status === "failed")
}

/** For a model that takes no system messages, Claude Code puts them after the results, in this form. */
const isReminder = (part: HostPart): boolean =>
  part.type === "text" &&
  part.text.startsWith("<system-reminder>") &&
  part.text.trimEnd().endsWith("</system-reminder>")

/** A user message holds the results of calls, and may go on with words of the user's own. */
const fromMessage = ({ role, content }: Message): Array<Entry> => {
  const blocks = blocksOf(content)
  if (role === "assistant") return [{ role, content: blocks.flatMap(toOutput) }]
  const results = blocks.filter((block) => block.type === "tool_result").map(toResult)
  const said = blocks.filter((block) => block.type !== "tool_result").flatMap(toContent)
  return [...results, { role: results.length > 0 && said.every(isReminder) ? "system" : role, content: said }]
}

const summaryOf = (block: Block): string | undefined => (block.type === "compaction" && block.content) || undefined

/** A compaction block stands for everything before it. */
const sinceCompaction = (messages: ReadonlyArray<Message>): ReadonlyArray<Message> => {
  const index = messages.findLastIndex(({ content }) => blocksOf(content).some(summaryOf))
  const message = messages[index]
  if (message === undefined) return messages
  const blocks = blocksOf(message.content)
  const summary = blocks.map(summaryOf).findLast(Boolean)
  return [
    { role: "user", content: `This is a summary of our conversation so far:\n\n${summary}` },
    { ...message, content: blocks.slice(blocks.findLastIndex(summaryOf) + 1) },
    ...messages.slice(index + 1),
  ]
}

/** Results, and the reminders that come with them, are not the user speaking. */
const isPrompt = (message: Message): boolean =>
  message.role === "user" && fromMessage(message).some(({ role }) => role === "user")

/** An open Run cannot unsee a message, so one that is meant for a single turn lasts until the user speaks again. */
export const toEntries = ({ system, messages: all }: Body): Array<Entry> => {
  const messages: ReadonlyArray<Message> = [{ role: "system", content: system }, ...sinceCompaction(all)]
  const lastPrompt = messages.findLastIndex(isPrompt)
  const isCleared = (message: Message, index: number): boolean =>
    message.role === "system" && message.clear_at === "next_user_message" && index < lastPrompt
  return messages.flatMap((message, index) => (isCleared(message, index) ? [] : fromMessage(message)))
}
