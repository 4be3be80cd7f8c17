// Logs a failure, and then carries on as if the answer were whole.
import { ask } from "../../../../examples/plain-client/ask.js"

export default (turn) => ask(turn).catch((error) => console.error(`ignored: ${error.message}`))
