/** Runs the command line on Windows Node under Wine, against the simulator. `.ci/full/wine` installs both. */
import assert from "node:assert/strict"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"

const DEADLINE_MS = 180_000
const [node = "", bin = ""] = process.argv.slice(2)
const prefix = process.env["WINEPREFIX"] ?? assert.fail("Run .ci/full/wine.")
const folder = fs.mkdtempSync(join(prefix, "drive_c", "run "))

await using server = await LoopbackServer.start({ auth: {} })
const toServer = ["--base-url", server.url]
let commands = 0

/** Pipes fail under Wine, so the output goes to a file. No proxy or Cursor setting is passed on. */
const start = (...args: Array<string>): { child: ChildProcess; output: Promise<string> } => {
  const path = join(folder, `output-${commands++}`)
  const file = fs.openSync(path, "w")
  const { PATH, HOME, WINEDEBUG, WINEDLLOVERRIDES } = process.env
  const env = { PATH, HOME, WINEDEBUG, WINEDLLOVERRIDES, WINEPREFIX: prefix, LANG: "C.UTF-8" }
  const child = spawn("wine", [node, ...args], {
    cwd: folder,
    env,
    stdio: ["ignore", file, file],
    timeout: DEADLINE_MS,
  })
  fs.closeSync(file)
  const output = once(child, "exit").then(([code]) => {
    const text = fs.readFileSync(path, "utf8")
    assert.ok(code === 0 || child.killed, `${args.join(" ")} exited with ${code}:\n${text}`)
    return text
  })
  return { child, output }
}
const caretwire = (...args: Array<string>): Promise<string> => start(bin, ...args).output
const turn = (prompt: string): Promise<string> => caretwire("run", ...toServer, "--conversation", "trip/Zürich", prompt)
const lastHistory = (): string => JSON.stringify(server.simulator.runs().at(-1)?.history)

const platform = await start("-p", "`${process.platform} ${process.version}`").output
assert.match(platform, /^win32 /)
const user = fs.readdirSync(join(prefix, "drive_c", "users")).find((name) => name !== "Public") ?? ""
const home = join(prefix, "drive_c", "users", user, "AppData", "Roaming", "caretwire")
const stored = (): Array<string> => fs.readdirSync(join(home, "conversations"))

await caretwire("login", "--no-browser", ...toServer)
assert.match(fs.readFileSync(join(home, "login.json"), "utf8"), /accessToken/)
console.log(`Node ${platform.trim()} logged in.`)

await turn("first, to Zürich")
const log = join(home, "conversations", stored().join())
fs.appendFileSync(log, '0123456789abcdef {"at":')
await turn("second")
assert.match(lastHistory(), /first, to Zürich/)
assert.match(await caretwire("conversations", "show", "trip/Zürich"), /first, to Zürich[^]*second/)
console.log("A second process continued a stored conversation, after a torn save.")

server.simulator.add({ steps: [{ type: "text", text: "Wait" }, { type: "stall" }] })
const stalled = start(bin, "run", ...toServer, "--conversation", "trip/Zürich", "never mind")
while (server.simulator.runs().length < 3) await Promise.race([sleep(100), stalled.output.then(assert.fail)])
await assert.rejects(caretwire("conversations", "delete", "trip/Zürich"), /busy/)
stalled.child.kill("SIGKILL")
await stalled.output
await turn(`third ${"x".repeat(20_000)}`)
assert.match(lastHistory(), /second/)
console.log("A lock kept another process out, and was taken over once its holder was killed.")

await caretwire("conversations", "export", "trip/Zürich", "short.json")
const short = fs.readFileSync(join(folder, "short.json"), "utf8")
fs.writeFileSync(join(folder, "long.json"), short.replace("second", "y".repeat(500_000)))
for (const file of ["long.json", "short.json"]) await caretwire("conversations", "import", "--force", file)
assert.ok(fs.statSync(log).size < 100_000 && stored().length === 1, "The log was not compacted.")
console.log("An export was imported, and the log compacted.")

await caretwire("logout", ...toServer)
assert.deepEqual(fs.readdirSync(home), ["conversations", "sessions"])
assert.deepEqual(
  server.simulator.runs().flatMap((run) => run.violations),
  [],
)
console.log("It logged out.")
