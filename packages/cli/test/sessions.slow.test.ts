import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { fixture, say, until, user } from "./support.ts"

const sessionFiles = (home) =>
  readdirSync(home, { recursive: true })
    .filter((path) => /sessions.\w+\.json$/.test(path))
    .map((path) => join(home, path))

it("continues a folder's latest conversation with its model, workspace and denials, but no permission", async () => {
  const steps = [
    { type: "read", id: "a", path: "a.txt" },
    { type: "read", id: "b", path: "b.sql" },
    { type: "write", path: "c.txt", text: "C", isForced: true },
    say("{{a}} {{b}}"),
  ]
  const { run, runs, home, write } = await user({ replies: [{ when: "again", steps }] })
  mkdirSync(join(home, "app"))
  write("app/a.txt", "apple")
  write("app/b.sql", "banana")
  const powers = ["--workspace", "app", "--allow", "write", "--deny", "Read(*.sql)"]
  await run(["run", "--conversation", "c", "--model", "auto", ...powers, "hi"])
  const { stdout, stderr } = await run(["chat", "--continue"], { input: "again\n" })
  expect(stderr).toMatch(/^Continuing with --model auto --workspace \S+app --deny Read\(\*\.sql\)\nConversation c\./)
  expect([/apple/.test(stdout), /banana/.test(stdout), existsSync(join(home, "app/c.txt"))]).toEqual([
    true,
    false,
    false,
  ])
  expect(runs().map(({ model }) => model)).toEqual([runs()[0].model, runs()[0].model])
  expect(await run(["run", "--continue", "--workspace", ".", "hi"])).toMatchObject({ code: 2, stdout: "" })
  await run(["conversations", "delete", "c"])
  expect(sessionFiles(home)).toEqual([])
})

it("opens version 1 of the kept settings, and leaves a newer version untouched", async () => {
  const { run, home } = await user()
  await run(["run", "--conversation", "c", "hi"])
  const [file] = sessionFiles(home)
  writeFileSync(file, readFileSync(fixture("session-1.jsonl")))
  expect((await run(["chat", "--conversation", "c", "--effort", "low"])).stderr).toContain(
    "Continuing with --model gpt-5 --fast --workspace /home/ann/trip --deny Read(*.sql)\n",
  )
  writeFileSync(file, '{"version":2}')
  const { code, stderr } = await run(["run", "--conversation", "c", "hi"])
  expect([code, stderr, readFileSync(file, "utf8")]).toEqual([2, expect.stringMatching(/newer/), '{"version":2}'])
})

it("says that it waits for another process, and then goes on", async () => {
  const { start } = await user({ replies: [{ when: "first", steps: [say("Busy"), { type: "stall" }] }] })
  const first = start(["run", "--conversation", "c", "first"])
  await until(() => first.output.stdout !== "")
  const second = start(["run", "--conversation", "c", "second"])
  await until(() => second.output.stderr.includes("Waiting for the turn that another process is running"))
  first.child.kill("SIGINT")
  expect(await second.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("second") })
})
