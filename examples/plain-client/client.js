// The full contract. This glue gives the client no MCP, history or retries, so it fails the properties in known-failures.txt.
//   caretwire check --seed 1 --runs 60 --known-failures known-failures.txt -- node client.js
import { parseArgs } from "node:util"
import { ask } from "./ask.js"

const names = ["base-url", "conversation", "mcp-config", "idle-timeout", "timeout", "retries"]
const options = { json: { type: "boolean" }, ...Object.fromEntries(names.map((name) => [name, { type: "string" }])) }
const { values, positionals } = parseArgs({ options, allowPositionals: true })
const print = (event) => console.log(JSON.stringify(event))

try {
  await ask({
    baseUrl: values["base-url"],
    token: process.env.CURSOR_ACCESS_TOKEN ?? "none",
    model: "composer-2.5",
    prompt: positionals[1],
    signal: AbortSignal.timeout(Number.parseInt(values["idle-timeout"])),
    onText: (text) => print({ type: "text", text }),
    onThinking: (text) => print({ type: "thinking", text }),
  })
  print({ type: "finish" })
} catch ({ message }) {
  print({ type: "error", message })
  process.exitCode = 4
}
