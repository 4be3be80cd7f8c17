/** The client's costs, one at a time. */
import { FILES } from "../repository/make.js"
import { asInformation, everyClient, over, target, under } from "../sides.js"

const MiB = 2 ** 20
const TENTH = Math.round(3.2 * MiB)

const ours = (task, size) => everyClient(task, size).caretwire
const start = (kind) => ({ module: import.meta.resolve("../programs/start.js"), size: FILES, kind })

export const workloads = [
  {
    name: "burst",
    title: "200,000 bare deltas in a burst",
    unit: "ms CPU",
    warmUps: 3,
    samples: 15,
    sides: everyClient("burst", 200_000, { stride: 5 }),
    targets: [over("floor", 3), under("connect-node", 10)],
  },
  {
    name: "streams",
    title: "200 streams of 500 bare deltas",
    unit: "ms CPU",
    warmUps: 2,
    samples: 7,
    sides: everyClient("streams", 200, { stride: 4 }),
    targets: [over("floor", 2), under("connect-node", 3)],
  },
  {
    name: "frame",
    title: "one 32 MiB frame",
    unit: "ms CPU",
    warmUps: 3,
    samples: 21,
    sides: {
      ...everyClient("frame", 32 * MiB),
      "a tenth of the size": ours("frame", TENTH),
      "the floor at a tenth": everyClient("frame", TENTH).floor,
    },
    targets: [over("floor", 1.25), over("a tenth of the size", 12)].map(asInformation),
  },
  {
    name: "tools",
    title: "2,000 tool round trips in a row",
    unit: "ms CPU",
    warmUps: 3,
    samples: 11,
    sides: everyClient("tools", 2000),
    targets: [over("connect-node", 1), over("floor", 2)],
  },
  {
    name: "first-token",
    title: "first token on a warm pool, TLS, 50 ms round trip",
    unit: "ms",
    warmUps: 3,
    samples: 21,
    sides: everyClient("firstToken", 1, { link: "far" }),
    targets: [over("floor", 1.1)],
  },
  {
    name: "download",
    title: "8 MiB down at 50 ms round trip",
    unit: "ms",
    warmUps: 0,
    samples: 3,
    sides: everyClient("download", 8 * MiB, { link: "far", stride: 3 }),
    targets: [under("connect-node", 25)],
  },
  {
    name: "idle",
    title: "10,000 idle open turns",
    unit: "KiB of heap each",
    warmUps: 0,
    samples: 1,
    sides: everyClient("idle", 10_000),
    targets: [target("KiB each", 12, (m) => m.caretwire), under("connect-node", 3)],
  },
  {
    name: "conversation",
    title: "the next turn of a 2,000-turn conversation",
    unit: "ms CPU",
    warmUps: 5,
    samples: 15,
    sides: { caretwire: ours("conversation", 2000), "200 turns": ours("conversation", 200) },
    targets: [over("200 turns", 12)],
  },
  {
    name: "help",
    title: "caretwire --help",
    unit: "ms",
    warmUps: 2,
    samples: 21,
    sides: {
      caretwire: { command: ["dist/cli/src/bin.js", "--help"], prints: "caretwire" },
      "node -e 0": { command: ["-e", "0"], prints: "" },
    },
    targets: [over("node -e 0", 3)],
  },
  {
    name: "start",
    title: "a whole `caretwire run` with a reply of one delta",
    unit: "ms CPU",
    warmUps: 1,
    samples: 15,
    sides: { caretwire: start("run"), "bare client": start("bare") },
    targets: [over("bare client", 3)],
  },
  {
    name: "start-workspace",
    title: "the same with a workspace of 50,000 files",
    unit: "ms CPU",
    warmUps: 1,
    samples: 15,
    sides: { caretwire: start("workspace"), "bare client": start("bare"), "git status": start("status") },
    targets: [
      target("(caretwire − git status) ÷ bare client", 4, (m) => (m.caretwire - m["git status"]) / m["bare client"]),
    ],
  },
]
