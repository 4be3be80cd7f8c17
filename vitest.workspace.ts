import { readdirSync } from "node:fs"
import { fileURLToPath } from "node:url"
import type { TestProjectInlineConfiguration } from "vitest/config"

const packages = new URL("packages/", import.meta.url)

/** One project for each package. They import each other's source, so only tests of the command line need a build. */
const projects: Array<TestProjectInlineConfiguration> = readdirSync(packages).map((name) => ({
  root: fileURLToPath(new URL(name, packages)),
  ssr: { resolve: { conditions: ["@caretwire/source", "node", "import"] } },
  test: { name, include: ["test/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 },
}))

export default projects
