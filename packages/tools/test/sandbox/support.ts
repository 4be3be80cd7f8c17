import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import { ConfigProvider, Effect } from "effect"
import { onTestFinished, vi } from "vitest"

export const textOf = ({ output }) => output.map(({ text }) => text).join("")

/** The processes of this machine whose command line holds `mark`. */
export const processesWith = (mark) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(mark)
    } catch {
      return false
    }
  })

/** A project and a home folder side by side. Paths start at the project. */
export const stage = (files = {}) => {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "caretwire-sandbox-")))
  const [root, home] = [join(base, "project"), join(base, "home")]
  vi.stubEnv("HOME", home)
  onTestFinished(() => (vi.unstubAllEnvs(), rmSync(base, { recursive: true, force: true })))
  const at = (path) => join(root, path)
  const lay = (more) => {
    for (const [path, content] of Object.entries<string>(more)) {
      mkdirSync(dirname(at(path)), { recursive: true })
      writeFileSync(at(path), content)
    }
  }
  mkdirSync(root)
  lay({ "../home/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n", ...files })
  const env = { PATH: process.env.PATH, HOME: home }
  const git = (...args) => execFileSync("git", args, { cwd: root, env, encoding: "utf8" })
  const commit = () => (git("init", "-q", "-b", "main"), git("add", "-A"), git("commit", "-qm", "Begin"))
  const open = async (options = {}, provide = (effect) => effect) => {
    const workspace = await NodeWorkspace.make({ root, env, ...options }).pipe(
      provide,
      Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown({ HOME: home })),
      Effect.runPromise,
    )
    const run = (command, request = {}) => Effect.runPromise(workspace.shell({ command, ...request }))
    return { workspace, run, sh: async (command, request?) => textOf(await run(command, request)) }
  }
  return { base, root, home, env, at, lay, git, commit, open, saved: (path) => readFileSync(at(path), "utf8") }
}
