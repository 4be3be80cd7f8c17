import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { lines, say, until, user } from "./support.ts"

const edit = { type: "edit", id: "e", path: "list.txt", oldText: "cups\n", newText: "cups\nsencha\n" }
const start = ["run", "--workspace", ".", "--no-undo", "--conversation", "c", "--suspend"]

it("prints the command that approves an edit, which is merged with the file as it is by then", async () => {
  const steps = [edit, { type: "await" }, say("done")]
  const { run, runs, write, home } = await user({ replies: [{ steps, times: 2 }] })
  write("list.txt", "cups\n1\n2\n3\n4\n")
  const line = [...start, "--turn", "job", "Add tea to @list.txt"]
  const { code, stderr } = await run(line)
  expect([code, stderr]).toEqual([7, expect.stringContaining("+sencha")])
  const approve = /^ {2}caretwire (run .*)$/m.exec(stderr)[1].split(" ")
  expect((await run(["conversations", "show", "c"])).stdout).toMatch(/turn job: suspended\n {2}\S+ {2}edit/)
  write("list.txt", "cups\n1\n2\n3\n4\nmine\n")
  expect(await run(approve)).toMatchObject({ code: 0, stdout: "done\n" })
  expect(await run([...line, ...approve.slice(-2)])).toMatchObject({ code: 0, stdout: "done\n" })
  expect([readFileSync(join(home, "list.txt"), "utf8"), runs().length]).toEqual(["cups\nsencha\n1\n2\n3\n4\nmine\n", 2])
})

it("frees a suspended conversation by a cancel, or by a decision in a chat", async () => {
  const {
    run,
    start: spawn,
    write,
    home,
  } = await user({ replies: [{ steps: [edit], times: 2 }, { steps: [say("done")] }] })
  write("list.txt", "cups\n")
  const { turn, calls } = lines((await run([...start, "--json", "one"])).stdout).at(-1)
  expect(calls).toMatchObject([{ name: "edit", args: { path: "list.txt" } }])
  expect((await run(["conversations", "cancel", "c"])).stdout).toBe(`Cancelled ${turn}.\n`)
  expect((await run([...start, "two"])).code).toBe(7)
  const keyboard = write("keyboard.mjs", "Object.assign(process.stdin, { isTTY: true, setRawMode() {} })")
  const env = { NODE_OPTIONS: `--import=./${keyboard}` }
  const { child, output } = spawn(["chat", "--conversation", "c"], { isTerminal: true, env })
  await until(() => (output.stdout + output.stderr).includes("[y]es"))
  child.stdin.write("y\r")
  await until(() => output.stdout.includes("done"))
  expect(readFileSync(join(home, "list.txt"), "utf8")).toBe("cups\nsencha\n")
})
