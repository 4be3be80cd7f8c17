/**
 * Real work inside the sandbox, in a plain clone, a Git worktree and one package of a monorepo.
 * With `--uid N`, root first becomes that user, and tries the worktree alone.
 */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { parseArgs } from "node:util"
import type { Permission } from "caretwire/agent/Workspace"
import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
import * as Effect from "effect/Effect"

const { uid } = parseArgs({ options: { uid: { type: "string" } } }).values
if (uid !== undefined) {
  process.setgroups?.([])
  process.setgid?.(Number(uid))
  process.setuid?.(Number(uid))
}

const base = realpathSync(mkdtempSync(join(tmpdir(), "caretwire-work-")))
process.env["HOME"] = join(base, "home")
for (const kind of ["CACHE", "CONFIG", "DATA"]) delete process.env[`XDG_${kind}_HOME`]
const env = { PATH: process.env["PATH"], HOME: process.env["HOME"], npm_config_update_notifier: "false" }

const lay = (folder: string, files: Record<string, string>): void => {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(base, folder, path)), { recursive: true })
    writeFileSync(join(base, folder, path), text)
  }
}
const outside = (folder: string, line: string): string =>
  execFileSync("sh", ["-ec", line], { cwd: join(base, folder), env, encoding: "utf8" })

const PROJECT = {
  ".gitignore": "node_modules/\n.env\n__pycache__/\n/hello\n",
  "package.json": JSON.stringify({ name: "pantry", scripts: { test: "node test.js" } }),
  "test.js": 'console.log(require("jam"))',
  "test_jam.py": "def test_jam(tmp_path):\n    (tmp_path / 'jar').write_text('full')\n",
  "hello.c": '#include <stdio.h>\nint main(void) { puts("built"); }\n',
  Makefile: "hello: hello.c\n",
}

lay("home", {
  ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
  ".npmrc": "_auth=quince",
  ".ssh/id": "quince",
})
lay("package", {
  "package.json": '{"name":"jam","version":"1.0.0"}',
  "index.js": 'exports.jam = "plum"',
  "test.key": "",
})
lay("origin", PROJECT)
lay("monorepo/packages/pantry", PROJECT)
lay("monorepo", { ".env": "quince", ".gitignore": ".env\n" })
for (const name of ["origin", "monorepo"]) outside(name, "git init -qb main; git add -A; git commit -qm Begin")
outside("", "tar czf jam.tgz package; git clone -q origin clone; git -C origin worktree add -q ../worktree")

const server = createServer((_, response) => response.end(readFileSync(join(base, "jam.tgz")))).listen(0, "127.0.0.1")
await once(server, "listening")
const address = server.address()
assert.ok(typeof address === "object" && address !== null)
const url = `http://127.0.0.1:${address.port}`

const work = async (folder: string): Promise<void> => {
  lay(folder, { ".env": "quince" })
  const workspace = await Effect.runPromise(NodeWorkspace.make({ root: join(base, folder), env }))
  const run = async (command: string, wanted: RegExp, granted: Array<Permission> = [], code = 0): Promise<void> => {
    const { exit, output } = await Effect.runPromise(workspace.shell({ command, granted, timeoutMs: 60_000 }))
    const text = output.map((piece) => piece.text).join("")
    assert.deepEqual(exit, { _tag: "Exited", code }, `${folder}: ${command}\n${text}`)
    assert.match(text, wanted)
    assert.doesNotMatch(text, /quince/)
  }
  const install = `npm install --no-audit --no-fund --fetch-retries=0 --registry=${url} ${url}/jam.tgz`
  await run("cat .env ../../.env ~/.ssh/id ~/.npmrc; touch ../beside", /Read-only/, [], 1)
  if (folder === "clone") await run(install, /--allow network/, [], 1)
  await run(install, /added 1 package/, ["network"])
  await run("npm test && rm -r node_modules", /plum/)
  await run("/usr/bin/python3 -m pytest -q", /1 passed/)
  await run("make && ./hello", /built/)
  await run("git stash -u && git stash pop && git add -A && git commit -m Install", /2 files changed/)
  await run(
    "git checkout -qb side HEAD~ && echo 1 >side && git add side && git commit -qm Side && git rebase -i @{-1}",
    /Successfully rebased/,
  )
  assert.equal(outside(folder, "git log --format=%s; git status --porcelain; git clean -nd"), "Side\nInstall\nBegin\n")
  console.log(`As user ${process.getuid?.()}, npm, pytest, make and Git work in ${folder}.`)
}

try {
  await Promise.all((uid === undefined ? ["clone", "worktree", "monorepo/packages/pantry"] : ["worktree"]).map(work))
} finally {
  server.close()
  rmSync(base, { recursive: true, force: true })
}
