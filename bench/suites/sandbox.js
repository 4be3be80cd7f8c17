/** A command in the sandbox beside a bare `bwrap` call and `git status`, on a large repository. */
import { spawnSync } from "node:child_process"
import { FILES } from "../repository/make.js"
import { target } from "../sides.js"

const missing = ["bwrap", "git"].find((program) => spawnSync(program, ["--version"]).status !== 0)
const side = (kind) => ({ module: import.meta.resolve("../sandbox/command.js"), size: FILES, kind })
const common = { unit: "ms", skippedBecause: missing && `${missing} is not installed` }

export const workloads = [
  {
    ...common,
    name: "sandbox-command",
    title: "a trivial command after the first, on 50,000 files",
    warmUps: 20,
    samples: 51,
    sides: { caretwire: side("later"), bwrap: side("bwrap") },
    targets: [target("caretwire ÷ bwrap", 3, (m) => m.caretwire / m.bwrap)],
  },
  {
    ...common,
    name: "sandbox-first",
    title: "a workspace's first command, with the probe and the search for hidden files",
    warmUps: 1,
    samples: 9,
    sides: { caretwire: side("first"), "later command": side("later"), "git status": side("status") },
    targets: [target("(first − later) ÷ git status", 3, (m) => (m.caretwire - m["later command"]) / m["git status"])],
  },
]
