/** Bounds what a request replays of each result. The stored history keeps them whole, so a repeat can get its own exactly. */
import { type Message, textOf } from "../../Message.ts"
import { shorten } from "../text/shorten.ts"

const ADVICE =
  "To see them, make the call again, or ask for a part: a range of lines, a narrower search or filtered output."

/** Images do not count. */
export const cutResults = (messages: ReadonlyArray<Message>, bytes: number): ReadonlyArray<Message> =>
  bytes === Infinity
    ? messages
    : messages.map((message) => {
        if (message.role !== "tool") return message
        const whole = textOf(message)
        const text = shorten(whole, bytes, ADVICE)
        const images = message.content.filter(({ type }) => type === "image")
        return text === whole ? message : { ...message, content: [{ type: "text", text }, ...images] }
      })
