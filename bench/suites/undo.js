/** What undo adds to a command, beside `git status`. Twenty files differ from the commit, and change again each time. */
import { spawnSync } from "node:child_process"
import { FILES } from "../repository/make.js"

const skippedBecause = spawnSync("git", ["--version"]).status === 0 ? undefined : "git is not installed"
const side = (moment) => ({ module: import.meta.resolve("../repository/undo.js"), size: FILES, moment })

const ratio = (label, name, target) => ({
  label: `${label} ÷ git status`,
  of: (m) => m[name] / m["git status"],
  ...target,
})

export const workloads = [
  {
    name: "undo-state",
    title: "keeping the state of 50,000 files for undo, after the first time",
    unit: "ms",
    skippedBecause,
    warmUps: 2,
    samples: 7,
    sides: { caretwire: side("later"), "first time": side("first"), "git status": side("status") },
    targets: [ratio("the first time", "first time", { atMost: 5 }), ratio("later", "caretwire", { atMost: 3 })],
  },
]
