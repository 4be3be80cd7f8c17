/** The time of one generated case, as `caretwire check` reports it. */
import { execFileSync } from "node:child_process"
import { fileURLToPath } from "node:url"

const BIN = fileURLToPath(new URL("../../dist/cli/src/bin.js", import.meta.url))

export default ({ size, flags }) => {
  const command = [BIN, "check", "--json", "--seed", "1", "--runs", String(size), ...flags]
  return () => 1000 / JSON.parse(execFileSync(process.execPath, command, { encoding: "utf8" })).runsPerSecond
}
