/** One runner of the cluster check. It reports the turns that it has in flight, and stops when its input ends. */
import { once } from "node:events"
import { appendFileSync } from "node:fs"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as NodeAgent from "caretwire/agent/NodeAgent"
import * as Policy from "caretwire/agent/Policy"
import type { Tool } from "caretwire/agent/Tool"
import type * as Turns from "caretwire/agent/Turns"
import { Workspace } from "caretwire/agent/Workspace"
import * as ClusterTurns from "caretwire/cluster/ClusterTurns"
import * as PostgresStores from "caretwire/postgres/PostgresStores"
import * as LocalWorkspace from "caretwire/tools/LocalWorkspace"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { report } from "./killsKit.ts"

export interface Settings {
  readonly baseUrl: string
  readonly url: string
  readonly leaseMs: number
  /** The workspace. */
  readonly root: string
  /** The file to which each run of a tool adds a line. */
  readonly effects: string
}

const { baseUrl, url, leaseMs, root, effects }: Settings = JSON.parse(process.env["SETTINGS"] ?? "")

/** Its effect lies in the middle, so that a fault can come before it or after it. */
const tool = (name: string, turn: string): Tool => ({
  name,
  needsApproval: name === "publish",
  run: () =>
    Effect.sync(() => report("call", turn)).pipe(
      Effect.andThen(Effect.sleep(100)),
      Effect.andThen(Effect.sync(() => appendFileSync(effects, `${name} ${turn}\n`))),
      Effect.andThen(Effect.sleep(400)),
      Effect.as(`${name} done`),
    ),
})

const reviewer = Effect.fnUntraced(function* ({ id }: Turns.Handle) {
  yield* Effect.acquireRelease(
    Effect.sync(() => report("begin", id)),
    () => Effect.sync(() => report("end", id)),
  )
  return {
    tools: [tool("work", id), tool("publish", id)],
    workspace: yield* Workspace,
    policy: (call: Policy.Call) => Effect.succeed(call.needsApproval ? Policy.suspend : Policy.allow),
  }
})

const stores = PostgresStores.layer({ url, leaseTimeout: leaseMs })
const layer = ClusterTurns.layer({ agents: { reviewer } }).pipe(
  Layer.provide(NodeAgent.layer({ baseUrl, accessToken: "simulated", stores, modelCache: false })),
  Layer.provide(LocalWorkspace.layer({ root, allow: ["write"], undo: false, send: [] })),
  Layer.provide(NodeServices.layer),
)

const work = Effect.promise(() => {
  report("ready")
  return once(process.stdin.resume(), "end")
})
await Effect.runPromise(Effect.provide(work, layer))
