/**
 * Three runners run turns with tools, edits and approvals, while runners are killed, frozen and restarted and the database
 * is restarted. This process is the simulator, and a replica that only starts, reads and decides. Run it through
 * `.ci/with-postgres`.
 */
import { execFile } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { parseArgs, promisify } from "node:util"
import { ConversationStore } from "caretwire/agent/ConversationStore"
import * as NodeAgent from "caretwire/agent/NodeAgent"
import type { Stored } from "caretwire/agent/TurnEvent"
import * as Turns from "caretwire/agent/Turns"
import * as ClusterTurns from "caretwire/cluster/ClusterTurns"
import * as PostgresStores from "caretwire/postgres/PostgresStores"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Stream from "effect/Stream"
import { FILE, follow, type Job, makeJob, patiently, problemsOf, PROMPT, replyTo } from "./clusterJobs.ts"
import type { Settings } from "./clusterRunner.ts"
import { chance, conclude, startWorker, type Worker } from "./killsKit.ts"

const text = (value: string) => ({ type: "string", default: value }) as const
const { values } = parseArgs({ options: { turns: text("500"), faults: text("20"), seed: text("1"), only: text("") } })
const [turns, faults, { seed }] = [Number(values.turns), Number(values.faults), values]
const LEASE_MS = 3000
const WAIT_MS = 90_000
const { CARETWIRE_TEST_DATABASE_URL: url, CARETWIRE_TEST_PG_CTL: pgCtl, CARETWIRE_TEST_PSQL: psql } = process.env
if (!url || !pgCtl || !psql) throw new Error("Run this through .ci/with-postgres.")

const run = promisify(execFile)
const scratch = mkdtempSync(join(tmpdir(), "caretwire-cluster-"))
const [root, effects] = [join(scratch, "workspace"), join(scratch, "effects")]
// Each round has a few turns in the same conversation, so some wait behind others.
const conversations = Math.ceil((turns / faults) * 0.7)
const jobs = Array.from({ length: turns }, (_, number) => makeJob(number, `c${number % conversations}`))
mkdirSync(root)
writeFileSync(effects, "")
for (const { id } of jobs) writeFileSync(join(root, `${id}.txt`), FILE)

await using server = await LoopbackServer.start({ isStrict: true, replies: jobs.map(replyTo) })
const problems: Array<string> = []
const logs: Array<string> = []
const seen = new Map(jobs.map((job): [Job, Array<Stored>] => [job, []]))
const progress = { started: 0, ended: 0 }

const until = async (what: string, isSo: () => boolean | Promise<boolean>): Promise<void> => {
  for (const deadline = Date.now() + WAIT_MS; !(await isSo()); await sleep(20))
    if (Date.now() > deadline || problems.length > 0) throw new Error(`gave up waiting for ${what}`)
}

interface Runner extends Worker {
  readonly state: { isReady: boolean; calls: number; readonly inFlight: Set<string> }
}
const runners = new Set<Runner>()

const startRunner = async (): Promise<void> => {
  const settings: Settings = { baseUrl: server.url, url, leaseMs: LEASE_MS, root, effects }
  const state = { isReady: false, calls: 0, inFlight: new Set<string>() }
  const worker = startWorker("clusterRunner.ts", settings, (words) => {
    const [kind, id = ""] = words
    if (kind === "ready") state.isReady = true
    else if (kind === "call") state.calls++
    else if (kind === "begin") state.inFlight.add(id)
    else if (kind === "end") state.inFlight.delete(id)
    else logs.push(words.join(" "))
  })
  const runner = { ...worker, state }
  runners.add(runner)
  void worker.ended.then((ending) => runners.has(runner) && problems.push(`a runner ended with ${ending}`))
  await until("a runner to start", () => state.isReady)
}

const stopRunner = async (runner: Runner): Promise<void> => {
  runners.delete(runner)
  runner.process.stdin?.end()
  const ending = await Promise.race([runner.ended, sleep(WAIT_MS, "a hang", { ref: false })])
  if (ending !== 0) problems.push(`a runner that was told to stop ended with ${ending}`)
  runner.process.kill("SIGKILL")
}

/** Each is given a runner that has turns in flight. */
const FAULTS: Record<string, (victim: Runner) => Promise<unknown>> = {
  kill: (victim) => {
    runners.delete(victim)
    victim.process.kill("SIGKILL")
    return startRunner()
  },
  freeze: async (victim) => {
    victim.process.kill("SIGSTOP")
    await sleep(LEASE_MS)
    const isTaken = (id: string) => [...runners].some((other) => other !== victim && other.state.inFlight.has(id))
    const hasMoved = (job: Job) => isTaken(job.id) || seen.get(job)?.at(-1)?.event.type === "finish"
    // It wakes while its successor runs the same turn.
    await until("a frozen runner's turns to go on", () =>
      jobs.some((job) => victim.state.inFlight.has(job.id) && hasMoved(job)),
    )
    victim.process.kill("SIGCONT")
  },
  "database restart": () => run(pgCtl, ["restart", "-m", "fast"]),
  restart: (victim) => Promise.all([stopRunner(victim), startRunner()]),
  "database crash": async () => {
    await run(pgCtl, ["stop", "-m", "immediate"])
    await sleep(LEASE_MS * 1.2)
    await run(pgCtl, ["start"])
  },
}
const chosen = Object.entries(FAULTS).filter(([name]) => name.includes(values.only))
const hits = new Map(chosen.map(([name]) => [name, new Set<string>()]))

const stores = PostgresStores.layer({ url, leaseTimeout: LEASE_MS })
const replica = ManagedRuntime.make(
  ClusterTurns.layer({ agents: { reviewer: {} }, runner: false }).pipe(
    Layer.provideMerge(NodeAgent.layer({ baseUrl: server.url, stores, modelCache: false })),
    Layer.provideMerge(Logger.layer([Logger.map(Logger.formatLogFmt, (line) => logs.push(line))])),
  ),
)

const begin = async (job: Job): Promise<void> => {
  const { conversation, id, prompt } = job
  progress.started++
  await replica.runPromise(patiently(Turns.start({ conversation, id, prompt, agent: "reviewer" })))
  replica.runPromise(follow(job, seen.get(job) ?? [])).then(
    () => progress.ended++,
    (error) => problems.push(`${id} could not be followed: ${error}`),
  )
}

const playRound = async (round: number): Promise<void> => {
  const [name, fault] = chosen[round % chosen.length] ?? []
  const batch = jobs.slice(Math.floor((round * turns) / faults), Math.floor(((round + 1) * turns) / faults))
  const early = Math.ceil(batch.length * 0.7)
  const callsBefore = new Map([...runners].map((runner) => [runner, runner.state.calls]))
  const findVictim = () =>
    [...runners].find((runner) => runner.state.calls !== callsBefore.get(runner) && runner.state.inFlight.size > 0)
  const starting = Promise.all(batch.slice(0, early).map(begin))
  await until("a call", () => findVictim() !== undefined)
  // The fault comes before that call's effect or after it.
  await sleep(300 * chance(seed, round) ** 2)
  const victim = findVictim()
  if (victim === undefined) throw new Error(`no turn was left for a ${name}`)
  for (const runner of name?.startsWith("database") ? runners : [victim])
    for (const id of runner.state.inFlight) hits.get(name ?? "")?.add(id)
  // The other turns are started during the fault.
  await Promise.all([fault?.(victim), starting, ...batch.slice(early).map(begin)])
  await until("most turns to end", () => progress.started - progress.ended <= batch.length / 3)
  console.log(`At ${Math.round(process.uptime())} s, after a ${name}: ${progress.ended} turns have ended.`)
}

const judge = Effect.fnUntraced(function* () {
  const lines = readFileSync(effects, "utf8").split("\n")
  const store = yield* ConversationStore
  for (const [job, events] of seen) {
    const { conversation, id } = job
    const countOf = (tool: string): number => lines.filter((line) => line === `${tool} ${id}`).length
    const edit = readFileSync(join(root, `${id}.txt`), "utf8").split("edited").length - 1
    const { messages = [], turns: records } = (yield* store.read(conversation)) ?? {}
    const found = problemsOf(job, {
      seen: events,
      stored: yield* Stream.runCollect(Turns.events({ conversation, id })),
      transcript: messages,
      effects: { work: countOf("work"), edit, publish: countOf("publish") },
    })
    const span = records?.get(id)?.span
    for (const problem of found)
      problems.push(`${id}: ${problem}\n${JSON.stringify({ events, messages: messages.slice(span?.from, span?.to) })}`)
  }
})

/** A turn begins once, and once more after its decision. Any further beginning follows a fault. */
const wasResumed = (job: Job): boolean =>
  (seen.get(job) ?? []).filter(({ event }) => event.type === "started").length > (job.decision === undefined ? 1 : 2)

try {
  // They start together on a database without tables, so they also race to migrate it.
  await Promise.all([startRunner(), startRunner(), startRunner(), replica.runPromise(Effect.void)])
  for (let round = 0; round < faults; round++) await playRound(round)
  await until("every turn to end", () => progress.ended === turns)
  await replica.runPromise(judge())
  const messages = () => run(psql, [url, "-Atc", "SELECT count(*) FROM caretwire_cluster_messages"])
  await until("the cluster's messages to be deleted", async () => (await messages()).stdout.trim() === "0")
  await Promise.all([...runners].map(stopRunner))
} catch (error) {
  const unfinished = [...seen].slice(0, progress.started).filter(([, events]) => events.at(-1)?.event.type !== "finish")
  problems.push(
    String(error),
    ...unfinished.map(([{ id }, events]) => `${id}: ${events.map(({ event }) => event.type)}`),
  )
  console.error(logs.slice(-40).join("\n"))
} finally {
  for (const runner of runners) if (runners.delete(runner)) runner.process.kill("SIGKILL")
  await replica.dispose()
  rmSync(scratch, { recursive: true, force: true })
}

for (const [name, ids] of hits) {
  const resumed = jobs.filter((job) => ids.has(job.id) && wasResumed(job)).length
  console.log(`${name}: ${ids.size} turns in flight, of which ${resumed} were resumed.`)
  // A short outage should cost nothing.
  if ((name === "database restart" ? ids.size : resumed) === 0) problems.push(`no ${name} hit a turn`)
}
for (const secret of [new URL(url).password, PROMPT])
  if (logs.some((line) => line.includes(secret))) problems.push("a log holds the password or a prompt")
const cutOff = [...seen.values()]
  .flat()
  .filter(({ event }) => event.type === "tool-result" && event.outcome === "interrupted")
console.log(`${cutOff.length} calls were cut off.`)
if (cutOff.length === 0) problems.push("no fault hit a running call")
problems.push(...server.simulator.runs().flatMap(({ violations }) => violations))
console.log(`Seed ${seed}: ${progress.ended} of ${turns} turns ended, through ${faults} faults.`)
conclude(problems)
