/** Two projects for each package: its quick tests under its name, and its slow tests under `NAME:slow`. */
import { readdirSync } from "node:fs"
import { dirname, join, relative, resolve, sep } from "node:path"
import type { Plugin } from "vite"
import type { TestProjectInlineConfiguration } from "vitest/config"

const root = import.meta.dirname

/** Sends a test's imports of source files to the same files in dist/. */
const shipped: Plugin = {
  name: "shipped",
  enforce: "pre",
  resolveId(specifier, importer = root) {
    const path = specifier.startsWith(".") ? relative(root, resolve(dirname(importer), specifier)) : specifier
    const [, name, module = "index"] =
      /^@caretwire\/(\w+)(?:\/(.+))?$/.exec(path) ??
      /^packages\/(\w+)\/src\/(.+)\.ts$/.exec(path.replaceAll(sep, "/")) ??
      []
    return name && join(root, "dist", name, "src", `${module}.js`)
  },
}

/** A package's quick tests run its source. Tests that span packages or start processes run the files that ship. */
const project = (folder: string, isSlow: boolean): TestProjectInlineConfiguration => {
  const runsShipped = isSlow || folder === "e2e"
  const slow = `packages/${folder}/test/**/*.slow.test.ts`
  return {
    extends: true,
    plugins: runsShipped ? [shipped] : [],
    test: {
      name: isSlow ? `${folder}:slow` : folder,
      include: [isSlow ? slow : `packages/${folder}/test/**/*.test.ts`],
      exclude: isSlow ? [] : [slow],
      globalSetup: runsShipped ? ["scripts/build-on-watch.js"] : [],
    },
  }
}

export const projects = readdirSync(join(root, "packages")).flatMap((folder) => [
  project(folder, false),
  project(folder, true),
])
