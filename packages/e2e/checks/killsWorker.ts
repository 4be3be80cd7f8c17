/** Runs turns and refreshes the login on the file stores, until it sends itself SIGKILL in the middle of a save. */
import { readdirSync } from "node:fs"
import type { AgentError } from "caretwire/agent/AgentError"
import { ConversationStore, type Lease } from "caretwire/agent/ConversationStore"
import * as FileConversationStore from "caretwire/agent/FileConversationStore"
import * as NodeAgent from "caretwire/agent/NodeAgent"
import { Credentials } from "caretwire/auth/Credentials"
import * as FileTokenStore from "caretwire/auth/FileTokenStore"
import { TokenStore } from "caretwire/auth/TokenStore"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import { report, runTurn } from "./killsKit.ts"

export interface Settings {
  readonly baseUrl: string
  readonly directory: string
  readonly conversation: string
  readonly name: string
  readonly target: "turn" | "login" | "compaction"
  /** How many saves of that kind go by first. */
  readonly skip: number
  /** How far into the save, as a share of the time that the one before took. */
  readonly share: number
  /** Whether the kill must also come while the new file of a compaction has yet to be renamed. */
  readonly isBeforeRename: boolean
}

const settings: Settings = JSON.parse(process.env["SETTINGS"] ?? "")
const { baseUrl, directory, conversation, name, target } = settings
let { skip, share } = settings
let startedAt: number | undefined
let lastMs = 5

const isNewLog = (file: string): boolean => file.startsWith(`${conversation}-`) && file.endsWith(".tmp")

const watch = (): void => {
  if (startedAt === undefined) return
  const isDue = performance.now() - startedAt >= share * lastMs
  if (isDue && (!settings.isBeforeRename || readdirSync(directory).some(isNewLog))) process.kill(process.pid, "SIGKILL")
  setImmediate(watch)
}

const begin = (kind: Settings["target"]): Effect.Effect<void> =>
  Effect.sync(() => {
    if (kind !== target) return
    startedAt = performance.now()
    if (skip-- <= 0) setImmediate(watch)
  })

/** A save that ends before its kill passes it on to the next, a little earlier. */
const end = Effect.sync(() => {
  if (startedAt === undefined) return
  lastMs = performance.now() - startedAt
  startedAt = undefined
  if (skip < 0) share *= 0.7
})

const PADDING = "00"

/** Stores a blob that outweighs the conversation, then empties it, so that the store compacts the log. */
const compact = (lease: Lease): Effect.Effect<void, AgentError> => {
  const pad = (bytes: number): Effect.Effect<void, AgentError> =>
    lease.append({ at: Date.now(), messages: [], blobs: [[PADDING, new Uint8Array(bytes)]] })
  const live = [...lease.conversation.blobs].reduce((sum, [id, data]) => sum + (id === PADDING ? 0 : data.length), 0)
  return pad(live + 200_000).pipe(Effect.andThen(begin("compaction")), Effect.andThen(pad(0)), Effect.ensuring(end))
}

const conversations = Layer.effect(
  ConversationStore,
  ConversationStore.useSync((store) => ({
    ...store,
    lease: (...args) =>
      Effect.map(
        Effect.tap(store.lease(...args), (lease) => (target === "compaction" ? compact(lease) : Effect.void)),
        (lease) => ({
          ...lease,
          append: (entry) => Effect.ensuring(Effect.andThen(begin("turn"), lease.append(entry)), end),
        }),
      ),
  })),
).pipe(Layer.provide(FileConversationStore.layer({ directory })))

const login = Layer.effect(
  TokenStore,
  TokenStore.useSync((store) => ({
    ...store,
    update: (change) =>
      Effect.ensuring(
        store.update((stored) => Effect.tap(change(stored), begin("login"))),
        end,
      ),
  })),
).pipe(Layer.provide(FileTokenStore.layer({ directory })))

const refresh = Credentials.use((credentials) =>
  Effect.map(Effect.flatMap(credentials.token, credentials.renew), ({ value }) =>
    report("login", Redacted.value(value)),
  ),
)

const work = Effect.gen(function* () {
  for (let round = 0; round < 50; round++) {
    yield* runTurn(conversation, `${name}.${round}`)
    yield* Effect.replicateEffect(refresh, 3)
  }
})
const stores = Layer.merge(conversations, login)
await Effect.runPromise(Effect.provide(work, NodeAgent.layer({ baseUrl, stores, modelCache: false })))
