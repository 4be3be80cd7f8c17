import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { LoopbackServer } from "@caretwire/simulator"
import { expect, onTestFinished, vi } from "vitest"

export const BIN = fileURLToPath(new URL("../../../dist/cli/src/bin.js", import.meta.url))
export const TOKEN = "secret-token-0123456789abcdef"
/** The summary of a run that did nothing else. */
export const ONLY_TOKENS = expect.stringMatching(/^\d+ tokens.*\n$/)
export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))

export const say = (text) => ({ type: "text", text })
export const call = (id, name, args = {}) => ({ type: "call", id, name, args })
export const lines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))
export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 })

/** A user with an empty home folder, whose every command goes to a simulator. */
export const user = async (scenario) => {
  const home = mkdtempSync(join(tmpdir(), "caretwire-cli-"))
  const service = await LoopbackServer.start(scenario)
  onTestFinished(async () => {
    await service.close()
    rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  })
  const start = (args, { env, isTerminal, stdout = "pipe", keepsInput } = {}) => {
    const child = spawn(
      process.execPath,
      [...(isTerminal ? ["--import", fixture("terminal.mjs")] : []), BIN, ...args],
      {
        cwd: home,
        stdio: ["pipe", stdout, "pipe"],
        env: { PATH: process.env.PATH, HOME: home, CURSOR_BASE_URL: service.url, CURSOR_ACCESS_TOKEN: TOKEN, ...env },
      },
    )
    // `run` would wait a while for a pipe that is left open.
    if (args[0] === "run" && !keepsInput) child.stdin.end()
    onTestFinished(() => void child.kill("SIGKILL"))
    const output = { stdout: "", stderr: "" }
    for (const name of ["stdout", "stderr"])
      child[name]?.setEncoding("utf8").on("data", (text) => (output[name] += text))
    return { child, output, ended: once(child, "close").then(([code]) => ({ ...output, code })) }
  }
  const run = (args, options) => {
    const { child, ended } = start(args, { ...options, keepsInput: true })
    child.stdin.end(options?.input)
    return ended
  }
  const write = (name, content) => (writeFileSync(join(home, name), content), name)
  return { home, stopService: service.close, runs: service.simulator.runs, start, run, write }
}
