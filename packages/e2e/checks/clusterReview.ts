/**
 * The review example, changed as docs/cluster.md says, on two replicas. One starts a review and is killed. The other
 * approves the comment and serves the events. Run it through `.ci/with-postgres`.
 */
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { setTimeout as sleep } from "node:timers/promises"

const diff = /```diff\n(.*?)```/s.exec(readFileSync("docs/cluster.md", "utf8"))?.[1]?.split("\n") ?? []
const linesWith = (sign: string) => diff.filter((line) => line.startsWith(sign)).map((line) => line.slice(1))
const [removed = "", ...others] = linesWith("-")
const example = readFileSync("examples/review-service.ts", "utf8")
assert.ok(others.length === 0 && example.includes(`\n${removed}\n`), "The page must change one line of the example.")
const program = example.replace(removed, () => linesWith("+").join("\n"))

let printed = ""

const startReplica = async () => {
  const probe = createServer().listen(0, "127.0.0.1")
  await once(probe, "listening")
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), "close")
  const child = spawn(process.execPath, ["--input-type=module-typescript", "--eval", program], {
    cwd: import.meta.dirname,
    env: { PORT: String(port), DATABASE_URL: process.env["CARETWIRE_TEST_DATABASE_URL"] },
    stdio: ["ignore", "pipe", "inherit"],
  })
  process.on("exit", () => child.kill("SIGKILL"))
  child.stdout.on("data", (data) => (printed += data))
  const ask = async (path: string, init?: RequestInit): Promise<string> => {
    const url = `http://127.0.0.1:${port}/pulls/17/reviews/job-1${path}`
    return (await fetch(url, { ...init, signal: AbortSignal.timeout(60_000) })).text()
  }
  // Until its Layers are built, it refuses the connection or says that it is unavailable.
  while (!(await ask("").catch(() => "")).includes("There is no turn")) {
    assert.equal(child.exitCode, null, printed)
    await sleep(100)
  }
  return { child, ask, closed: once(child, "close") }
}

const put = (body: object): RequestInit => ({ method: "PUT", body: JSON.stringify(body) })

const [one, two] = await Promise.all([startReplica(), startReplica()])
await one.ask("", put({ prompt: "Review this." }))
assert.equal(JSON.parse(await two.ask("")).waiting[0].id, "c1")
one.child.kill("SIGKILL")
for (const _ of [1, 2]) assert.equal(await two.ask("/decision", put({ call: "c1", allow: true })), "")

const events = await two.ask("/events", { headers: { "last-event-id": "3" } })
const numbers = [...events.matchAll(/^id: (\d+)$/gm)].map(([, number]) => Number(number))
assert.deepEqual(
  numbers,
  numbers.map((_, index) => 4 + index),
)
assert.match(events, /"finish".*My comment: Posted\./)
two.child.kill("SIGTERM")
await two.closed
assert.equal(printed.match(/^Posted: /gm)?.length, 1)
console.log("The review service works on a cluster of two, with one line changed.")
