/** What the cluster adds to a turn, and how long a dead runner's turns wait. Both need `.ci/with-postgres`. */
import { CAPTURE, hasCapture } from "../capture.js"
import { target, turnsBesideAgent } from "../sides.js"

const LEASE_SECONDS = 10

const side = (name, size, more) => ({ module: import.meta.resolve(`../cluster/${name}.js`), size, ...more })
const noDatabase = process.env.CARETWIRE_TEST_DATABASE_URL ? undefined : "it must be run through .ci/with-postgres"

export const workloads = [
  {
    name: "cluster-run",
    title: "a captured Run with three calls, stored in PostgreSQL, 50 times",
    ...turnsBesideAgent(side),
    targets: [target("Turns on the cluster ÷ Agent.stream", 2, (m) => m.caretwire / m["Agent.stream"])],
    skippedBecause: noDatabase ?? (hasCapture ? undefined : `${CAPTURE} is not there`),
  },
  {
    name: "failover",
    title: "from a runner's SIGKILL to its turns going on",
    unit: "s",
    warmUps: 0,
    samples: 3,
    sides: { caretwire: side("failover", 20, { leaseMs: LEASE_SECONDS * 1000 }) },
    targets: [target("time ÷ the lease", 2, (m) => m.caretwire / LEASE_SECONDS)],
    skippedBecause: noDatabase,
  },
]
