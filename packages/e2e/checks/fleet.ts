/**
 * Three processes share 100 conversations and one login in the empty database at CARETWIRE_TEST_DATABASE_URL, while one
 * of them is killed again and again. The simulator accepts each refresh token once.
 */
import { setTimeout as sleep } from "node:timers/promises"
import { parseArgs } from "node:util"
import { ConversationStore } from "caretwire/agent/ConversationStore"
import { TokenStore } from "caretwire/auth/TokenStore"
import * as PostgresStores from "caretwire/postgres/PostgresStores"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"
import * as Effect from "effect/Effect"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Redacted from "effect/Redacted"
import type { Settings } from "./fleetWorker.ts"
import { chance, conclude, Ledger, reply, startWorker, type Worker } from "./killsKit.ts"

const { values } = parseArgs({
  options: { kills: { type: "string", default: "20" }, seed: { type: "string", default: "1" } },
})
const [kills, { seed }] = [Number(values.kills), values]
const CONVERSATIONS = 100
const KILLS_PER_EXPIRY = 4
const WAIT_MS = 60_000
const url = process.env["CARETWIRE_TEST_DATABASE_URL"]
if (!url) throw new Error("Set CARETWIRE_TEST_DATABASE_URL, or run .ci/checks/postgres.")

await using server = await LoopbackServer.start({ replies: [reply(100)], auth: { refreshTokens: ["first"] } })
const runtime = ManagedRuntime.make(PostgresStores.layer({ url }))
const ledger = new Ledger()
const problems: Array<string> = []
const workers: Array<Worker> = []
const seen = { ready: 0, ended: 0, kills: 0, expiries: 0 }

const until = async (what: string, isSo: () => boolean | Promise<boolean>): Promise<void> => {
  for (const deadline = Date.now() + WAIT_MS; !(await isSo()); await sleep(20))
    if (Date.now() > deadline || problems.length > 0) throw new Error(`gave up waiting for ${what}`)
}

const start = (): Worker => {
  const settings: Settings = {
    baseUrl: server.url,
    url,
    name: `${seed}-${workers.length}`,
    conversations: CONVERSATIONS,
  }
  const worker = startWorker("fleetWorker.ts", settings, ([kind, ...words]) => {
    if (kind === "ready") seen.ready++
    else if (kind === "turn") ledger.add(words[0] ?? "", words[1] ?? "")
    else problems.push(`a turn failed: ${words.join(" ")}`)
  })
  void worker.ended.then((ending) => {
    seen.ended++
    if (ending !== 0 && !worker.process.killed) problems.push(`a worker ended with ${ending}`)
  })
  workers.push(worker)
  return worker
}
const allReady = (): Promise<void> => until("the workers to start", () => seen.ready === workers.length)

/** Puts an expired token in the store, lets the new workers go, and waits for the refresh. */
const expire = async (waiting: ReadonlyArray<Worker>): Promise<void> => {
  const login = await runtime.runPromise(TokenStore)
  const expired = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.${++seen.expiries}`
  const accessToken = Redacted.make(expired)
  await runtime.runPromise(
    login.update((stored) =>
      Effect.succeed({ accessToken, refreshToken: stored?.refreshToken ?? Redacted.make("first") }),
    ),
  )
  for (const worker of waiting) worker.process.stdin?.write("go\n")
  await until(
    "the refresh",
    async () => Redacted.value((await runtime.runPromise(login.read))?.accessToken ?? accessToken) !== expired,
  )
}

try {
  // They start together on a database without tables, so they also race to migrate it.
  let [, , victim] = [start(), start(), start()]
  await allReady()
  await expire(workers)
  while (seen.kills < kills) {
    await sleep(200 + 1000 * chance(seed, seen.kills))
    victim.process.kill("SIGKILL")
    victim = start()
    await allReady()
    // No kill falls into a refresh: between the service's answer and its save, the only refresh token is in memory.
    if (++seen.kills % KILLS_PER_EXPIRY === 0) await expire([victim])
    else victim.process.stdin?.write("go\n")
  }
  await until("a finished turn in every conversation", () => ledger.prompts.size === CONVERSATIONS)
  for (const worker of workers) if (!worker.process.killed) worker.process.stdin?.end()
  await until("the workers to stop", () => seen.ended === workers.length)
} catch (error) {
  problems.push(String(error))
  for (const worker of workers) worker.process.kill("SIGKILL")
}

const store = await runtime.runPromise(ConversationStore)
for (const conversation of ledger.prompts.keys()) {
  problems.push(...(await ledger.problems(store, conversation)))
  const lease = Effect.timeout(Effect.scoped(store.lease(conversation, "wait")), "10 seconds")
  if (await runtime.runPromise(Effect.isFailure(lease))) problems.push(`${conversation} cannot be continued`)
}
await runtime.dispose()
const refreshes = server.simulator.exchanges()
if (refreshes !== seen.expiries) problems.push(`${seen.expiries} expired tokens were refreshed ${refreshes} times`)
problems.push(...server.simulator.runs().flatMap((run) => run.violations))
console.log(
  `Seed ${seed}: 3 processes and ${seen.kills} kills; ${seen.expiries} expired tokens and ${refreshes} refreshes.`,
)
console.log(`Checked ${ledger.count} finished turns in ${ledger.prompts.size} conversations.`)
conclude(problems)
