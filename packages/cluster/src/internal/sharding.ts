/** Joins the cluster, as a runner or as a client. Every interval follows from the lease of the stores. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type { Backend } from "@caretwire/postgres/shared/Backend"
import * as NodeClusterSocket from "@effect/platform-node/NodeClusterSocket"
import * as NodeSocketServer from "@effect/platform-node/NodeSocketServer"
import * as RunnerAddress from "effect/cluster/RunnerAddress"
import * as RunnerHealth from "effect/cluster/RunnerHealth"
import * as RunnerServer from "effect/cluster/RunnerServer"
import type { Sharding } from "effect/cluster/Sharding"
import * as ShardingConfig from "effect/cluster/ShardingConfig"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as RpcSerialization from "effect/rpc/RpcSerialization"
import * as RpcServer from "effect/rpc/RpcServer"
import { SocketServer } from "effect/socket/SocketServer"
import type { Address } from "./address.ts"
import { layerStorage } from "./storage.ts"

/** Every process must agree on this, and stored messages name their shard, so it can never change. */
const SHARDS = 64

const layerConfig = (
  { leaseTimeoutMs }: Backend,
  runnerAddress: Option.Option<RunnerAddress.RunnerAddress>,
): Layer.Layer<ShardingConfig.ShardingConfig> => {
  const pollMs = Math.min(1000, leaseTimeoutMs / 5)
  return ShardingConfig.layer({
    runnerAddress,
    shardsPerGroup: SHARDS,
    shardLockExpiration: leaseTimeoutMs,
    // Locks in a table outlast a restart of the database, and belong to one schema.
    shardLockDisableAdvisory: true,
    refreshAssignmentsInterval: pollMs,
    entityMessagePollInterval: pollMs,
    entityMaxIdleTime: leaseTimeoutMs,
    entityTerminationTimeout: leaseTimeoutMs,
  })
}

const layerSockets = Layer.provideMerge(NodeClusterSocket.layerClientProtocol, RpcSerialization.layerSchemaBinary())

export const layerClient = (backend: Backend): Layer.Layer<Sharding, AgentError> =>
  RunnerServer.layerClientOnly.pipe(
    Layer.provide([layerSockets, layerStorage(backend)]),
    Layer.provide(layerConfig(backend, Option.none())),
  )

const listen = ({ listenHost, port }: Address) =>
  Effect.mapError(NodeSocketServer.make({ host: listenHost, port }), ({ reason: { cause } }) =>
    invalidInput(`The runner cannot listen on ${listenHost}, port ${port}: ${String(cause)}`, cause),
  )

export const layerRunner = (backend: Backend, address: Address): Layer.Layer<Sharding, AgentError> =>
  Layer.unwrap(
    Effect.map(listen(address), (server) => {
      const port = "port" in server.address ? server.address.port : address.port
      return RunnerServer.layerWithClients.pipe(
        Layer.provide(RpcServer.layerProtocolSocketServer),
        // Heartbeats in the database say who is alive. A ping could tell sooner, but the turns' leases must expire anyway.
        Layer.provide([
          Layer.succeed(SocketServer, server),
          layerSockets,
          layerStorage(backend),
          RunnerHealth.layerNoop,
        ]),
        Layer.provide(layerConfig(backend, Option.some(RunnerAddress.make(address.host, port)))),
      )
    }),
  )
