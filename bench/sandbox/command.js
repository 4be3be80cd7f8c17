/** The sides of the sandbox suite. Those of one workload start one after the other, and share a repository. */
import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"
import { makeRepository, timeStatus } from "../repository/make.js"

/** It prints nothing only if the hidden file is covered. */
const COMMAND = 'read -r line <.env; [ "$line" != KEY=private ] || echo readable'
const BARE = "--unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp".split(" ")

const timed = (work) => async () => {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export default async ({ size, kind, target: { directory } }) => {
  const root = join(directory, "../repository")
  process.env.XDG_CACHE_HOME = join(directory, "../cache")
  if (!existsSync(root)) makeRepository(root, size)
  if (kind === "status") return () => timeStatus(root)
  if (kind === "bwrap")
    return timed(() =>
      execFileSync("bwrap", [...BARE, "--bind", root, root, "--chdir", root, "/bin/bash", "-c", COMMAND]),
    )

  const open = () => Effect.runPromise(NodeWorkspace.make({ root }))
  const run = async (workspace) => {
    const { exit, output } = await Effect.runPromise(workspace.shell({ command: COMMAND }))
    if (exit.code !== 0 || output.length > 0) throw new Error(`The command went wrong: ${JSON.stringify(output)}`)
  }
  if (kind === "first") return async () => open().then((workspace) => timed(() => run(workspace))())
  const workspace = await open()
  await run(workspace)
  return timed(() => run(workspace))
}
