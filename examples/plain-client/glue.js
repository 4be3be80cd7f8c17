// The small contract, as a module:
//   caretwire check --module glue.js
import { ask } from "./ask.js"

export const supports = ["tools", "thinking", "cancel"]

export default ({ baseUrl, token, model, prompt, tools, signal, onText, onThinking }) =>
  ask({ baseUrl, token, model, prompt, tools, signal, onText, onThinking })
