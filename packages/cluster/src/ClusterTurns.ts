/**
 * `Turns` on several machines, by Effect Cluster and PostgreSQL. Each conversation runs on one runner, and moves to another
 * when that stops, dies or freezes. Any process can start, read, decide, steer and cancel any turn.
 */
import type { Agent } from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { unknownOption } from "@caretwire/agent/shared/Nearest"
import * as TurnsCore from "@caretwire/agent/shared/TurnsCore"
import * as Turns from "@caretwire/agent/Turns"
import { backendOf } from "@caretwire/postgres/shared/Backend"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { addressOf } from "./internal/address.ts"
import { makeWake, serve, sweep } from "./internal/entity.ts"
import { layerClient, layerRunner } from "./internal/sharding.ts"

/** Where a runner listens for the other processes. The port has no authentication, so keep it on a private network. */
export interface Runner {
  /** The name or address at which the others reach this runner. Default: `"127.0.0.1"`. */
  readonly host?: string | undefined
  /** Default: any free port. */
  readonly port?: number | undefined
  /** The address to bind, if it is not `host`. */
  readonly listenHost?: string | undefined
}

/** Settings of {@link layer}: those of `Turns`, and this one. */
export interface Options<R = never> extends Turns.Options<R> {
  /** With `false`, this process runs no turns and opens no port. It can still do all that `Turns` offers. */
  readonly runner?: Runner | false | undefined
}

const LEASES_PER_SWEEP = 3

const make = Effect.fnUntraced(function* <R>(given: Options<R>) {
  const problem = unknownOption(given, { ...TurnsCore.OPTIONS, runner: true })
  if (problem !== undefined) return yield* invalidInput(problem)
  const { runner = {}, ...options } = given
  const backend = backendOf(yield* ConversationStore)
  if (backend === undefined)
    return yield* invalidInput(
      "A cluster needs its conversations in PostgreSQL. Give NodeAgent.layer the option stores: PostgresStores.layer({ url }).",
    )
  const address = runner === false ? undefined : yield* addressOf(runner)
  const core = yield* TurnsCore.make(options)
  const cluster = yield* Layer.build(address === undefined ? layerClient(backend) : layerRunner(backend, address))
  return yield* Effect.gen(function* () {
    const wake = yield* makeWake
    if (address !== undefined) {
      yield* serve(core.drain, backend.leaseTimeoutMs)
      yield* sweep(core.events.conversations, wake, LEASES_PER_SWEEP * backend.leaseTimeoutMs)
    }
    return core.service({ wake })
  }).pipe(Effect.provideContext(cluster))
})

/**
 * Joins the cluster of all processes whose `PostgresStores` use the same schema. The database and the lease are those of
 * the stores. Building the Layer migrates the cluster's tables, and a runner then takes its share of the conversations.
 *
 * ```ts
 * import { NodeAgent } from "caretwire"
 * import { ClusterTurns } from "caretwire/cluster"
 * import { PostgresStores } from "caretwire/postgres"
 * import { Layer } from "effect"
 *
 * const stores = PostgresStores.layer({ url: "postgres://app@db.example.com/app?sslmode=verify-full" })
 * const turns = ClusterTurns.layer({ agents: { reviewer: { system: "Review the change." } }, runner: { host: "10.0.0.7" } })
 * export const layer = Layer.provide(turns, NodeAgent.layer({ stores }))
 * ```
 */
export const layer = <R = never>(
  options: Options<R> = {},
): Layer.Layer<Turns.Turns, AgentError, Agent | ConversationStore | R> => Layer.effect(Turns.Turns, make(options))
