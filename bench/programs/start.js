/** The CPU of a whole process and of all that it starts, for a reply of one delta. */
import { spawnSync } from "node:child_process"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { firstFrame, HEAD } from "../clients/floor.js"
import { TOKEN } from "../clients/request.js"
import { makeRepository } from "../repository/make.js"
import { ask } from "../tasks.js"
import { word } from "../text.js"

const script = (relative) => [process.execPath, fileURLToPath(new URL(relative, import.meta.url))]

export default ({ kind, size, target: { url, directory } }) => {
  const [root, prompt] = [join(directory, "project"), ask("stampedBurst", 1)]
  const run = [...script("../../dist/cli/src/bin.js"), "run", "--retries", "0", "--base-url", url, prompt]
  const command = {
    run,
    workspace: [...run, "--workspace", root],
    bare: [...script("bare.js"), url, JSON.stringify(HEAD), firstFrame(prompt).toString("base64")],
    status: ["git", "-C", root, "status", "--porcelain"],
  }[kind]
  if (command.includes(root)) makeRepository(root, size)
  const expected = kind === "status" ? "" : word(0).trim()
  const env = { PATH: process.env.PATH, HOME: directory, CURSOR_ACCESS_TOKEN: TOKEN, TIMEFORMAT: "%U %S" }
  const options = { env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] }
  return () => {
    // Node reports no child's CPU, and the shell does.
    const { status, stdout, stderr } = spawnSync("bash", ["-c", 'time "$@"', "bash", ...command], options)
    if (status !== 0 || !stdout.includes(expected)) throw new Error(`${kind} printed a wrong reply. ${stderr}`)
    // A run whose `git status` failed goes on with a warning, and would be credited with one that it never made.
    if (stderr.includes("warning:")) throw new Error(`${kind} did not do all its work. ${stderr}`)
    const [user, system] = stderr.trimEnd().split("\n").at(-1).split(" ").map(Number)
    return (user + system) * 1000
  }
}
