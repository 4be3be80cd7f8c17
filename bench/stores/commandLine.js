/** The command line on a store in a scratch folder, and the documents that it imports. */
import { spawnSync } from "node:child_process"
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { TOKEN } from "../clients/request.js"
import { prose } from "../text.js"

const BIN = fileURLToPath(new URL("../../dist/cli/src/bin.js", import.meta.url))
/** A process inherits the peak of its parent, so a parent of this must stay small. */
const REPORT_PEAK = `data:text/javascript,import { writeSync } from "node:fs"
process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS / 1024)))`.replace("\n", ";")

/** Runs a command against the benchmark's server. Gives its output, and its peak of resident memory in MiB. */
export const caretwire = ({ url, directory }, ...args) => {
  const env = { XDG_DATA_HOME: directory, XDG_CACHE_HOME: directory, CURSOR_BASE_URL: url, CURSOR_ACCESS_TOKEN: TOKEN }
  const options = { env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe", "pipe"] }
  const { status, output } = spawnSync(process.execPath, ["--import", REPORT_PEAK, BIN, ...args], options)
  if (status !== 0) throw new Error(`caretwire ${args.join(" ")} failed: ${output[2]}`)
  return { printed: output[1], peakMib: Number(output[3]) }
}

export const textMessage = (role, text) => ({ role, content: [{ type: "text", text }] })

/** Writes an export of the conversation "long", and gives its path. */
export const writeExport = ({ directory }, turns, turnAt) => {
  const path = join(directory, "export.json")
  mkdirSync(directory, { recursive: true })
  writeFileSync(path, '{"format": "caretwire-conversation", "version": 1, "name": "long", "messages": [')
  for (let at = 0; at < turns; at++)
    appendFileSync(path, `${at > 0 ? "," : ""}\n${JSON.stringify(turnAt(at)).slice(1, -1)}`)
  appendFileSync(path, "]}\n")
  return path
}

/** Short messages, which cost the most memory for their size: 26 MiB are about 100,000. */
export const writeChat = (target, bytes) => {
  const turnAt = (at) => ["user", "assistant"].map((role) => textMessage(role, `${at}`.padEnd(8) + prose(206)))
  return writeExport(target, Math.ceil(bytes / JSON.stringify(turnAt(0)).length), turnAt)
}
