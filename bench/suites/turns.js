/** What it costs that a turn outlives its process: CPU while it runs, memory while it waits, and time to find it again. */
import { CAPTURE, hasCapture } from "../capture.js"
import { target, turnsBesideAgent } from "../sides.js"

const side = (name, size, more) => ({ module: import.meta.resolve(`../turns/${name}.js`), size, ...more })

export const workloads = [
  {
    name: "durable-run",
    title: "a captured Run with three calls, stored in files, 50 times",
    ...turnsBesideAgent(side),
    targets: [target("embedded Turns ÷ Agent.stream", 1.3, (m) => m.caretwire / m["Agent.stream"])],
    skippedBecause: hasCapture ? undefined : `${CAPTURE} is not there`,
  },
  {
    name: "suspended",
    title: "10,000 suspended turns, which hold no socket, lease or timer",
    unit: "MiB of heap",
    warmUps: 0,
    samples: 1,
    sides: { caretwire: side("suspended", 10_000) },
    targets: [target("heap above that with none, in MiB", 10, (m) => m.caretwire)],
  },
  {
    name: "reattach",
    title: "a turn's status and its last events, 200 times",
    unit: "ms CPU",
    warmUps: 5,
    samples: 9,
    sides: { caretwire: side("reattach", 2000), "200 turns": side("reattach", 200) },
    targets: [target("2,000 turns ÷ 200 turns", 2, (m) => m.caretwire / m["200 turns"])],
  },
]
