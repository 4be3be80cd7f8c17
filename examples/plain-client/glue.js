// The small contract, as a module:
//   caretwire check --module glue.js
import { ask } from "./ask.js"

export const supports = "tools thinking history retries cancel idle-timeout approvals edits steering".split(" ")

export default (turn) => ask({ ...turn, retries: 2 })
