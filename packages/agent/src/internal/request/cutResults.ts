/** Bounds what a request replays of each result. The stored history keeps them whole, so a repeat can get its own exactly. */
import type { Message } from "../../Message.ts"
import { shortenContent } from "../text/shorten.ts"

const ADVICE =
  "To see them, make the call again, or ask for a part: a range of lines, a narrower search or filtered output."

export const cutResults = (messages: ReadonlyArray<Message>, bytes: number): ReadonlyArray<Message> =>
  messages.map((message) => {
    if (message.role !== "tool") return message
    const content = shortenContent(message.content, bytes, ADVICE)
    return content === message.content ? message : { ...message, content }
  })
