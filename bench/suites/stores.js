/** What a long conversation costs: CPU for its next turn, memory, and room on the disk. */
import { target } from "../sides.js"

const MiB = 2 ** 20
const SCREENSHOTS = 100

const side = (name, size, more) => ({ module: import.meta.resolve(`../stores/${name}.js`), size, ...more })
const nextTurn = (store, reply) => side("nextTurn", 2000, { store, reply })

const ratio = (label, over, under, atMost) => target(label, atMost, (m) => m[over] / m[under])

/** One sample, which needs no peer, because it is a size. */
const size = (name, title, unit, caretwire, atMost) => ({
  name,
  title,
  unit,
  warmUps: 0,
  samples: 1,
  sides: { caretwire },
  targets: [target(`${name}, in ${unit}`, atMost, (m) => m.caretwire)],
})

export const workloads = [
  {
    name: "next-turn",
    title: "turn 2,001 in a running process, new blobs only",
    unit: "ms CPU",
    warmUps: 12,
    samples: 15,
    sides: {
      caretwire: nextTurn("file", "recallNew"),
      "all blobs": nextTurn("file", "recall"),
      "in memory": nextTurn("memory", "recallNew"),
      "all blobs in memory": nextTurn("memory", "recall"),
      // The `conversation` workload: the service asks for every blob of a log that the process has to read again.
      conversation: { client: "caretwire", task: "conversation", size: 2000 },
    },
    targets: [
      ratio("new blobs ÷ the conversation workload", "caretwire", "conversation", 0.2),
      { ...ratio("new blobs ÷ all blobs, log already read", "caretwire", "all blobs", 0.2), isAsserted: false },
      ratio("files ÷ memory, new blobs", "caretwire", "in memory", 1.5),
      ratio("files ÷ memory, all blobs", "all blobs", "all blobs in memory", 1.5),
    ],
  },
  {
    name: "turn-status",
    title: "the newest turn's status in a conversation of 2,000 turns, on files",
    unit: "ms CPU",
    warmUps: 5,
    samples: 15,
    sides: { caretwire: side("turnStatus", 2000), "200 turns": side("turnStatus", 200) },
    targets: [ratio("2,000 turns ÷ 200", "caretwire", "200 turns", 2)],
  },
  size(
    "screenshots",
    "a turn after 100 screenshots of 1 MiB, all fetched",
    "MiB at the peak",
    side("screenshots", SCREENSHOTS),
    3 * SCREENSHOTS + 150,
  ),
  size("import", "importing a 26 MiB export", "MiB at the peak", side("importing", 26 * MiB), 300),
  size("replace", "a 26 MiB history replaced by two turns", "KiB on disk", side("replacing", 26 * MiB), 200),
]
