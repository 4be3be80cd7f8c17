/** A large Git repository, for the suites that compare with `git status`. */
import { execFileSync } from "node:child_process"
import { mkdirSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"

export const FILES = 50_000
const FILES_IN_FOLDER = 20
const FOLDERS_IN_PACKAGE = 50

/** Runs Git without the user's settings, and gives its output. */
export const git = (root, ...args) =>
  execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args], {
    cwd: root,
    encoding: "utf8",
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" },
    maxBuffer: Infinity,
  })

/** Commits `files` source files in `root`, and leaves an ignored `.env` beside them. */
export const makeRepository = (root, files) => {
  // Git reads a file again if it is as new as the index, which would slow `git status` down.
  const past = new Date(Date.now() - 3_600_000)
  for (let index = 0; index < files; index++) {
    const module = Math.floor(index / FILES_IN_FOLDER)
    const folder = join(root, `package${Math.floor(module / FOLDERS_IN_PACKAGE)}`, `module${module}`)
    if (index % FILES_IN_FOLDER === 0) mkdirSync(folder, { recursive: true })
    const file = join(folder, `file${index}.ts`)
    writeFileSync(file, `export const item${index} = ${(index * 7919) % 1009}\n`.repeat(10))
    utimesSync(file, past, past)
  }
  writeFileSync(join(root, ".gitignore"), "node_modules/\n.env\n")
  writeFileSync(join(root, ".env"), "KEY=private\n")
  git(root, "init", "--quiet")
  git(root, "-c", "core.bigFileThreshold=1", "add", "--all")
  git(root, "commit", "--quiet", "--message", "Add the files")
}

/** The milliseconds that one `git status` takes. */
export const timeStatus = (root) => {
  const start = performance.now()
  git(root, "status", "--porcelain")
  return performance.now() - start
}
