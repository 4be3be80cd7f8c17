/**
 * The workloads and their targets. The sides of a workload take their samples in turn. A target bounds a figure that is
 * worked out from the sides' medians. A miss fails the run if the target `isAsserted`; any other is information.
 *
 * Each file in `suites/` exports more `workloads`. A side is one of:
 * - `{ client, task, size, link }`: a task of `tasks.js` on a client of `clients/`;
 * - `{ module, size, link }`: the default export of that module gets the side, and gives the function that takes a
 *   sample. The side has a process of its own, and gains `target` (`url`, `ca` and a scratch `directory`) and `isSmoke`;
 * - `{ command, prints }`: the time of a Node command.
 */
import { readdirSync } from "node:fs"

const MiB = 2 ** 20
const TENTH = Math.round(3.2 * MiB)

/** `link` is `near` for loopback in clear, and `far` for TLS at a round trip of 50 ms. */
const everyClient = (task, size, link = "near") =>
  Object.fromEntries(["caretwire", "floor", "connect-node"].map((client) => [client, { client, task, size, link }]))

const ours = (task, size) => everyClient(task, size).caretwire

const over = (side, atMost) => ({ label: `caretwire ÷ ${side}`, atMost, of: (m) => m.caretwire / m[side] })
const under = (side, atLeast) => ({ label: `${side} ÷ caretwire`, atLeast, of: (m) => m[side] / m.caretwire })

const core = [
  {
    name: "burst",
    title: "200,000 text deltas in a burst",
    unit: "ms CPU",
    warmUps: 3,
    samples: 15,
    sides: everyClient("burst", 200_000),
    targets: [over("floor", 3), under("connect-node", 10)],
  },
  {
    name: "streams",
    title: "200 streams, one delta for each write",
    unit: "ms CPU",
    warmUps: 2,
    samples: 7,
    sides: everyClient("streams", 200),
    targets: [over("floor", 2.2), under("connect-node", 3)],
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
    targets: [over("floor", 1.25), over("a tenth of the size", 12)],
  },
  {
    name: "tools",
    title: "2,000 tool round trips in a row",
    unit: "ms CPU",
    warmUps: 3,
    samples: 11,
    sides: everyClient("tools", 2000),
    targets: [over("connect-node", 1)],
  },
  {
    name: "first-token",
    title: "first token on a warm pool, TLS, 50 ms round trip",
    unit: "ms",
    warmUps: 3,
    samples: 21,
    sides: everyClient("firstToken", 1, "far"),
    targets: [over("floor", 1.1)],
  },
  {
    name: "download",
    title: "8 MiB down at 50 ms round trip",
    unit: "ms",
    warmUps: 0,
    samples: 3,
    sides: everyClient("download", 8 * MiB, "far"),
    targets: [under("connect-node", 25)],
  },
  {
    name: "idle",
    title: "10,000 idle open turns",
    unit: "KiB of heap each",
    warmUps: 0,
    samples: 1,
    sides: everyClient("idle", 10_000),
    targets: [{ label: "KiB each", atMost: 16, of: (m) => m.caretwire }, under("connect-node", 3)],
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
]

const loadSuite = async (file) =>
  (await import(`./suites/${file}`)).workloads.map((workload) => ({ ...workload, suite: file.replace(/\.js$/, "") }))

const suites = await Promise.all(
  readdirSync(new URL("suites", import.meta.url))
    .sort()
    .map(loadSuite),
)

export const workloads = [...core, ...suites.flat()]
