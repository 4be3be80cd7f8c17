import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { open } from "../workspace/support.ts"

it("a command in the sandbox can neither read what Read denies nor change what Write denies", async ({ skip }) => {
  const deny = ["Read(*.sql)", "Read(hr/**)", "Write(locked/**)", "Write(*.lock)"]
  const files = { "a/b.sql": "quince", "hr/pay": "quince", "locked/a": "1", "a/x.lock": "1", "open.txt": "plum" }
  const { call, saved, at } = await open({ ...files, ".cursor/cli.json": JSON.stringify({ permissions: { deny } }) })
  skip(
    (await call("assess", { _tag: "Shell", command: "true" })).needs.includes("unconfined"),
    "No sandbox works here.",
  )
  const command =
    "cat a/b.sql hr/pay open.txt; cp open.txt locked/a; cp open.txt locked/new; rm a/x.lock; mv locked moved; touch free"
  const output = (await call("shell", { command })).output.map(({ text }) => text).join("")
  expect(output).toContain("plum")
  expect(output).not.toContain("quince")
  expect([saved("locked/a"), saved("a/x.lock")]).toEqual(["1", "1"])
  expect(["locked/new", "moved", "free"].map((path) => existsSync(at(path)))).toEqual([false, false, true])
})
