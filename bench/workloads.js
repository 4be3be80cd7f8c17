/**
 * The workloads of every file in `suites/`. The sides of a workload take their samples in turn. A target bounds a figure
 * that is worked out from the sides' medians. A miss fails the run if the target `isAsserted`; any other is information.
 *
 * A side is one of:
 * - `{ client, task, size, link }`: a task of `tasks.js` on a client of `clients/`;
 * - `{ module, size, link }`: the default export of that module gets the side, and gives the function that takes a
 *   sample. The side has a process of its own, and gains `target` (`url`, `ca` and a scratch `directory`) and `isSmoke`;
 * - `{ command, prints }`: the time of a Node command.
 *
 * A slow side has a `stride`, and takes part in one round out of so many.
 * A workload with `skippedBecause` is reported, but not run.
 */
import { readdirSync } from "node:fs"

const loadSuite = async (file) =>
  (await import(`./suites/${file}`)).workloads.map((workload) => ({ ...workload, suite: file.replace(/\.js$/, "") }))

const suites = await Promise.all(
  readdirSync(new URL("suites", import.meta.url))
    .sort()
    .map(loadSuite),
)

export const workloads = suites.flat()
