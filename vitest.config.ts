import { dirname, join, relative, resolve, sep } from "node:path"
import type { Plugin } from "vite"
import { defineConfig } from "vitest/config"
import "./scripts/group-by.js"

const root = import.meta.dirname

/** Sends a test's imports of source files to the same files in dist/, so that tests run what ships. */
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

const SLOW = "packages/*/test/**/*.slow.test.ts"

/** `npm test` runs the quick tests. `.ci/run` adds the slow ones. */
export default defineConfig({
  plugins: [shipped],
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Loading Effect again for each file would take longer than the tests do.
    isolate: false,
    // A test that forgets its URL must not reach for the real service.
    // Nor may the developer's own permission rules decide its calls.
    env: { CURSOR_CONFIG_DIR: join(root, "dist", "no-config"), CURSOR_BASE_URL: "http://127.0.0.1:9" },
    globalSetup: ["scripts/scratch-data.js"],
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      { extends: true, test: { name: "quick", include: ["packages/*/test/**/*.test.ts"], exclude: [SLOW] } },
      { extends: true, test: { name: "slow", include: [SLOW] } },
    ],
  },
})
