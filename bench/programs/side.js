/** The CPU of a command that prints a burst of stamped deltas to a pipe. Each sample is a new process. */
import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { TOKEN } from "../clients/request.js"
import { ask } from "../tasks.js"
import { word } from "../text.js"

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url))

export default ({ name, size, target: { url, directory } }) => {
  const command =
    name === "caretwire"
      ? [pathOf("../../dist/cli/src/bin.js"), "run", "--retries", "0", "--base-url", url]
      : [pathOf("print.js"), name, url]
  const args = ["--import", import.meta.resolve("./reportCpu.js"), ...command, ask("stampedBurst", size)]
  const env = { XDG_DATA_HOME: directory, XDG_CACHE_HOME: directory, CURSOR_ACCESS_TOKEN: TOKEN }
  const options = { env, encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit", "pipe"] }
  const expected = Array.from({ length: size }, (_, index) => word(index)).join("")
  return () => {
    const { status, output } = spawnSync(process.execPath, args, options)
    if (status !== 0 || output[1].trimEnd() !== expected.trimEnd()) throw new Error(`${name} printed a wrong reply.`)
    return Number(output[3])
  }
}
