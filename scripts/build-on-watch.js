// In watch mode, builds dist/ before each run of tests that need it. Otherwise npm and Turbo have built it.
import { execFileSync } from "node:child_process"
import { join } from "node:path"

const build = () => void execFileSync(process.execPath, [join(import.meta.dirname, "build.js")], { stdio: "inherit" })

export default (project) => {
  // Each project has its own copy of this module, and one build serves them all.
  if (!project.vitest.config.watch || globalThis.isBuildWatched) return
  globalThis.isBuildWatched = true
  build()
  project.onTestsRerun(build)
}
