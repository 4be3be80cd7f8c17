/** The workspace's search beside ripgrep's, on a tree of 50,000 files. */
import { spawnSync } from "node:child_process"
import { over, target } from "../sides.js"

const FILES = 50_000
const hasRipgrep = spawnSync("rg", ["--version"]).status === 0

const side = (name, pattern) => ({ module: import.meta.resolve(`../grep/${name}.js`), size: FILES, pattern })

const search = (name, kind, pattern) => ({
  name,
  title: `${kind} in 100 MB, 50,000 files${hasRipgrep ? "" : " (install ripgrep to compare)"}`,
  unit: "ms",
  warmUps: 3,
  samples: 11,
  sides: {
    caretwire: side("workspace", pattern),
    embedded: { ...side("workspace", pattern), isEmbedded: true },
    ...(hasRipgrep && { ripgrep: side("ripgrep", pattern) }),
  },
  targets: hasRipgrep ? [over("ripgrep", 1.5), target("embedded ÷ ripgrep", 5, (m) => m.embedded / m.ripgrep)] : [],
})

const EXPRESSION = String.raw`\b[a-z]+Rarely\w+\(`

export const workloads = [
  search("grep-literal", "plain text", "findRarelyUsed"),
  search("grep-regex", "a regular expression", EXPRESSION),
  {
    name: "grep-stall",
    title: "the event loop's longest stall during an embedded search",
    unit: "ms",
    warmUps: 1,
    samples: 5,
    sides: { caretwire: { ...side("workspace", EXPRESSION), size: 10_000, isEmbedded: true, measuresStall: true } },
    targets: [target("longest stall, in ms", 100, (m) => m.caretwire)],
  },
]
