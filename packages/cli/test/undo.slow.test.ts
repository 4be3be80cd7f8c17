import { existsSync, mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { lines, say, TOKEN, until, user } from "./support.ts"

const POWERS = ["--workspace", "p", "--allow", "write", "--allow", "shell", "--allow", "unconfined"]
const WAIT = { type: "await" }
const EDIT = [{ type: "edit", id: "e", path: "a.txt", oldText: "plum", newText: "fig" }, WAIT]

const start = async (...steps) => {
  const person = await user({ replies: [{ times: "always", steps }] })
  mkdirSync(join(person.home, "p"))
  person.write("p/a.txt", `${TOKEN}\nplum\n`)
  const saved = (name) =>
    existsSync(join(person.home, "p", name)) &&
    readFileSync(join(person.home, "p", name), "utf8").replace(`${TOKEN}\n`, "")
  return { ...person, saved, undo: (...args) => person.run(["undo", "--workspace", "p", ...args]) }
}

it("lists, shows, undoes and redoes a turn, and names a file that changed later", async () => {
  const { run, undo, write, saved } = await start(
    ...EDIT,
    { type: "shell", command: "echo 1 > b.txt" },
    WAIT,
    say("ok"),
  )
  const { changedFiles } = lines((await run(["run", "--json", ...POWERS, "Make jam."])).stdout).at(-1)
  expect(changedFiles).toEqual([
    { path: "a.txt", change: "modified" },
    { path: "b.txt", change: "added" },
  ])
  const [, id] = /^(\w{8}) .* ended +2 files +Make jam\.\n$/.exec((await undo("--list")).stdout)
  expect((await undo("--diff", id)).stdout).toContain(" <redacted>\n-plum\n+fig\n")
  write("p/b.txt", "mine")
  const stdout = `Undid turn ${id}: Make jam.\n  modified  a.txt\nLeft b.txt, because it was changed later.\n`
  expect([await undo(), saved("a.txt"), saved("b.txt")]).toEqual([{ code: 0, stdout, stderr: "" }, "plum\n", "mine"])
  expect(await undo()).toMatchObject({ code: 2, stderr: expect.stringContaining("no turn to undo") })
  expect([(await undo("--redo")).code, saved("a.txt")]).toEqual([0, "fig\n"])
})

it.each([
  ["--yes", false],
  ["--keep", "1\n"],
])("after a kill, restores the edits and leaves the rest to %s", async (flag, left) => {
  const command = "echo 1 > b.txt; for i in $(seq 200); do test -e ../stop && break; sleep 0.1; done"
  const person = await start(...EDIT, { type: "shell", command }, WAIT)
  const { undo, saved } = person
  const { child, ended } = person.start(["run", ...POWERS, "hi"])
  await until(() => saved("b.txt"))
  child.kill("SIGKILL")
  await ended
  person.write("stop", "")
  expect(await undo()).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/killed.*\n {2}b\.txt\n$/),
    stderr: expect.stringContaining("--yes"),
  })
  expect([saved("a.txt"), saved("b.txt")]).toEqual(["plum\n", "1\n"])
  expect([(await undo(flag)).code, saved("b.txt")]).toEqual([0, left])
})

it("has /diff and /undo in a chat", async () => {
  const { run, saved } = await start(...EDIT, say("ok"))
  const { code, stderr } = await run(["chat", ...POWERS], { input: "hi\n/diff\n/undo\n/undo\n" })
  expect(stderr).toMatch(
    /changed: a\.txt[^]*\+fig\nUndid turn \w+: hi\n {2}modified {2}a\.txt\nThere is no turn to undo/,
  )
  expect([code, saved("a.txt")]).toEqual([0, "plum\n"])
})

it("keeps nothing with --no-undo", async () => {
  const { run, undo, saved } = await start(...EDIT, say("ok"))
  await run(["run", ...POWERS, "--no-undo", "hi"])
  expect([saved("a.txt"), (await undo("--list")).stdout]).toEqual(["fig\n", "No turn has changed this folder.\n"])
})

it("lists no prompt of a conversation that was deleted", async () => {
  const { run, undo } = await start(...EDIT, say("ok"))
  await run(["run", ...POWERS, "--conversation", "jam", "Make quince jelly."])
  expect((await run(["conversations", "delete", "jam"])).code).toBe(0)
  expect((await undo("--list")).stdout).toMatch(/ 1 file +jam *\n$/)
})
