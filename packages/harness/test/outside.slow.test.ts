import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Check, Counterexample, Target } from "../src/index.ts"

const folder = mkdtempSync(join(tmpdir(), "caretwire-glue-"))
afterAll(() => rmSync(folder, { recursive: true }))

const ASK = `import { ask } from "${new URL("../../../examples/plain-client/ask.js", import.meta.url)}"\n`
let serial = 0
const file = (source) => {
  const path = join(folder, `${serial++}.mjs`)
  writeFileSync(path, source)
  return path
}
const program = (source, options) => Target.command([process.execPath, file(source)], options)
const text = { type: "text", size: "short" }
const next = { type: "turn", conversation: "a" }
const refusal = (target) =>
  Effect.map(Effect.flip(Effect.flatMap(target, (made) => Check.run(made, { runs: 40, seed: 1 }))), (e) => e.message)

it.live("stops at a first turn that fails, with the command, its exit code and its last lines", () =>
  Effect.gen(function* () {
    const failing = program(`for (let n = 1; n <= 30; n++) console.error("line", n); process.exitCode = 1`)
    const message = yield* refusal(failing)
    expect(message).toMatch(
      /No Run.*\n.*add --supports text\.\nClient: .*\.mjs\n.*exit code 1\n.*\n {2}line 11\n[^]*line 30$/,
    )

    const [violation] = yield* Check.once(yield* failing, { moves: [text] })
    expect(Counterexample.chart(violation)).not.toMatch(/-- run|<- text/)
    expect(Counterexample.chart(violation)).toContain("no Run reached the service")
  }),
)

it.live.each([
  ["is not there", join(folder, "missing.mjs"), /cannot be loaded: there is no such file\.$/],
  ["exports no function", file("export default 1"), /default export must be a function/],
  ["declares nonsense", file('export const supports = ["mcp"]; export default () => {}'), /\["mcp"\].*tools, thinking/],
  ["only claims success", file("export default () => {}"), /No Run with the prompt.*\n.*return its promise/],
  ["throws", file('export default () => { throw new Error("no key") }'), /Ending: an error[^]*Error: no key/],
  ["reports no text", file(`${ASK}export default (turn) => ask({ ...turn, onText() {} })`), /client reported ""/],
  ["names no real model", file(`${ASK}export default (turn) => ask({ ...turn, model: "x" })`), /simulator objected/],
])("says why it checks nothing of a module that %s", ([, path, why]) =>
  Effect.map(refusal(Target.module(path)), (message) => expect(message).toMatch(why)),
)

it.live("gives a module a loopback URL even while it is imported", () =>
  Effect.map(refusal(Target.module(file("throw new Error(`at ${process.env.CURSOR_BASE_URL}`)"))), (message) =>
    expect(message).toContain("Error: at http://127.0.0.1:"),
  ),
)

it.live("ignores a program's own events and fields, and needs no last line end", () =>
  Effect.gen(function* () {
    const output = '{"type":"log","id":1}\r\n{"type":"finish","text":null}'
    const target = yield* program(`process.stdout.write(${JSON.stringify(output)})`)
    const [{ ending, events }] = (yield* target.play({ moves: [] })).turns
    expect([ending, events]).toEqual(["finish", [{ type: "finish" }]])
  }),
)

it.live("runs a module's turns in one process, with tools and history, and a new process after a crash", () =>
  Effect.gen(function* () {
    const target = yield* Target.module(
      file(`${ASK}export const supports = ["tools"]
        export default async (turn) => {
          turn.onThinking(JSON.stringify([process.pid, turn.history, process.env.HOME]))
          await ask(turn).catch((error) => new Promise(() => setImmediate(() => { throw error })))
        }`),
    )
    const call = { type: "call", id: "safe", ms: 0, fails: false }
    const play = (...moves) => Effect.map(target.play({ moves }), ({ turns }) => turns)
    const turns = [
      ...(yield* play(text, next, call)),
      ...(yield* play({ type: "fault", kind: "quota" })),
      ...(yield* play(text)),
    ]
    const seen = turns.map(({ events }) => JSON.parse(events[0].text))
    expect(turns.map(({ ending }) => ending)).toEqual(["finish", "finish", "crash", "finish"])
    expect(seen.map(([pid]) => pid === seen[0][0])).toEqual([true, true, true, false])
    expect(seen[1][1].map(({ role }) => role)).toEqual(["user", "assistant"])
    expect(seen[0][2]).not.toBe(process.env.HOME)
    expect(turns[1].runs[0].results).toMatchObject([{ text: "Result t1m0x." }])
  }),
)

it.live("stops a client that leaves a request unanswered, and kills what it started", () =>
  Effect.gen(function* () {
    const pidFile = join(folder, "pid")
    const target = yield* Target.module(
      file(`${ASK}import { spawn } from "node:child_process"
        import { writeFileSync } from "node:fs"
        export default (turn) => {
          writeFileSync(${JSON.stringify(pidFile)}, String(spawn("sleep", ["100"]).pid))
          return ask({ ...turn, tools: turn.tools.map((tool) => ({ ...tool, run: () => new Promise(() => {}) })) })
        }`),
      { supports: ["tools"] },
    )
    const violations = yield* Check.once(target, { moves: [{ type: "call", id: "safe", ms: 0, fails: false }] })
    expect(violations.map(({ property }) => property)).toEqual(["answered-once", "unknown-input"])
    const signal = Effect.try(() => process.kill(Number(readFileSync(pidFile, "utf8")), 0))
    yield* Effect.eventually(Effect.delay(Effect.flip(signal), 10))
  }),
)
