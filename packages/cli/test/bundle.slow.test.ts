import { readdirSync, readFileSync } from "node:fs"
import { expect, it } from "vitest"

const folder = new URL("../../../dist/cli/bundle/", import.meta.url)
const read = (name: string) => readFileSync(new URL(name, folder), "utf8")
const chunks = readdirSync(folder)
  .filter((name) => name.endsWith(".js"))
  .map(read)
const matches = (pattern: RegExp) => [...new Set(chunks.flatMap((chunk) => chunk.match(pattern) ?? []))]

it("loads no second copy of Effect", () => {
  expect(matches(/(^import .*|^\} from |import\()"@?effect[/"].*/gm)).toEqual([])
})

// A line such as `const { String } = Schema` keeps all of a module, and all that it imports, in every start.
it("keeps only what it uses of Effect's large modules", () => {
  expect(matches(/\b(Schema|Effect|Stream|Channel|Layer)_exports\b/g)).toEqual([])
})

it("keeps a workspace's code out of a plain run, and in few files", () => {
  const holders = (module: string) => chunks.filter((chunk) => chunk.includes(`\n// dist/${module}`))
  expect(holders("cli/src/commands/run.js")).toEqual([expect.not.stringContaining("// dist/tools/src/LocalWorkspace")])
  expect(holders("tools/src/internal/workspace/").length).toBeOneOf([1, 2, 3])
})

it("ships the licence of each package that it holds", () => {
  const packages = matches(/^\/\/ .*node_modules\/(@[^/]+\/)?[^/]+/gm).map((path) => path.split("node_modules/").at(-1))
  expect(packages).toContain("effect")
  for (const name of packages) expect(read("LICENSES.txt")).toMatch(new RegExp(`^${name} \\d.*\\n\\n\\S`, "m"))
})
