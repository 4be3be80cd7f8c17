/** The mix of frames that published captures of the service show. */
import { CAPTURE, hasCapture } from "../capture.js"
import { everyClient, over, program, under } from "../sides.js"

const DELTAS = 200_000

export const workloads = [
  {
    name: "mix",
    title: "200,000 stamped deltas and their token counts",
    unit: "ms CPU",
    warmUps: 3,
    samples: 15,
    sides: everyClient("stampedBurst", DELTAS, { stride: 5 }),
    targets: [over("floor", 1.6), under("connect-node", 15)],
  },
  {
    name: "mix-run",
    title: "the same through `caretwire run`",
    unit: "ms CPU",
    warmUps: 0,
    samples: 9,
    sides: {
      caretwire: program("caretwire", DELTAS),
      floor: program("floor", DELTAS),
      "connect-node": { ...program("connect-node", DELTAS), stride: 3 },
    },
    targets: [over("floor", 3), under("connect-node", 15)],
  },
  {
    name: "mix-streams",
    title: "200 streams of 500 stamped deltas and their counts",
    unit: "ms CPU",
    warmUps: 2,
    samples: 7,
    sides: everyClient("stampedStreams", 200, { stride: 7 }),
    targets: [over("floor", 2.2)],
  },
  {
    name: "captured",
    title: "a captured Run with three calls, 200 times",
    unit: "ms CPU",
    warmUps: 10,
    samples: 9,
    sides: everyClient("captured", 200),
    targets: [over("connect-node", 0.5)],
    skippedBecause: hasCapture ? undefined : `${CAPTURE} is not there`,
  },
]
