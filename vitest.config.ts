import { defineConfig } from "vitest/config"
import "./scripts/group-by.js"
import { projects } from "./vitest.workspace.ts"

export default defineConfig({
  root: import.meta.dirname,
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Loading Effect again for each file would take longer than the tests do.
    isolate: false,
    // A test that forgets its URL must not reach for the real service.
    // Nor may the developer's own permission rules decide its calls.
    env: { CURSOR_CONFIG_DIR: `${import.meta.dirname}/dist/no-config`, CURSOR_BASE_URL: "http://127.0.0.1:9" },
    globalSetup: ["scripts/scratch-data.js"],
    server: { deps: { external: [/\/dist\//] } },
    projects,
  },
})
