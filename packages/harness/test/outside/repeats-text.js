// Sends a broken turn again, even after part of its answer was shown.
import { ask } from "../../../../examples/plain-client/ask.js"

export default (turn) => ask(turn).catch(() => ask(turn))
