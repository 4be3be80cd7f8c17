// Runs the module named by its argument as a program under the small contract, in a new process for each turn.
import { json } from "node:stream/consumers"

const { default: client } = await import(new URL(process.argv[2], import.meta.url))
const turn = await json(process.stdin)
const post = async (url, args) => {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(args) })
  if (!response.ok) throw new Error(await response.text())
  return response.text()
}
await client({
  ...turn,
  tools: turn.tools.map((tool) => ({ ...tool, run: (args) => post(tool.url, args) })),
  onText: (text) => console.log(JSON.stringify({ type: "text", text })),
})
