// The small contract, as a program. The same few lines work in any language.
//   caretwire check --supports tools -- node program.js
import { json } from "node:stream/consumers"
import { ask } from "./ask.js"

const { baseUrl, token, model, prompt, tools } = await json(process.stdin)
const post = async (url, args) => {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(args) })
  return response.ok ? response.text() : Promise.reject(new Error(await response.text()))
}
const runnable = tools.map((tool) => ({ ...tool, run: (args) => post(tool.url, args) }))
const onText = (text) => console.log(JSON.stringify({ type: "text", text }))

await ask({ baseUrl, token, model, prompt, tools: runnable, onText })
