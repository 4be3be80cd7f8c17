import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"

/** A folder may import only those before it. docs/architecture.md says what each one holds. */
const LAYERS = [
  "text",
  "errors",
  "models",
  "history",
  "store",
  "callerTools",
  "builtins",
  "project",
  "request",
  "machine",
  "turn",
  "compaction",
  "driver",
  "steps",
  "runner",
]

const root = fileURLToPath(new URL("../src/internal", import.meta.url))
const layerOf = (file: string) => LAYERS.indexOf(file.split(sep)[0] ?? "")

it("keeps every internal file in a listed folder", () => {
  expect(readdirSync(root).sort()).toEqual(LAYERS.toSorted())
})

it("imports one way between the internal folders, types included", () => {
  const imports = readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((from) =>
      [...readFileSync(join(root, from), "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]+)"/g)].map((match) => ({
        from,
        to: relative(root, join(root, dirname(from), match[1] ?? "")),
      })),
    )
  expect(imports.some(({ from, to }) => layerOf(to) >= 0 && layerOf(to) < layerOf(from))).toBe(true)
  expect(imports.filter(({ from, to }) => layerOf(to) > layerOf(from))).toEqual([])
})
