/** What the package ships and what it lets users import. The argument is a project with the package in `node_modules`. */
import assert from "node:assert/strict"
import { existsSync, readdirSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import { deadLinksIn, pagesIn } from "./markdown.ts"

const project = process.argv[2] ?? ""
const root = join(project, "node_modules/caretwire")

for (const path of ["proto/agent/v1/run.proto", "examples/README.md"]) assert.ok(existsSync(join(root, path)), path)

const pages = pagesIn(root)
assert.deepEqual(
  pages.flatMap((page) => deadLinksIn(join(root, page)).map((link) => `${page}: ${link}`)),
  [],
)

const { resolve } = createRequire(join(project, "index.js"))
const resolves = (specifier: string): boolean => {
  try {
    resolve(specifier)
    return true
  } catch {
    return false
  }
}

const modules = readdirSync(join(root, "dist"), { recursive: true, encoding: "utf8" }).flatMap((file) => {
  const [, folder, name] = /^(\w+)\/src\/(.+)\.js$/.exec(file) ?? []
  if (name === undefined || name === "index") return []
  // Each adapter has a subpath named for its host, and the command line has none.
  const isPublic = !name.includes("/") && folder !== "adapters" && folder !== "cli"
  return [{ specifier: `caretwire/${folder}/${name}`, isPublic }]
})
assert.ok(modules.some(({ specifier }) => specifier === "caretwire/agent/Agent"))
assert.deepEqual(
  modules.filter(({ specifier, isPublic }) => resolves(specifier) !== isPublic),
  [],
)

const open = modules.filter(({ isPublic }) => isPublic).length
console.log(
  `${pages.length} pages have no dead link. ${open} modules resolve, and ${modules.length - open} private ones do not.`,
)
