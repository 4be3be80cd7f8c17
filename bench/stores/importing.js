/** The peak memory of `conversations import`, all of Node included. */
import { caretwire, writeChat } from "./commandLine.js"

export default ({ size, target }) => {
  const path = writeChat(target, size)
  return () => caretwire(target, "conversations", "import", "--force", path).peakMib
}
