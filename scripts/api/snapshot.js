/** All that a program can depend on, without its comments, so that each changed line is a change to the API. */
import { readFileSync } from "node:fs"
import { commands } from "../../dist/cli/src/usage/commands.js"
import { flags } from "../../dist/cli/src/usage/flags.js"
import { routes } from "../../dist/gateway/src/internal/routes.js"
import { all as properties } from "../../dist/harness/src/Property.js"

const manifest = JSON.parse(readFileSync("package.json", "utf8"))

const flagLines = ([name, { operands = ["", 0, 0], flags: names }]) => [
  `${name} ${operands[0]} (${operands[1]} to ${operands[2]})`,
  ...names.map((flag) => `${name} --${flag} ${[flags[flag].takes ?? []].flat().join("|")}`.trimEnd()),
]

const moduleLines = (specifier, { name, declarations, forwards, generated, hidden }) => [
  `\n## ${specifier} ${name ?? ""}`.trimEnd(),
  ...[...declarations, ...forwards].map(({ bare }) => bare),
  ...hidden.map((text) => text.replace(/^export /, "")),
  ...generated.map(({ bare }) => bare.replace(/\s+/g, " ")),
]

export const snapshot = (entries) =>
  [
    "## Subpaths",
    ...Object.entries(manifest.exports).map(([subpath, target]) => `${subpath} ${target?.default ?? target}`),
    "\n## Commands and flags",
    ...Object.entries(commands).flatMap(flagLines),
    "\n## Routes",
    ...routes.map(({ method, path }) => `${method} ${path}`),
    "\n## Property ids",
    ...properties.map(({ id }) => id),
    ...entries.flatMap(({ specifier, modules }) => modules.flatMap((module) => moduleLines(specifier, module))),
    "",
  ].join("\n")
