/** Keeping a repository's state for undo, or `git status` in the same repository. */
import { appendFileSync, readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { NodeWorkspace } from "caretwire/tools"
import * as Effect from "effect/Effect"
import { makeRepository, timeStatus } from "./make.js"

export default ({ size, target: { directory }, moment }) => {
  const [root, data] = [join(directory, "project"), join(directory, "data")]
  process.env.XDG_DATA_HOME = data
  makeRepository(root, size)
  const folder = join(root, "package0/module0")
  const edit = () => readdirSync(folder).forEach((name) => appendFileSync(join(folder, name), "// edited\n"))

  // Each sample opens the workspace anew, as a new process would, and so has nothing in memory.
  const turn = Effect.gen(function* () {
    const real = yield* NodeWorkspace.make({ root })
    let ranAt
    const shell = () => Effect.sync(() => ((ranAt = performance.now()), edit(), { exit: { _tag: "Exited", code: 0 } }))
    const { workspace, changedFiles } = yield* real.openTurn({ id: "bench" }, { ...real, shell })
    const start = performance.now()
    yield* workspace.shell({ command: "" })
    if ((yield* changedFiles).length !== readdirSync(folder).length)
      throw new Error("The changed files were not found.")
    return ranAt - start
  })

  return () => {
    edit()
    if (moment === "status") return timeStatus(root)
    if (moment === "first") rmSync(data, { recursive: true, force: true })
    return Effect.runPromise(Effect.scoped(turn))
  }
}
