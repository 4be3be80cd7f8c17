/** Opens a turn's workspace and MCP servers. Their modules are loaded only if a turn asks for them. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type * as Turn from "@caretwire/agent/Turn"
import type * as Mcp from "@caretwire/tools/Mcp"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as RcRef from "effect/RcRef"
import type * as Scope from "effect/Scope"
import { toSettings } from "./callbacks.ts"
import type { Settings } from "./options.ts"
import { Workspaces } from "./Workspaces.ts"

type Opening<A> = Effect.Effect<A, AgentError, Scope.Scope>

/** Adds to a turn what its settings name. What is opened for one turn alone closes with the scope. */
export class Sources extends Context.Service<Sources, (turn: Turn.Options, own: Settings) => Opening<Turn.Options>>()(
  "caretwire/promise/Sources",
) {}

const openMcp = Effect.fnUntraced(function* (
  { mcp, workspace }: Settings,
  network: Mcp.Options,
): Effect.fn.Return<Mcp.Running | undefined, AgentError, Scope.Scope> {
  if (!mcp) return undefined
  const { find, readConfig, start } = yield* Effect.promise(() => import("@caretwire/tools/Mcp"))
  const workspaceFolder = workspace ? workspace.root : undefined
  if (mcp === true) return yield* start(yield* find(workspaceFolder ?? "."), network)
  return yield* start(typeof mcp === "string" ? yield* readConfig(mcp, { workspaceFolder }) : mcp, network)
})

/** Saved rules are read for each turn, so that one that is no longer trusted stops counting. */
const withRules = Effect.fnUntraced(function* (
  turn: Turn.Options,
  given: Settings["permissions"],
  defaults: Settings,
): Effect.fn.Return<Turn.Options, AgentError> {
  if (!given) return turn
  if (typeof given !== "object")
    return yield* invalidInput('permissions must be an object such as { allow: ["Shell(git)"] }.')
  const { load, make } = yield* Effect.promise(() => import("@caretwire/tools/Permissions"))
  const { saved, ...lists } = given
  const rules = yield* (saved === true ? load : make)({ ...lists, workspace: turn.workspace || undefined })
  const { policy, approve } = toSettings(defaults)
  return { ...turn, policy: rules.policy(turn.policy ?? policy), approve: rules.approve(turn.approve ?? approve) }
})

/** The defaults are opened by the first turn that uses them, and are then shared. A failure is tried again. */
export const layer = (defaults: Settings, network: Mcp.Options): Layer.Layer<Sources, never, Workspaces> =>
  Layer.effect(
    Sources,
    Effect.gen(function* () {
      const { open: openWorkspace } = yield* Workspaces
      const idleTimeToLive = Duration.infinity
      const workspaces = yield* RcRef.make({ acquire: openWorkspace(defaults.workspace), idleTimeToLive })
      const servers = yield* RcRef.make({ acquire: openMcp(defaults, network), idleTimeToLive })
      return Effect.fnUntraced(function* (turn, own) {
        const workspace = yield* own.workspace === undefined ? RcRef.get(workspaces) : openWorkspace(own.workspace)
        const mcp = yield* own.mcp === undefined
          ? RcRef.get(servers)
          : openMcp({ mcp: own.mcp, workspace: own.workspace ?? defaults.workspace }, network)
        const opened = { ...turn, workspace, mcp }
        return yield* withRules(opened, own.permissions ?? defaults.permissions, defaults)
      })
    }),
  )
