import { existsSync, mkdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { say, user } from "./support.ts"

const shell = (command) => ({ type: "shell", command })
const always = (...steps) => ({ replies: [{ times: "always", steps: [...steps, say("Done.")] }] })
const IN_PROJECT = ["--workspace", "project", "--allow", "unconfined"]

it("lets a project's allow rules count from `trust` until the file changes or the trust is revoked", async () => {
  const { home, run, write } = await user(always(shell("touch ran")))
  mkdirSync(join(home, "project/.cursor"), { recursive: true })
  const allow = (...rules) => write("project/.cursor/cli.json", JSON.stringify({ permissions: { allow: rules } }))
  const trust = async (...flags) => (await run(["trust", "--workspace", "project", ...flags])).stdout
  const runs = async () => {
    rmSync(join(home, "project/ran"), { force: true })
    const { stderr } = await run(["run", ...IN_PROJECT, "hi"])
    return [existsSync(join(home, "project/ran")), stderr.includes("caretwire trust")]
  }
  allow("Shell(touch)", "Shell(\u001B[2Kx)")
  expect(await trust("--show")).toMatch(/\n {2}Shell\(touch\)\n {2}Shell\(\\u001b\[2Kx\)\nIt is not trusted/)
  expect(await runs()).toEqual([false, true])
  expect(await trust()).toMatch(/Shell\(touch\)[^]*It is trusted/)
  expect(await runs()).toEqual([true, false])
  allow("Shell(*)")
  expect(await runs()).toEqual([false, true])
  expect(JSON.parse(await trust("--show", "--json")).files).toMatchObject([{ status: "changed" }])
  expect(await trust("--revoke")).toContain("no longer trusted")
})

it.each(["run", "chat"])("%s joins --allow and --deny with the user's own file", async (command) => {
  const written = (path) => ({ type: "write", path, text: "x" })
  const steps = [shell("touch a"), shell("mkdir b"), shell("touch c; mkdir -p d"), written("e.md"), written("f.txt")]
  const { home, run, write } = await user(always(...steps))
  for (const folder of ["project", ".cursor"]) mkdirSync(join(home, folder))
  write(".cursor/cli-config.json", JSON.stringify({ version: 1, permissions: { allow: ["Shell(mkdir)"] } }))
  const rules = ["--allow", "Shell(touch)", "--allow", "Write(*.md)", "--deny", "Shell(mkdir -p)"]
  expect(
    (await run([command, ...IN_PROJECT, ...rules, ...(command === "run" ? ["hi"] : [])], { input: "hi\n" })).code,
  ).toBe(0)
  const made = ["a", "b", "c", "d", "e.md", "f.txt"].filter((name) => existsSync(join(home, "project", name)))
  expect(made).toEqual(["a", "b", "e.md"])
})

it.each([
  [["--workspace", ".", "--allow", "bash"], /--allow takes one of write, shell/],
  [["--workspace", ".", "--deny", "shell"], /"shell" is not a rule/],
  [["--deny", "Read(a)"], /--deny needs --workspace/],
])("refuses %j before anything is sent", async (flags, message) => {
  const { run, runs } = await user(always())
  expect(await run(["run", ...flags, "hi"])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) })
  expect(runs()).toEqual([])
})
