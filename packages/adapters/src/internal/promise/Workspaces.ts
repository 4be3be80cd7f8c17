/** A client's open workspaces. One that a turn names closes with that turn, unless it has had a background command. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type * as Workspace from "@caretwire/agent/Workspace"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { Settings } from "./options.ts"

export class Workspaces extends Context.Service<
  Workspaces,
  {
    /** Equal options give the same workspace while it has background commands. */
    readonly open: (
      options: Settings["workspace"],
    ) => Effect.Effect<Workspace.Service | undefined, AgentError, Scope.Scope>
    readonly commands: Effect.Effect<ReadonlyArray<Workspace.BackgroundCommand>>
    readonly stopCommand: (id: number) => Effect.Effect<void>
  }
>()("caretwire/promise/Workspaces") {}

const commandsOf = ({ background }: Workspace.Service): Effect.Effect<ReadonlyArray<Workspace.BackgroundCommand>> =>
  background?.list ?? Effect.succeed([])

export const layer: Layer.Layer<Workspaces> = Layer.effect(
  Workspaces,
  Effect.gen(function* () {
    const all = new Set<Workspace.Service>()
    const kept = new Map<string, Workspace.Service>()
    const forAll = <A>(use: (workspace: Workspace.Service) => Effect.Effect<A> | undefined): Effect.Effect<Array<A>> =>
      Effect.suspend(() =>
        Effect.all(
          [...all].flatMap((workspace) => use(workspace) ?? []),
          { concurrency: "unbounded" },
        ),
      )
    yield* Effect.addFinalizer(() => forAll(({ close }) => close))

    const open = Effect.fnUntraced(function* (options: Settings["workspace"]) {
      if (!options) return undefined
      if (typeof options.root !== "string")
        return yield* invalidInput('workspace must be an object such as { root: "." }.')
      const sorted = Object.entries(options).sort(([a], [b]) => (a < b ? -1 : 1))
      const key = JSON.stringify([process.cwd(), sorted], (_, value) =>
        typeof value === "bigint" ? `${value}n` : value,
      )
      if (kept.has(key)) return kept.get(key)
      const { make } = yield* Effect.promise(() => import("@caretwire/tools/NodeWorkspace"))
      const workspace = yield* Effect.mapError(make(options), ({ message }) => invalidInput(message))
      all.add(workspace)
      yield* Effect.addFinalizer(
        Effect.fnUntraced(function* () {
          if ((yield* commandsOf(workspace)).length > 0) return void kept.set(key, workspace)
          all.delete(workspace)
          yield* workspace.close ?? Effect.void
        }),
      )
      return workspace
    })
    return {
      open,
      commands: Effect.map(forAll(commandsOf), (lists) => lists.flat()),
      stopCommand: (id) => Effect.asVoid(forAll(({ background }) => background?.stop(id))),
    }
  }),
)
