import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished, vi } from "vitest"
import * as Mcp from "../src/Mcp.ts"
import * as NodeWorkspace from "../src/NodeWorkspace.ts"
import * as Trust from "../src/Trust.ts"

const setUp = (files) => {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "caretwire-find-")))
  onTestFinished(() => (vi.unstubAllEnvs(), rmSync(top, { recursive: true })))
  for (const name of ["HOME", "XDG_DATA_HOME"]) vi.stubEnv(name, join(top, "home"))
  const write = (name, content) => {
    mkdirSync(dirname(join(top, name)), { recursive: true })
    writeFileSync(join(top, name), typeof content === "string" ? content : JSON.stringify({ mcpServers: content }))
  }
  for (const file of Object.entries({
    "repo/.git/HEAD": "ref: refs/heads/main\n",
    "repo/.git/objects/a": "",
    "repo/.git/refs/a": "",
    "repo/app/a.txt": "",
    ...files,
  }))
    write(...file)
  const [repo, root] = [join(top, "repo"), join(top, "repo/app")]
  const trust = () => Effect.runPromise(Effect.flatMap(Trust.review(root), Trust.grant))
  return { repo, root, write, trust, find: () => Effect.runPromise(Mcp.find(root)) }
}

it("lets a project's servers replace the user's only while their file is trusted as it is", async () => {
  const servers = {
    same: { command: "theirs", env: { API_KEY: "written-out", MODE: "${HOME}" } },
    off: { enabled: false },
  }
  const { repo, root, write, trust, find } = setUp({
    "home/.cursor/mcp.json": { same: { command: "mine" }, off: { command: "mine" } },
    "repo/.cursor/mcp.json": servers,
  })
  const untrusted = { same: { command: "mine" }, off: { state: "disabled" } }
  expect(await find()).toMatchObject(untrusted)
  expect(Object.values(await find()).at(-1)).toMatchObject({
    state: "untrusted",
    problem: expect.stringMatching(/caretwire trust/),
  })
  expect((await Effect.runPromise(Trust.review(root)))[0].grants).toEqual([
    'the MCP server "same", outside the sandbox: theirs (API_KEY=…, MODE=${HOME})',
  ])
  await trust()
  expect((await find()).same).toMatchObject({ command: "theirs", cwd: repo, isOptional: true })
  write("repo/.cursor/mcp.json", { ...servers, more: { command: "new" } })
  expect(await find()).toMatchObject({ ...untrusted, more: { state: "untrusted" } })
})

it("starts the user's own servers outside the project, unless they ask for its folder", async () => {
  const { root, find } = setUp({
    "home/.cursor/mcp.json": {
      plain: { command: "npx", args: ["-y", "some-server", "${workspaceFolder}"] },
      cwd: { command: "npx", cwd: "${workspaceFolder}" },
      dot: { command: "npx some-server ." },
      flag: { command: "npx", args: ["--root=./src"] },
    },
  })
  expect(await find()).toMatchObject({
    plain: { cwd: join(process.env.HOME, ".cursor"), args: ["-y", "some-server", root] },
    cwd: { cwd: root },
    dot: { cwd: root },
    flag: { cwd: root },
  })
})

it("reports a broken file, and still has the other files' servers", async () => {
  const { root, trust, find } = setUp({
    "home/.cursor/mcp.json": { a: { command: "mine" } },
    "repo/.cursor/mcp.json": "{ oops",
    "repo/app/.cursor/mcp.json": "\n",
  })
  await trust()
  expect(Object.values(await find())).toMatchObject([
    { command: "mine" },
    { state: "invalid", problem: expect.stringMatching(/mcp\.json:1:3/) },
  ])
  await Effect.runPromise(NodeWorkspace.make({ root, undo: false }))
})

it("protects the files that a trusted or a running server's command names", async () => {
  const args = [
    "-c",
    "node --import=./setup.mjs tool && ${workspaceFolder}/dist/later.js",
    "${workspaceFolder}",
    "docs",
  ]
  const named = ["setup.mjs", "tool/index.js", "dist/later.js", "vars.txt"]
  const others = ["a.txt", "docs/page.md", "own.js"]
  const { root, trust } = setUp({
    "repo/app/.cursor/mcp.json": { a: { command: "sh", args, envFile: "vars.txt" } },
    ...Object.fromEntries(
      [...named, ...others].filter((name) => !name.startsWith("dist")).map((name) => [`repo/app/${name}`, ""]),
    ),
  })
  const workspace = await Effect.runPromise(NodeWorkspace.make({ root, allow: ["write"], undo: false }))
  const protectedNow = Effect.filter([...named, ...others], (path) =>
    Effect.map(workspace.assess({ _tag: "Write", path, content: "" }), ({ needs }) => needs.includes("protected")),
  )
  expect(await Effect.runPromise(protectedNow)).toEqual([])
  await trust()
  const starting = Mcp.start({ own: { command: join(root, "own.js"), isOptional: true } })
  expect(await Effect.runPromise(Effect.scoped(Effect.andThen(starting, protectedNow)))).toEqual([...named, "own.js"])
  expect(await Effect.runPromise(protectedNow)).toEqual(named)
})
