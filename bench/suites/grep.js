/** The workspace's search beside ripgrep's, on a tree of 30 MB. */
import { spawnSync } from "node:child_process"

const FILES = 3000
const hasRipgrep = spawnSync("rg", ["--version"]).status === 0

const side = (name, pattern) => ({ module: import.meta.resolve(`../grep/${name}.js`), size: FILES, pattern })

const search = (name, kind, pattern, target) => ({
  name,
  title: `${kind} in 30 MB, 3,000 files${hasRipgrep ? "" : " (install ripgrep to compare)"}`,
  unit: "ms",
  warmUps: 3,
  samples: 11,
  sides: { caretwire: side("workspace", pattern), ...(hasRipgrep && { ripgrep: side("ripgrep", pattern) }) },
  targets: hasRipgrep ? [{ label: "caretwire ÷ ripgrep", of: (m) => m.caretwire / m.ripgrep, ...target }] : [],
})

const EXPRESSION = String.raw`\b[a-z]+Rarely\w+\(`

export const workloads = [
  search("grep-literal", "plain text", "findRarelyUsed", { atMost: 10, isAsserted: true }),
  search("grep-regex", "a regular expression", EXPRESSION, { atMost: 10 }),
  {
    name: "grep-stall",
    title: "the event loop's longest stall during that search",
    unit: "ms",
    warmUps: 1,
    samples: 5,
    sides: { caretwire: { ...side("workspace", EXPRESSION), measuresStall: true } },
    targets: [{ label: "longest stall, in ms", atMost: 100, isAsserted: true, of: (m) => m.caretwire }],
  },
]
