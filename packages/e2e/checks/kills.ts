/**
 * Kills processes in the middle of saving a turn, compacting a log or saving a login, and looks after each kill for what
 * they had reported as done. Several folders take their kills side by side.
 */
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { ConversationStore, type Service } from "caretwire/agent/ConversationStore"
import * as FileConversationStore from "caretwire/agent/FileConversationStore"
import * as FileTokenStore from "caretwire/auth/FileTokenStore"
import { TokenStore } from "caretwire/auth/TokenStore"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { chance, conclude, Ledger, reply, startWorker } from "./killsKit.ts"
import type { Settings } from "./killsWorker.ts"

const { values } = parseArgs({
  options: { kills: { type: "string", default: "200" }, seed: { type: "string", default: "1" } },
})
const [kills, { seed }] = [Number(values.kills), values]
const LANES = 2
const TARGETS = ["turn", "compaction", "login", "turn", "compaction"] as const
const KILLS_PER_CONVERSATION = 3
/** Node writes 512 KiB at a time, so a kill can tear an entry with this blob. */
const BLOB_BYTES = 500_000
const WORKER_DEADLINE_MS = 90_000

const root = mkdtempSync(join(tmpdir(), "caretwire-kills-"))
process.env["NODE_COMPILE_CACHE"] = join(root, "compiled")
await using server = await LoopbackServer.start({ replies: [reply(BLOB_BYTES)] })
const ledger = new Ledger()
const problems: Array<string> = []
const seen = { turn: 0, compaction: 0, login: 0, refreshes: 0, tornTails: 0, halfCompacted: 0, temporaryFiles: 0 }

/** The simulator ends both tokens of a pair in the same, growing number. */
const serialOf = (token: string): number => Number(/\d+$/.exec(token)?.[0])

const runLane = async (lane: number): Promise<void> => {
  const directory = join(root, `lane-${lane}`)
  const openStore = (): Service =>
    Effect.runSync(Effect.provide(ConversationStore, FileConversationStore.layer({ directory })))
  const store = openStore()
  const leftovers = new Set<string>()
  const conversations = new Set<string>()
  const login = Effect.runSync(Effect.provide(TokenStore, FileTokenStore.layer({ directory })))
  const first = Redacted.make("token-0")
  await Effect.runPromise(login.update(() => Effect.succeed({ accessToken: first, refreshToken: first })))
  let serial = 0
  const hear = ([kind, word = "", prompt = ""]: Array<string>): void => {
    if (kind === "turn") return ledger.add(word, prompt)
    serial = serialOf(word)
    seen.refreshes++
  }

  for (let kill = lane; kill < kills && problems.length === 0; kill += LANES) {
    const conversation = `c${lane}x${Math.floor(kill / LANES / KILLS_PER_CONVERSATION)}`
    conversations.add(conversation)
    const target = TARGETS[kill % TARGETS.length] ?? "turn"
    const [skip, share] = [
      Math.floor(chance(seed, kill, "skip") * (target === "compaction" ? 3 : 6)),
      chance(seed, kill, "share"),
    ]
    const settings: Settings = {
      baseUrl: server.url,
      directory,
      conversation,
      name: `kill-${kill}`,
      target,
      skip,
      share,
      isBeforeRename: target === "compaction" && kill % 2 === 1,
    }
    const worker = startWorker("killsWorker.ts", settings, hear)
    const deadline = setTimeout(() => worker.process.kill("SIGABRT"), WORKER_DEADLINE_MS)
    const ending = await worker.ended.finally(() => clearTimeout(deadline))
    if (ending === "SIGKILL") seen[target]++
    else problems.push(`worker ${kill} ended with ${ending} instead of its kill`)

    const files = readdirSync(directory)
    const log = files.find((file) => file.startsWith(`${conversation}-`) && file.endsWith(".log"))
    if (log !== undefined && readFileSync(join(directory, log)).at(-1) !== 0x0a) seen.tornTails++
    const temporary = files.filter((file) => file.endsWith(".tmp") && !leftovers.has(file))
    for (const file of temporary) leftovers.add(file)
    seen.temporaryFiles += temporary.length
    if (target === "compaction" && temporary.length > 0) seen.halfCompacted++
    // This store has a cache that the workers have outdated, and the new one has none.
    for (const reader of [store, openStore()]) problems.push(...(await ledger.problems(reader, conversation)))
    const stored = await Effect.runPromise(Effect.orElseSucceed(login.read, () => undefined))
    const [access = NaN, refresh] = (stored ? [stored.accessToken, stored.refreshToken] : []).map((token) =>
      serialOf(Redacted.value(token)),
    )
    if (!(access >= serial && access === refresh)) problems.push(`kill ${kill} lost the login ${serial}`)
  }

  for (const conversation of conversations) await Effect.runPromise(Effect.scoped(store.lease(conversation, "wait")))
  await Effect.runPromise(login.remove)
  for (const file of readdirSync(directory)) if (leftovers.has(file)) problems.push(`${file} was never cleared away`)
}

try {
  await Promise.all(Array.from({ length: LANES }, (_, lane) => runLane(lane)))
} finally {
  rmSync(root, { recursive: true, force: true })
}
problems.push(...server.simulator.runs().flatMap((run) => run.violations))
if (ledger.count === 0 || seen.refreshes === 0) problems.push("nothing finished, so nothing was checked")
if (seen.halfCompacted === 0) problems.push("no kill came in the middle of a compaction")
console.log(
  `Seed ${seed}: ${seen.turn} kills in a turn's save, ${seen.compaction} in a compaction, ${seen.login} in a login's.`,
)
console.log(
  `${seen.tornTails} left a torn entry and ${seen.temporaryFiles} a temporary file, ${seen.halfCompacted} of them of a compaction.`,
)
console.log(`Checked ${ledger.count} finished turns and ${seen.refreshes} refreshes.`)
conclude(problems)
