/** What the checks of real hosts share: a user's home, a simulator, and the setup from the host's own page. */
import assert from "node:assert/strict"
import { execFile, execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { networkInterfaces, tmpdir } from "node:os"
import { delimiter, dirname, join } from "node:path"
import type { TestContext } from "node:test"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"
import type { Reply, Step } from "caretwire/simulator/Scenario"

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this through .ci/offline.")

const ROOT = fileURLToPath(new URL("../../../../", import.meta.url))

/** The folder in which the check's script has installed the host. */
export const project = process.argv[2] ?? ROOT

export const say = (text: string): Step => ({ type: "text", text })
export const call = (id: string, name: string, args: Record<string, string>): Step => ({ type: "call", id, name, args })
export const context = (usedTokens: number): Step => ({ type: "checkpoint", usedTokens, maxTokens: 200_000 })
export const FULL: Step = { type: "error", code: "invalid_argument", kind: "CONVERSATION_TOO_LONG" }

/** A host's page. It must name the version that is installed. */
export const page = (name: string, ...packages: ReadonlyArray<string>) => {
  const text = readFileSync(join(ROOT, "docs/hosts", `${name}.md`), "utf8")
  for (const installed of packages) {
    const modules = join(process.argv[2] ?? join(ROOT, "packages/e2e"), "node_modules")
    const { version } = JSON.parse(readFileSync(join(modules, installed, "package.json"), "utf8"))
    assert.ok(text.includes(` ${version}`), `docs/hosts/${name}.md does not name ${installed} ${version}.`)
    console.log(`${installed} ${version}`)
  }
  const blocks = (kind: string): Array<string> =>
    [...text.matchAll(/^```(.*)\n([^]*?)^```$/gm)].flatMap(([, found, code = ""]) => (found === kind ? code : []))
  return {
    block: (kind: string, index = 0): string => blocks(kind)[index] ?? assert.fail(`The page lacks a ${kind} block.`),
    /** The lines of the page's shell blocks that match. */
    lines: (pattern: RegExp): Array<string> =>
      blocks("sh").flatMap((code) => code.split("\n").filter((line) => pattern.test(line))),
  }
}

/** A user with an empty home, whose shell has the page's variables and none of the machine's credentials or proxies. */
export const user = async (t: TestContext, setup: ReturnType<typeof page>, replies: ReadonlyArray<Reply> = []) => {
  const home = mkdtempSync(join(tmpdir(), "caretwire-host-"))
  const { url, simulator, close } = await LoopbackServer.start({ replies })
  const stops: Array<() => Promise<unknown>> = []
  t.after(async () => {
    for (const stop of stops) await stop()
    await close()
    rmSync(home, { recursive: true, force: true, maxRetries: 3 })
    assert.deepEqual(
      simulator.runs().flatMap((run) => run.violations),
      [],
    )
  })

  const write = (path: string, text: string, mode = 0o644): void => {
    mkdirSync(dirname(join(home, path)), { recursive: true })
    writeFileSync(join(home, path), text, { mode })
  }
  write("bin/caretwire", `#!/bin/sh\nexec node '${join(ROOT, "dist/cli/src/bin.js")}' "$@"\n`, 0o755)
  write("work/notes.txt", "plums\n")
  const folders = [join(home, "bin"), join(project, "node_modules/.bin"), dirname(process.execPath), process.env.PATH]
  const base = { PATH: folders.join(delimiter), HOME: home, CURSOR_BASE_URL: url, CURSOR_ACCESS_TOKEN: "simulated" }
  const exporting = [...setup.lines(/^export /), 'node -p "JSON.stringify(process.env)"'].join("\n")
  const env: Record<string, string> = JSON.parse(
    execFileSync("sh", ["-ec", exporting], { env: base, encoding: "utf8" }),
  )
  const work = join(home, "work")

  return {
    ...simulator,
    env,
    work,
    write,
    read: (path: string): string => readFileSync(join(work, path), "utf8"),

    /** Runs a command line to its end, and gives its output. */
    run: async (line: string, cwd = work): Promise<string> => {
      const running = promisify(execFile)("sh", ["-ec", `exec ${line}`], { cwd, env, timeout: 120_000 })
      // Hosts read their standard input to the end before they start.
      running.child.stdin?.end()
      return (await running).stdout
    },

    /** Starts the page's `serve` line, and waits until it listens. */
    serve: async (line = setup.lines(/^caretwire serve/)[0], cwd = work) => {
      const child = spawn("sh", ["-ec", `exec ${line}`], { cwd, env, stdio: ["ignore", "pipe", "pipe"] })
      let log = ""
      child.stderr.on("data", (chunk) => (log += chunk))
      const ended = once(child, "close")
      const stop = async (): Promise<unknown> => (child.kill("SIGTERM"), (await ended)[0])
      stops.push(stop)
      const [printed] = await Promise.race([once(child.stdout, "data"), ended.then(() => assert.fail(log))])
      return { printed: String(printed), log: () => log, stop }
    },
  }
}
