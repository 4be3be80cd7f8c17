/** The peak memory of a new process that continues a conversation of images, to a service that fetches them all at once. */
import { randomBytes } from "node:crypto"
import { ask } from "../tasks.js"
import { word } from "../text.js"
import { caretwire, textMessage, writeExport } from "./commandLine.js"

const screenshot = () => ({ type: "image", mediaType: "image/png", data: randomBytes(2 ** 20).toString("base64") })

export default ({ size, target }) => {
  const path = writeExport(target, size, () => [
    { role: "user", content: [screenshot()] },
    textMessage("assistant", "Seen."),
  ])
  return () => {
    caretwire(target, "conversations", "import", "--force", path)
    const { printed, peakMib } = caretwire(
      target,
      "run",
      "--base-url",
      target.url,
      "--conversation",
      "long",
      "--retries",
      "0",
      ask("recall", size),
    )
    if (printed.trim() !== word(0)) throw new Error(`A reply was wrong: ${printed}`)
    return peakMib
  }
}
