/** Writes the API reference and the snapshot from the build, under the given folder or else in the checkout. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { entries } from "./declarations.js"
import { reference } from "./reference.js"
import { snapshot } from "./snapshot.js"

const root = process.argv[2] ?? "."
const found = entries()
const pages = reference(found)

rmSync(join(root, "docs/api"), { recursive: true, force: true })
mkdirSync(join(root, "docs/api"), { recursive: true })
for (const [name, text] of Object.entries(pages)) writeFileSync(join(root, "docs/api", name), text)
writeFileSync(join(root, "api.snapshot.txt"), snapshot(found))
