/** The pool and the lease behind a store, so that the cluster is sure to use the same. */
import type { Service } from "@caretwire/agent/ConversationStore"
import type * as TurnEventStore from "@caretwire/agent/TurnEventStore"
import type { Database } from "../internal/Database.ts"

export { toAgentError } from "../internal/failures.ts"

export interface Backend {
  readonly database: Database
  readonly leaseTimeoutMs: number
}

/** By a store's `events`, which a wrapper of the store passes on. */
export const backends = new WeakMap<TurnEventStore.Service, Backend>()

/** Undefined for a store that is not on PostgreSQL. */
export const backendOf = ({ events }: Service): Backend | undefined => events && backends.get(events)
