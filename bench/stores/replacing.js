/** What stays in the store's folder after a turn whose history of one turn takes the place of a long one. */
import { readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { connect } from "../clients/caretwire.js"
import { ask, verified } from "../tasks.js"
import { tallyOf, word } from "../text.js"
import { caretwire, textMessage, writeChat } from "./commandLine.js"

export default async ({ size, target }) => {
  const path = writeChat(target, size)
  const directory = join(target.directory, "caretwire", "conversations")
  const turn = await connect({ ...target, directory })
  const history = [textMessage("user", "Sum it up."), textMessage("assistant", "A fox jumps.")]
  const kibOnDisk = () =>
    readdirSync(directory).reduce((sum, file) => sum + statSync(join(directory, file)).size, 0) / 1024
  return async () => {
    caretwire(target, "conversations", "import", "--force", path)
    if (kibOnDisk() < size / 1024 / 2) throw new Error("The long history was not stored.")
    await verified(turn, ask("recall", 1), tallyOf(1, word), { conversation: "long", history, replaceHistory: true })()
    return kibOnDisk()
  }
}
