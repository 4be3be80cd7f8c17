/** The conversation store: a lease, the rows of `entries.ts`, and a cache of what they add up to. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Entry } from "@caretwire/agent/Conversation"
import type { Lease, Service, Summary } from "@caretwire/agent/ConversationStore"
import { ConversationCache } from "@caretwire/agent/shared/ConversationCache"
import * as StoreKit from "@caretwire/agent/shared/StoreKit"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { backends } from "../shared/Backend.ts"
import type { Database } from "./Database.ts"
import { makeEntries, noRows, type Rows } from "./entries.ts"
import { makeEvents } from "./events.ts"
import { toAgentError } from "./failures.ts"
import type { Held, Leases } from "./Leases.ts"
import { LEASE_PREFIX, makeTurns } from "./turns.ts"

export const makeConversations = (database: Database, leases: Leases, cacheBytes: number | undefined): Service => {
  const { sql, run } = database
  const queue = new StoreKit.LeaseQueue()
  const cache = new ConversationCache<Rows>(cacheBytes)
  const turns = makeTurns(database)
  const entries = makeEntries(database, turns, leases.timeoutMs)
  const events = makeEvents(database)
  backends.set(events, { database, leaseTimeoutMs: leases.timeoutMs })

  const load = (name: string): Effect.Effect<Rows, AgentError> =>
    Effect.suspend(() => entries.load(name, cache.get(name) ?? noRows()))
  const remember = (name: string, rows: Rows): void => cache.set(name, rows.count > 0 ? rows : undefined)

  const hold = (name: string, whenBusy: "wait" | "fail"): Effect.Effect<Held, AgentError, Scope.Scope> =>
    Effect.gen(function* () {
      const take = whenBusy === "wait" ? leases.hold : leases.tryHold
      return (yield* Effect.mapError(take(LEASE_PREFIX + name), toAgentError)) ?? (yield* StoreKit.busy(name))
    })

  const open = Effect.fnUntraced(function* (
    name: string,
    whenBusy: "wait" | "fail",
  ): Effect.fn.Return<Lease, AgentError, Scope.Scope> {
    const held = yield* hold(name, whenBusy)
    let rows = yield* load(name)
    yield* Effect.addFinalizer(() => Effect.sync(() => remember(name, rows)))
    // A rewrite whose answer was lost may have been made, so only another can follow it.
    let mustRewrite = false
    // So may an append. The next replaces its row, but only the same entry replaces its copies of turns.
    let unanswered: Entry | undefined
    const append = Effect.fnUntraced(function* (given: Entry) {
      const { how, entry } = yield* StoreKit.prepareSave(rows.sum, given)
      mustRewrite ||= how !== "append" || (unanswered !== undefined && unanswered !== given)
      unanswered = rows.sum.turnsChangedBy(entry).size > 0 ? given : undefined
      rows = yield* mustRewrite
        ? entries.rewrite(name, held, rows.sum.rewrittenWith(entry))
        : entries.append(name, held, rows, entry)
      ;[mustRewrite, unanswered] = [false, undefined]
    }, Effect.uninterruptible)
    const conversation = yield* StoreKit.takeOver(() => rows.sum, append)
    return { conversation, append, lost: held.lost, isHeld: held.isHeld }
  })

  return {
    lease: (name, whenBusy) => queue.take(name, whenBusy, open(name, whenBusy)),
    read: Effect.fnUntraced(function* (name: string) {
      const rows = yield* Effect.andThen(StoreKit.checkName(name), load(name))
      remember(name, rows)
      if (rows.count === 0) return undefined
      const isAbandoned = StoreKit.hasRunning(rows.sum) && (yield* turns.isAbandoned(name))
      return (isAbandoned ? StoreKit.unheld(rows.sum) : rows.sum).conversation()
    }),
    turn: (name, id) =>
      Effect.flatMap(StoreKit.checkName(name), () => (StoreKit.isName(id) ? turns.find(name, id) : Effect.undefined)),
    unfinished: turns.unfinished,
    events,
    list: Effect.mapError(
      run(sql<Summary>`
        SELECT name, updated_at AS "updatedAt" FROM caretwire_conversations ORDER BY updated_at DESC, name`),
      toAgentError,
    ),
    remove: Effect.fnUntraced(function* (name: string) {
      const held = yield* queue.take(name, "fail", hold(name, "fail"))
      cache.set(name, undefined)
      const removal = sql`
        WITH fence AS (${held.fence()}),
          logs AS (DELETE FROM caretwire_event_logs WHERE conversation = ${name} AND EXISTS (SELECT FROM fence) RETURNING 1),
          gone AS (DELETE FROM caretwire_conversations WHERE name = ${name} AND EXISTS (SELECT FROM fence) RETURNING 1)
        SELECT 1 FROM gone UNION SELECT 1 FROM logs`
      return (yield* Effect.mapError(run(removal), toAgentError)).length > 0
    }, Effect.scoped),
  }
}
