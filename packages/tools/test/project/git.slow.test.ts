import { execFileSync } from "node:child_process"
import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { open } from "../workspace/support.ts"

const repository = async (files) => {
  const { root, at, base } = await open(files)
  const git = (...args) => execFileSync("git", args, { cwd: root, env: { PATH: process.env.PATH, HOME: base } })
  git("init", "-q", "-b", "topic/a")
  git("add", "-A")
  git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start")
  const overview = () =>
    NodeWorkspace.make({ root }).pipe(
      Effect.flatMap(({ rules }) => rules),
      Effect.flatMap(({ overview }) => overview),
      Effect.runPromise,
    )
  return { root, at, git, overview }
}

it("reports the branch, the remote and the changes, but no credential and no hidden name", async () => {
  const files = { "a b": "", "gone/a": "", "gone/.env": "", "d/.cursorignore": "private", "d/private": "" }
  const { root, at, git, overview } = await repository(files)
  git("remote", "add", "origin", "https://me:hunter2@example.com/a.git")
  for (const name of ["a b", ".env", "d/private", "new\nline"]) writeFileSync(at(name), "changed")
  rmSync(at("gone"), { recursive: true })
  const status = ' M a b\n D gone/a\n?? "new\\nline"\n'
  expect((await overview()).git).toEqual({ root, branch: "topic/a", remote: "https://example.com/a.git", status })
  git("checkout", "-q", "--detach")
  expect((await overview()).git.branch).toBe("")
})

it("runs no filter, monitor or hook of the repository, and leaves its index alone", async () => {
  const { at, git, overview } = await repository({ ".gitattributes": "a filter=One\nb filter=two.x", a: "a", b: "b" })
  const mark = `touch ${at("../ran")}`
  for (const key of ["filter.One.clean", "filter.two.x.process", "core.fsmonitor"]) git("config", key, `${mark}; cat`)
  git("config", "filter.One.required", "true")
  writeFileSync(at(".git/hooks/post-index-change"), `#!/bin/sh\n${mark}\n`, { mode: 0o755 })
  for (const name of ["a", "b"]) utimesSync(at(name), 1, 1)
  const index = readFileSync(at(".git/index"))
  expect((await overview()).git.status).toBe("")
  expect([existsSync(at("../ran")), readFileSync(at(".git/index"))]).toEqual([false, index])
})

it("cuts a long status, and says so", async () => {
  const { at, overview } = await repository({ a: "" })
  for (let count = 0; count < 500; count++) writeFileSync(at(`untracked-${count}`), "")
  const { git, warnings } = await overview()
  expect(git.status).toMatch(/^[^]{3900,4000}\[\d+ more changes\]\n$/)
  expect(warnings).toEqual([expect.stringContaining("status is cut")])
})
