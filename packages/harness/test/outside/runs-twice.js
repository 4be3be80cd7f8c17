// Runs a tool that has failed once more, without being asked to.
import { ask } from "../../../../examples/plain-client/ask.js"

export const supports = ["tools"]

const insisting = (tool) => ({ ...tool, run: (args) => tool.run(args).catch(() => tool.run(args)) })

export default (turn) => ask({ ...turn, tools: turn.tools.map(insisting) })
