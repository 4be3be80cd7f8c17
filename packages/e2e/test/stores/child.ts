import { spawn } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"
import { Effect } from "effect"

export const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))

export const start = Effect.fnUntraced(function* (script: string, ...args: Array<string>) {
  const child = spawn(process.execPath, [fixture(script), ...args], { stdio: ["pipe", "pipe", "inherit"], env: {} })
  const ended = once(child, "close").then(([code, signal]) => signal ?? code)
  yield* Effect.addFinalizer(() => Effect.promise(() => (child.kill("SIGKILL"), ended)))
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const next = Effect.promise(() => lines.next().then(({ value }) => value))
  return {
    pid: child.pid,
    next,
    ask: (line: string) => Effect.suspend(() => (child.stdin.write(`${line}\n`), next)),
    kill: (signal: NodeJS.Signals) => Effect.promise(() => (child.kill(signal), ended)),
    ended: Effect.promise(() => ended),
  }
})
