/** Many turns at once through one client and its file store, on shared connections, with seeded faults and cancellations. */
import { createHook } from "node:async_hooks"
import { fork } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { parseArgs } from "node:util"
import { Agent, ConversationStore, FileConversationStore, Message, NodeAgent } from "caretwire/agent"
import { TokenStore } from "caretwire/auth"
import type { Reply, Step } from "caretwire/simulator/Scenario"
import { Effect, Fiber, Layer, ManagedRuntime, Option, Stream } from "effect"
import { chance, conclude } from "./killsKit.ts"

const { seed } = parseArgs({ options: { seed: { type: "string", default: "1" } } }).values
const LANES = 200
const [ROUNDS, TURNS_PER_LANE] = process.env["FULL"] ? [10, 5] : [5, 2]
const HANG = "2 minutes"
/** From its lowest point after the warm-up to the end. */
const MAX_HEAP_GROWTH = 2 * 2 ** 20

const FAULTS: ReadonlyArray<Step> = [
  { type: "error", code: "unavailable" },
  { type: "error", code: "resource_exhausted", kind: "PRO_USER_USAGE_LIMIT" },
  { type: "reset" },
  { type: "truncate" },
  { type: "close" },
  { type: "stall" },
  { type: "frame", base64: "Cn8B" },
]
/** These hit every turn on the connection, so they are rare. */
const SHARED_FAULTS: ReadonlyArray<Step> = [{ type: "drop" }, { type: "goaway" }, { type: "goaway", code: 2 }]

const pick = <A>(items: ReadonlyArray<A>, ...keys: Array<string>): A =>
  items[Math.floor(chance(seed, ...keys) * items.length)]

const repliesFor = (turn: string): Array<Reply> => {
  const call = (id: string): Step => ({ type: "call", id: `${turn}${id}`, name: "work" })
  const steps: Array<Step> = [call("a"), call("b"), { type: "blob", bytes: 200 }, { type: "await" }, call("c")]
  steps.push({ type: "text", text: `Answer ${turn}: {{${turn}a}}, ` }, { type: "text", text: `{{${turn}c}}.` })
  const good: Reply = { when: turn, steps, times: "always", repeatsCalls: chance(seed, turn, "repeats") < 0.5 }
  const luck = chance(seed, turn, "luck")
  if (luck > 0.3) return [good]
  const fault = pick(luck < 0.002 ? SHARED_FAULTS : FAULTS, turn, "fault")
  return [{ when: turn, steps: steps.toSpliced(pick([...steps.keys()], turn, "place"), 0, fault) }, good]
}

const server = fork(new URL("soakServer.ts", import.meta.url))
const [{ url }] = await once(server, "message")
const ask = async (replies: ReadonlyArray<Reply> = []) => (server.send(replies), (await once(server, "message"))[0])

/** Unlike Node's own list of active resources, this sees those that do not keep the process alive. */
const resources = new Map<number, string>()
createHook({
  init: (id, type) => void (["Timeout", "TCPWRAP", "HTTP2STREAM"].includes(type) && resources.set(id, type)),
  destroy: (id) => void resources.delete(id),
}).enable()

const totals = { finished: 0, failed: 0, cancelled: 0, retries: 0, "tool runs": 0 }
const faults = { hangs: 0, "repeated tools": 0, "wrong answers": 0, "lost finished turns": 0, "running tools": 0 }

const runTurn = Effect.fnUntraced(function* (conversation: string, turn: string) {
  const started = new Set<string>()
  const run = (_: unknown, { id }: { id: string }) => {
    faults["repeated tools"] += Number(started.has(id))
    started.add(id)
    totals["tool runs"]++
    faults["running tools"]++
    const result = Effect.delay(Effect.succeed(`did ${id}`), chance(seed, id) * 50)
    return Effect.ensuring(
      result,
      Effect.sync(() => faults["running tools"]--),
    )
  }
  const options = { conversation, prompt: turn, tools: [{ name: "work", run }], deadlines: { idle: 3000 } }
  const patience = chance(seed, turn, "cancel") < 0.1 ? 1 + Math.floor(chance(seed, turn, "after") * 6) : Infinity
  const events = Stream.take((yield* Agent.Agent).stream(options), patience).pipe(
    Stream.tap(({ type }) => Effect.sync(() => (totals.retries += Number(type === "retry")))),
  )
  const fiber = yield* Effect.forkDetach(Effect.option(Stream.runLast(events)))
  const outcome = yield* Effect.timeoutOption(Fiber.join(fiber), HANG)
  if (Option.isNone(outcome)) return void faults.hangs++
  if (Option.isNone(outcome.value)) return void totals.failed++
  const last = Option.getOrThrow(outcome.value.value)
  if (last.type !== "finish") return void totals.cancelled++
  totals.finished++
  faults["wrong answers"] += Number(last.text !== `Answer ${turn}: did ${turn}a, did ${turn}c.`)
  return last.text
})

const runLane = Effect.fnUntraced(function* (turns: ReadonlyArray<string>) {
  const [conversation] = turns
  const answers = yield* Effect.forEach(turns, (turn) => runTurn(conversation, turn))
  const stored = yield* ConversationStore.ConversationStore.use((store) => store.read(conversation))
  const text = stored?.messages.map(Message.textOf).join("") ?? ""
  faults["lost finished turns"] += answers.filter((answer) => answer && text.split(answer).length !== 2).length
})

/** What `count` still finds once both sides have had time to close what they are closing. */
const settled = async (count: () => Promise<number> | number): Promise<number> => {
  for (let waited = 0; waited < 5000 && (await count()) > 0; waited += 50) await sleep(50)
  return count()
}
const held = async (type: string): Promise<number> => {
  gc()
  await new Promise(setImmediate)
  return [...resources.values()].filter((kind) => kind === type).length
}

const directory = mkdtempSync(join(tmpdir(), "caretwire-soak-"))
process.on("exit", () => rmSync(directory, { recursive: true, force: true }))
// The first round fills a cache of this size, so that any later growth is a leak.
const stores = Layer.merge(FileConversationStore.layer({ directory, cacheBytes: 128 * 1024 }), TokenStore.layerMemory())
const client = ManagedRuntime.make(
  NodeAgent.layer({ baseUrl: url, accessToken: "soak", proxy: false, modelCache: false, stores }),
)

const heaps: Array<number> = []
const problems: Array<string> = []
const leaks = { streams: 0, timers: 0, sockets: 0 }
for (let round = 0; round < ROUNDS; round++) {
  const lanes = Array.from({ length: LANES }, (_, lane) =>
    Array.from({ length: TURNS_PER_LANE }, (_, turn) => `r${round}l${lane}t${turn}x`),
  )
  await ask(lanes.flat().flatMap(repliesFor))
  await client.runPromise(Effect.forEach(lanes, runLane, { concurrency: LANES }))
  leaks.streams += await settled(async () => (await ask()).streams + (await held("HTTP2STREAM")))
  problems.push(...(await ask()).violations)
  heaps.push(process.memoryUsage().heapUsed)
}
await client.dispose()
leaks.timers = await settled(() => held("Timeout"))
leaks.sockets = await settled(async () => (await ask()).connections + (await held("TCPWRAP")))
server.disconnect()

const list = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ")
console.log(`Seed ${seed}: ${ROUNDS * LANES * TURNS_PER_LANE} turns, ${LANES} at a time: ${list(totals)}.`)
console.log(`${list(faults)}. Leaked: ${list(leaks)}.`)
console.log(`Heap after each round, in MiB: ${heaps.map((bytes) => (bytes / 2 ** 20).toFixed(1)).join(", ")}.`)
for (const [name, count] of Object.entries({ ...faults, ...leaks })) if (count !== 0) problems.push(`${count} ${name}`)
for (const [name, count] of Object.entries(totals)) if (count === 0) problems.push(`nothing was counted as ${name}`)
if (heaps[ROUNDS - 1] - Math.min(...heaps.slice(2)) > MAX_HEAP_GROWTH) problems.push("the heap grew")
conclude(problems)
