/** How much quicker `caretwire check` is in memory than on sockets. */
import { under } from "../sides.js"

const side = (size, ...flags) => ({ module: import.meta.resolve("../check/cases.js"), size, flags })

export const workloads = [
  {
    name: "check",
    title: "a generated case in memory",
    unit: "ms",
    warmUps: 0,
    samples: 3,
    // Memory plays more cases, since its first ones are warm-up.
    sides: { caretwire: side(800), sockets: side(40, "--transport", "http2") },
    targets: [under("sockets", 20)],
  },
]
