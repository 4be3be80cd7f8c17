/** Moves for the tests of kills. */
export const text = { type: "text", size: "short" }
export const wait = { type: "await" }
export const call = (ms) => ({ type: "call", id: "safe", ms, fails: false })
export const builtin = (tool) => ({ type: "builtin", tool, ms: 1 })
export const kill = (save, when) => ({ type: "kill", save, when })
export const suspending = [
  { type: "suspend", calls: "all", oneByOne: true, resends: true },
  { type: "guard", policy: "allows", ms: 0, needsApproval: true },
]
