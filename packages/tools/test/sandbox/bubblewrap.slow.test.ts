import { spawn, spawnSync } from "node:child_process"
import { randomInt } from "node:crypto"
import { once } from "node:events"
import { chmodSync, chownSync, existsSync, readdirSync, readlinkSync, symlinkSync, utimesSync } from "node:fs"
import { createServer } from "node:net"
import { Deferred, Effect, Fiber } from "effect"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { processesWith, stage, textOf } from "./support.ts"

const hasTools = ["bwrap", "git"].every((program) => spawnSync(program, ["--version"]).status === 0)
const PATIENTLY = { timeout: 20_000 }

const listen = async (address) => {
  const server = createServer((socket) => socket.end("answered")).listen(address)
  onTestFinished(() => void server.close())
  await once(server, "listening")
  return server.address()
}
const connect = (to) =>
  `node -e 'net.connect(${JSON.stringify(to)}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`

/** A `sleep` that no other process on the machine has, and processes that detach from their command in each way. */
const family = () => {
  const mark = `600.${randomInt(1e9)}`
  const sleep = `sleep ${mark}`
  return { mark, line: `${sleep} & (trap '' TERM; exec ${sleep}) & (setsid env -i ${sleep} &); echo started` }
}

/** A program that runs one command, and prints its output as it comes. */
const client = ({ root, env }, command, allow = []) => {
  const program = `
    import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
    import * as Effect from "effect/Effect"
    const workspace = await Effect.runPromise(NodeWorkspace.make({ root: process.argv[1], allow: ${JSON.stringify(allow)} }))
    await Effect.runPromise(workspace.shell({ command: process.env.LINE }, ({ text }) => Effect.sync(() => console.log(text))))`
  const options = { env: { ...env, LINE: command }, stdio: ["ignore", "pipe", "inherit"] }
  const child = spawn(process.execPath, ["--input-type=module", "-e", program, root], options)
  onTestFinished(() => void child.kill("SIGKILL"))
  return child
}

describe.runIf(hasTools)("in bubblewrap", () => {
  it("hidden files can be neither read nor changed, nor moved with a parent", async () => {
    const hidden = {
      ".env": "quince",
      "a/b/site.key": "quince",
      "data/private/list": "quince",
      "../home/.ssh/id": "quince",
    }
    const { open, saved } = stage({ ...hidden, ".cursorignore": "/data/private/", ".env.example": "example" })
    const { sh } = await open()
    const attempts = Object.keys(hidden).map((path) => `cat ${path}; echo x >${path}; ln ${path} l; rm -f ${path}`)
    const output = await sh(
      `${attempts.join("; ")}; mv data moved; mv a/b a/c; chmod 700 data/private; cat .env.example`,
    )
    expect(output).toMatch(/example[^]*Hidden paths can be neither read nor changed.*--reveal/)
    expect(output + (await sh("grep -r quince . ~"))).not.toContain("quince")
    for (const path of Object.keys(hidden)) expect(saved(path)).toBe("quince")
  })

  it("hides what appears between two commands, and what a changed .cursorignore lists", async () => {
    const { open, lay, at } = stage({ "a/b/c/open": "", "dump.sql": "quince\n", "../vault/keys": "quince\n" })
    const { sh } = await open()
    expect(await sh("sleep 0.1; cat dump.sql")).toBe("quince\n")
    await sh("true")
    lay({ "a/b/c/.env": "quince", "new/id_rsa": "quince", ".cursorignore": "*.sql" })
    symlinkSync(at("../vault/keys"), at("a/.env.local"))
    expect(await sh("cat a/b/c/.env new/id_rsa dump.sql a/.env.local ../vault/keys")).not.toContain("quince")
  })

  it("shows what is revealed and opens the folders that are named, and nothing beside them", async () => {
    const files = { ".cursorignore": "data/", "data/a": "plum\n", "data/b": "quince", "../more/.env": "quince" }
    const { open, saved } = stage({ ...files, "../home/.aws/config": "fig\n", "../home/.aws/credentials": "quince" })
    const { sh } = await open({ reveal: ["data/a", "~/.aws/config"], folders: ["../more"] })
    expect(await sh("cat data/* ~/.aws/* ../more/.env 2>/dev/null; echo x >../more/new")).toBe("plum\nfig\n")
    expect(saved("../more/new")).toBe("x\n")
  })

  it("never lets Git take a hidden file for deleted, and says how to commit beside one", async () => {
    const { open, commit, git, lay } = stage({
      ".env": "1",
      ".cursorignore": "data/",
      "data/a": "1",
      "src/a": "1",
      "src/b.key": "",
    })
    commit()
    lay({ ".env": "the user's own change" })
    const { sh } = await open()
    expect(await sh("git status --porcelain 2>/dev/null")).not.toMatch(/^.?D|\?\?/m)
    expect(await sh("echo 2 >src/a; git commit -qam Two")).toMatch(/Name the files to commit/)
    await sh("git mv src/a a && git add a && git commit -qm Two")
    expect(git("ls-tree", "-r", "--name-only", "HEAD")).toBe(".cursorignore\n.env\na\ndata/a\nsrc/b.key\n")
  })

  it("lets Git add, commit, stash and rebase beside hidden files that it tracks", async () => {
    const hidden = { ".env.test": "A=quince", "certs/site.key": "quince", "data/list": "quince" }
    const { open, commit, git, at, saved } = stage({ ...hidden, ".cursorignore": "list", a: "1\n" })
    chmodSync(at("certs/site.key"), 0o755)
    // Git reads a file again that is as new as its index.
    for (const path of Object.keys(hidden)) utimesSync(at(path), 1e9 + 0.5, 1e9 + 0.5)
    commit()
    const { sh, run } = await open()
    const work = `git checkout -qb side && echo 2 >a && git commit -qam Two && git checkout -q main && echo >b &&
      git add -A && git commit -qm Three && git checkout -q side && echo 3 >a && git stash -q && git rebase -q main`
    const result = await run(work)
    expect(result.exit.code, textOf(result)).toBe(0)
    expect(await sh("cat .env.test certs/site.key data/list")).not.toContain("quince")
    expect([git("diff", "--name-only", "HEAD~2"), git("status", "--porcelain")]).toEqual(["a\nb\n", ""])
    for (const [path, text] of Object.entries(hidden)) expect(saved(path)).toBe(text)
  })

  it("shows a comment in the place of a .env that Git ignores, and never of one that it tracks", async () => {
    const { open, commit, git } = stage({ ".gitignore": ".env", ".env": "A=quince" })
    commit()
    const { sh } = await open()
    expect(await sh("cat .env")).toMatch(/^# The real file is hidden.*\n$/)
    git("add", "-f", ".env")
    expect(await sh("cat .env; git commit -qam Spoil")).toMatch(/Permission denied/)
    expect(git("show", ":.env")).toBe("A=quince")
  })

  it("keeps the logins in Git's and npm's settings from the model, and leaves commands the rest", async () => {
    const npmrc = "@jam:registry=https://example.com/\n//example.com/:_authToken=quince\n"
    const { open, commit, git, lay, at } = stage({ ".gitignore": "/.npmrc", "a/.npmrc": "_authToken=${TOKEN}\n" })
    commit()
    lay({ ".npmrc": npmrc, "b/.npmrc": npmrc, "../job.config": "[http]\nextraheader = AUTHORIZATION: basic quince" })
    git("remote", "add", "origin", "https://ann:quince@example.com/a.git")
    git("config", "include.path", at("../job.config"))
    git("config", "--global", "url.https://ann:quince@example.org/.insteadOf", "work:")
    git("init", "-q", "nested")
    git("-C", "nested", "remote", "add", "origin", "https://quince0123456789abcdef@example.com/b.git")
    git("worktree", "add", "-q", "../tree")

    const { sh, workspace } = await open()
    const files = [".git/config", "nested/.git/config", ".npmrc", "b/.npmrc"]
    for (const path of files)
      await expect(Effect.runPromise(workspace.read({ path }))).rejects.toThrow(/token.*--reveal/)
    const output = await sh(`git config -l; git -C nested remote -v; cat ${files.join(" ")} a/.npmrc`)
    expect(output).toMatch(/url=https:..example.com.a.git[^]*example.com.b.git[^]*@jam:registry[^]*\{TOKEN\}/)
    expect(output).not.toContain("quince")

    const tree = await open({ root: at("../tree") })
    await expect(Effect.runPromise(tree.workspace.read({ path: at(".git/config") }))).rejects.toThrow(/is hidden/)
    expect(await tree.sh("echo >>a/.npmrc; git commit -qam Two && git remote get-url origin")).toBe(
      "https://example.com/a.git\n",
    )
    expect(await (await open({ reveal: [".git/config"] })).sh("git remote get-url origin")).toContain("ann:quince@")
    expect(await (await open({ deny: ["Read(.npmrc)"] })).sh("cat .npmrc")).not.toContain("@jam")
  })

  it("runs commands beside thousands of hidden files", async () => {
    const many = (name) => Object.fromEntries(Array.from({ length: 3_000 }, (_, n) => [name(n), "quince"]))
    const crowds = { ...many((n) => `dumps/${n}.sql`), ...many((n) => `years/${n % 300}/${n}.sql`) }
    const { open } = stage({
      ...crowds,
      ".cursorignore": "*.sql",
      "dumps/notes": "",
      "src/a": "plum",
      "src/b.sql": "quince",
    })
    const { sh } = await open({ undo: false })
    expect(await sh("cat dumps/1.sql years/1/1.sql src/* 2>/dev/null; true")).toBe("plum")
  })

  it("says so when a command misses a package because .cursorignore lists node_modules", async () => {
    const { open } = stage({ ".cursorignore": "node_modules/", "node_modules/jam/index.js": "" })
    expect(await (await open()).sh("node -r jam -e 0")).toMatch(/installed in node_modules.*--reveal/)
  })

  it("lets no command plant or replace what runs later, and leaves no placeholder", async () => {
    const { open, commit, git, at, root, saved } = stage({ "a.txt": "", "sub/.cursor/rules": "kept" })
    commit()
    const config = saved(".git/config")
    const { sh } = await open()
    const planted = [".git/hooks/x", ".cursor/cli.json", ".cursorignore", "sub/.cursor/cli.json"]
    const plant = (path) => `mkdir -p $(dirname ${path}); echo x >${path}`
    const output = await sh(
      `${planted.map(plant).join(";")}; git config a.b c; mv .git old; mv sub old; rm -rf .cursor*`,
    )
    expect(output).toMatch(/--allow unconfined/)
    expect(planted.filter((path) => existsSync(at(path)))).toEqual([])
    expect([readdirSync(root), saved(".git/config"), git("status", "--porcelain")]).toEqual([
      [".git", "a.txt", "sub"],
      config,
      "",
    ])

    const renamed = [".git/commondir", ".envrc", ".vscode/tasks.json"]
    expect((await sh(renamed.map(plant).join(";"))).match(/is protected/g)).toHaveLength(3)
    expect(renamed.filter((path) => existsSync(at(path)))).toEqual([])
  })

  it("keeps a protected link, and renames nothing through a link that a command made", async () => {
    const { open, at, saved } = stage({ "rules/list": "", "../elsewhere/tasks.json": "mine" })
    symlinkSync("rules/list", at(".cursorignore"))
    await (
      await open()
    ).sh("echo x >.cursorignore; rm .cursorignore; echo x >.cursorignore; ln -s ../elsewhere .vscode")
    expect([readlinkSync(at(".cursorignore")), saved("rules/list"), saved("../elsewhere/tasks.json")]).toEqual([
      "rules/list",
      "",
      "mine",
    ])
    expect(existsSync(at(".vscode"))).toBe(false)
  })

  it("keeps a placeholder while a command of another workspace still needs it", async () => {
    const { open, lay, at, root } = stage()
    const [one, two] = [await open(), await open()]
    const first = one.sh("touch a; until [ -e b ]; do sleep 0.02; done")
    await vi.waitFor(() => expect(existsSync(at("a"))).toBe(true), PATIENTLY)
    const second = two.sh("touch b; until [ -e c ]; do sleep 0.02; done; mkdir -p .cursor; touch .cursor/cli.json")
    await first
    lay({ c: "" })
    expect([await second, readdirSync(root)]).toEqual([expect.stringMatching(/Read-only/), ["a", "b", "c"]])
  })

  it("has private temporary files and caches that last, and changes nothing else", async () => {
    const { open, base, saved } = stage({ "../beside": "kept" })
    const { sh } = await open()
    const name = `/tmp/private-${randomInt(1e9)}`
    await sh(`echo a >${name}; echo b >$XDG_CACHE_HOME/b; echo gone >${base}/beside`)
    expect(await sh(`cat ${name} $XDG_CACHE_HOME/b ../beside`)).toBe("a\nb\nkept")
    expect([existsSync(name), saved("../beside")]).toEqual([false, "kept"])
  })

  it("has the network only with `network`, and never the machine's socket files", async () => {
    const { open, at } = stage()
    const { port } = await listen({ port: 0, host: "127.0.0.1" })
    const sockets = [await listen(at("../home/agent")), await listen(at("inside"))]
    const { sh } = await open()
    const tcp = connect({ port, host: "127.0.0.1" })
    expect(await sh(tcp)).toMatch(/ECONNREFUSED[^]*--allow network/)
    const output = await sh([tcp, ...sockets.map(connect)].join(";"), { granted: ["network"] })
    expect(output.match(/answered/g)).toHaveLength(1)
    expect(await sh("getent hosts localhost; cat /etc/resolv.conf >/dev/null", { granted: ["network"] })).toMatch(
      /^\S+ +localhost.*\n$/,
    )
  })

  it.runIf(process.getuid?.() === 0)("works for root beside another user's private socket", async () => {
    const { open, at } = stage({ "../theirs/data": "" })
    await listen(at("../theirs/socket"))
    chownSync(at("../theirs"), 65534, 65534)
    chmodSync(at("../theirs"), 0o700)
    expect(await (await open()).sh("echo ran")).toBe("ran\n")
  })

  it("shares a loopback and process numbers between commands, but not their environments", async () => {
    const { open, at, saved } = stage()
    const { sh, run } = await open()
    const serve = `net.createServer((s) => s.end("served")).listen(8123, () => fs.writeFileSync("pid", String(process.pid)))`
    const server = run(`MARK=$(echo quince) node -e '${serve}'`)
    await vi.waitFor(() => expect(existsSync(at("pid"))).toBe(true), PATIENTLY)
    expect(await sh(connect({ port: 8123, host: "127.0.0.1" }))).toBe("served")
    expect(
      await sh("cat /proc/*/environ 2>/dev/null | grep -ac MARK=; ls /proc/1/root/ /proc/$PPID/root/ 2>/dev/null"),
    ).toBe("0\n")
    await sh(`kill ${saved("pid")}`)
    expect((await server).exit).toEqual({ _tag: "Exited", code: 143 })
    await sh("kill -9 -1")
    expect(await sh("echo still")).toBe("still\n")
  })

  it("ends the whole tree at an exit, a timeout and an interruption, and no other command", async () => {
    const { open, lay } = stage()
    const { run, workspace } = await open()
    const { mark, line } = family()
    const other = run("until [ -e done ]; do sleep 0.05; done")
    expect([textOf(await run(line)), processesWith(mark)]).toEqual([
      expect.stringMatching(/^started\n\n\[The command left processes/),
      [],
    ])
    const { exit } = await run(`${line}; wait`, { timeoutMs: 500 })
    expect([exit._tag, processesWith(mark)]).toEqual(["TimedOut", []])
    await Effect.gen(function* () {
      const started = yield* Deferred.make()
      const fiber = yield* Effect.forkChild(
        workspace.shell({ command: `${line}; wait` }, () => Deferred.succeed(started, 0)),
      )
      yield* Effect.andThen(Deferred.await(started), Fiber.interrupt(fiber))
    }).pipe(Effect.runPromise)
    expect(processesWith(mark)).toEqual([])
    lay({ done: "" })
    expect((await other).exit.code).toBe(0)
  })

  it("leaves no process and no placeholder when the client is killed", async () => {
    const place = stage()
    const { mark, line } = family()
    const child = client(place, `echo >.envrc; ${line}; wait`)
    await once(child.stdout, "data")
    expect(readdirSync(place.root)).toContain(".cursor")
    child.kill("SIGKILL")
    const left = () => [processesWith(mark), readdirSync(place.root)]
    await vi.waitFor(() => expect(left()).toEqual([[], [expect.stringMatching(/^\.envrc\.refused/)]]), PATIENTLY)
  })

  it("ends an unconfined command too when the client is killed", async () => {
    const { mark } = family()
    const child = client(stage(), `sleep ${mark} & set -m; sleep ${mark} & sleep 0.3; echo started; wait`, [
      "unconfined",
    ])
    await once(child.stdout, "data")
    child.kill("SIGKILL")
    await vi.waitFor(() => expect(processesWith(mark)).toEqual([]), PATIENTLY)
  })

  it("does not keep the client alive", async () => {
    expect(await once(client(stage(), "true"), "close", { signal: AbortSignal.timeout(30_000) })).toEqual([0, null])
  })

  it("does not count a bwrap that confines nothing", async () => {
    const { open, at } = stage({
      "../bin/nsenter": '#!/bin/sh\nwhile [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@"',
    })
    chmodSync(at("../bin/nsenter"), 0o755)
    vi.stubEnv("PATH", `${at("../bin")}:${process.env.PATH}`)
    await expect((await open()).run("true")).rejects.toThrow(/did not block a write/)
  })
})
