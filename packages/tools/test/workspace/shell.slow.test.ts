import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { promisify } from "node:util"
import { Deferred, Effect, Fiber } from "effect"
import { expect, it, onTestFinished, vi } from "vitest"
import * as support from "./support.ts"

/** These commands run outside the sandbox, which has tests of its own. */
const open = (files?, options?) => support.open(files, { allow: ["unconfined"], ...options })

const textOf = ({ output }, stream?) =>
  output.map((piece) => (!stream || piece.stream === stream ? piece.text : "")).join("")

const isAlive = (pid) => {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"))
  } catch {
    return false
  }
}
const onLinux = it.runIf(process.platform === "linux")

it("gives both streams and the exit code, with no input, in the folder that was asked for", async () => {
  const { call, at } = await open({ "d/f": "" })
  const result = await call("shell", { command: "cat; pwd; echo bad >&2; exit 3", cwd: "d" })
  expect([textOf(result, "stdout"), textOf(result, "stderr")]).toEqual([`${at("d")}\n`, "bad\n"])
  expect(result.exit).toEqual({ _tag: "Exited", code: 3 })
  expect((await call("shell", { command: "kill -9 $$" })).exit).toEqual({ _tag: "Signaled", signal: "SIGKILL" })
})

it("passes output on while the command runs, and joins a character split between pieces", async () => {
  const { workspace, call } = await open()
  const command = String.raw`printf 'a\xc3'; until [ -e go ]; do sleep 0.02; done; printf '\xa9'`
  const live = []
  const listen = (piece) => Effect.promise(() => (live.push(piece.text), call("write", { path: "go", content: "" })))
  const result = await Effect.runPromise(workspace.shell({ command }, listen))
  expect([live, textOf(result)]).toEqual([["a", "é"], "aé"])
})

it("keeps the start and the end of a flood", async () => {
  const { workspace } = await open({}, { limits: { outputChars: 1_000 } })
  let live = ""
  const command = "echo first; yes 😀 | head -n 4000000; echo last"
  const result = await Effect.runPromise(workspace.shell({ command }, ({ text }) => Effect.sync(() => (live += text))))
  const [, start, dropped, end] =
    /^(first\n[^]*)\n\[(\d+) characters of output are left out here\]\n([^]*last\n)$/.exec(live)
  expect([start.length + Number(dropped) + end.length, live.length < 1_100]).toEqual([12_000_011, true])
  expect([textOf(result), live.isWellFormed()]).toEqual([live, true])
})

it("stops an endless flood at the workspace's own limit", async () => {
  const { call } = await open({}, { limits: { commandTime: 300 } })
  const result = await call("shell", { command: "yes", timeoutMs: 86_400_000 })
  expect([result.exit, textOf(result).length < 101_000]).toEqual([{ _tag: "TimedOut", afterMs: 300 }, true])
})

it("passes on no variable of ours, nor a copy of a secret", async () => {
  const env = {
    CURSOR_API_KEY: "key_0123456789",
    CARETWIRE_DATABASE_URL: "postgres://u:pw@h/db",
    COPY: "Bearer key_0123456789",
    KEPT: "yes",
  }
  const output = textOf(await (await open({}, { env })).call("shell", { command: "/usr/bin/env" }))
  expect(output).toContain("KEPT=yes")
  expect(output).not.toMatch(/key_0123|pw@/)

  vi.stubEnv("CURSOR_ACCESS_TOKEN", "token-0123456789")
  onTestFinished(() => vi.unstubAllEnvs())
  const inherited = await (await open()).call("shell", { command: 'echo "[$CURSOR_ACCESS_TOKEN]$PATH"' })
  expect(textOf(inherited)).toBe(`[]${process.env.PATH}\n`)
})

/** Children in the group, deaf to SIGTERM, in a group of their own and in a session of their own. */
const FAMILY = `sleep 60 & a=$!; (trap '' TERM; exec sleep 60) & b=$!; setsid sleep 60 & c=$!; set -m; sleep 60 & echo $a $b $c $!; wait`

onLinux("ends the whole tree at the timeout", async () => {
  const result = await (await open()).call("shell", { command: FAMILY, timeoutMs: 1_500 })
  expect(result.exit).toEqual({ _tag: "TimedOut", afterMs: 1_500 })
  expect(textOf(result, "stdout").trim().split(" ").map(isAlive)).toEqual([false, false, false, false])
})

onLinux("ends the whole tree before an interruption returns", async () => {
  const { workspace } = await open()
  const pids = await Effect.gen(function* () {
    const printed = yield* Deferred.make()
    const fiber = yield* Effect.forkChild(
      workspace.shell({ command: FAMILY }, ({ text }) => Deferred.succeed(printed, text)),
    )
    return yield* Effect.tap(Deferred.await(printed), () => Fiber.interrupt(fiber))
  }).pipe(Effect.runPromise)
  expect(pids.trim().split(" ").map(isAlive)).toEqual([false, false, false, false])
})

onLinux("does not wait for what a command leaves in the background, and ends it", async () => {
  const result = await (await open()).call("shell", { command: "sleep 600 & a=$!; set -m; sleep 600 & echo $a $!" })
  expect(result.exit).toEqual({ _tag: "Exited", code: 0 })
  expect(textOf(result, "stdout").trim().split(" ").map(isAlive)).toEqual([false, false])
  expect(textOf(result, "stderr")).toContain("they were ended with it")
})

onLinux("lets the program exit although a daemon holds the command's pipes", async () => {
  const { root, saved } = await open()
  const program = `
    import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
    import * as Effect from "effect/Effect"
    const command = "setsid sh -c 'echo $$ >pid; exec sleep 100' & until [ -s pid ]; do sleep 0.02; done; echo started"
    const run = Effect.flatMap(NodeWorkspace.make({ root: process.argv[1], allow: ["unconfined"] }), (workspace) => workspace.shell({ command }))
    console.log((await Effect.runPromise(run)).output[0].text)`
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program, root], {
    timeout: 30_000,
  }).finally(() => process.kill(Number(saved("pid"))))
  expect(stdout).toBe("started\n\n")
})

it("explains a command that cannot start", async () => {
  const { refusal } = await open({}, { shell: "/no/such/shell" })
  expect(await refusal("shell", { command: "true" })).toBe("NotFound: /no/such/shell does not exist.")
  expect(await refusal("shell", { command: "a\0b" })).toMatch(/NUL/)
  expect(await refusal("shell", { command: " " })).toMatch(/is empty/)
})

it("never opens a FIFO", async () => {
  // An installed ripgrep does open one, and is given up on after most of this time.
  const { call, refusal } = await open({ f: "x" }, { limits: { searchTime: "10 seconds" } })
  await call("shell", { command: "mkfifo pipe .gitignore" })
  for (const method of ["read", "write", "edit", "grep", "delete"]) {
    const request = { path: "pipe", content: "", pattern: "x", edits: [] }
    expect(await refusal(method, request)).toBe("NotAFile: pipe is a special file (FIFO).")
  }
  expect((await call("grep", { pattern: "x" })).files.map(({ path }) => path)).toEqual(["f"])
})

it("lets timers run during a slow search, and gives what it has when its time is up", async () => {
  const files = { f: `first 1\n${`${"é".repeat(2_000)}\n`.repeat(2_000)}` }
  const { call } = await open(files, { limits: { searchTime: "1 second" } })
  const result = await call("grep", { pattern: "\\b([aé]?){900}\\d$", path: "f" })
  expect(result).toMatchObject({ files: [{ count: 1 }], isTruncated: true })
})
