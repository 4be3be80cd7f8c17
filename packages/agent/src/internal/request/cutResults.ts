/** Bounds what a request replays of each result. The stored history keeps them whole, so a repeat can get its own exactly. */
import type { Message } from "../../Message.ts"
import { shortenContent } from "../text/shorten.ts"

const ADVICE =
  "To see them, make the call again, or ask for a part: a range of lines, a narrower search or filtered output."

/** The header of a background command's file, with what tells one command from another. */
const COMMAND_FILE = /^---\n(pid: \d+)\n(?:\w+: .*\n){3,4}(started_at: .*)\n/
const OUTDATED = [{ type: "text", text: "[Left out. A later read has this file.]" }] as const

/** The service waits for a command by reading all of its output again and again. The last read stands for the others. */
const outdatedIn = (messages: ReadonlyArray<Message>): Set<Message> => {
  const outdated = new Set<Message>()
  const latest = new Map<string, { readonly message: Message; readonly length: number }>()
  for (const message of messages) {
    const part = message.role === "tool" && message.name === "read" ? message.content[0] : undefined
    if (part?.type !== "text") continue
    const command = COMMAND_FILE.exec(part.text)?.slice(1).join()
    if (command === undefined) continue
    const before = latest.get(command)
    // A shorter one may be a range of lines.
    if (before !== undefined && before.length <= part.text.length) outdated.add(before.message)
    latest.set(command, { message, length: part.text.length })
  }
  return outdated
}

export const cutResults = (messages: ReadonlyArray<Message>, bytes: number): ReadonlyArray<Message> => {
  const outdated = outdatedIn(messages)
  return messages.map((message) => {
    if (message.role !== "tool") return message
    const content = outdated.has(message) ? OUTDATED : shortenContent(message.content, bytes, ADVICE)
    return content === message.content ? message : { ...message, content }
  })
}
