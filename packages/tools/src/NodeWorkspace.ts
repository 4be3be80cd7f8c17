/**
 * A workspace in a folder on this machine, ready to use. It is `LocalWorkspace` on Node's files and processes.
 *
 * Commands run in the `Sandbox` that you provide, or else in this machine's.
 */
import { type Service, Workspace, type WorkspaceError } from "@caretwire/agent/Workspace"
import * as NodeChildProcessSpawner from "@effect/platform-node/NodeChildProcessSpawner"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { BulkReader } from "./internal/workspace/search/BulkReader.ts"
import { nodeReader } from "./internal/workspace/search/nodeReader.ts"
import { spawnWholeTree } from "./internal/workspace/commands/nodeSpawner.ts"
import { UnconfinedSpawner } from "./internal/workspace/tools/shell.ts"
import * as LocalWorkspace from "./LocalWorkspace.ts"

const platform = Layer.provideMerge(NodeChildProcessSpawner.layer, Layer.merge(NodeFileSystem.layer, NodePath.layer))

/**
 * Opens the folder. It fails if there is none at `root`.
 *
 * ```ts
 * import { Agent, NodeWorkspace } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const mend = Effect.gen(function* () {
 *   const workspace = yield* NodeWorkspace.make({ root: ".", allow: ["write", "shell"] })
 *   return yield* Agent.run({ prompt: "Make the tests pass.", workspace })
 * })
 * ```
 */
export const make = (options: LocalWorkspace.Options): Effect.Effect<Service, WorkspaceError> =>
  LocalWorkspace.make(options).pipe(
    Effect.provideService(UnconfinedSpawner, spawnWholeTree),
    Effect.provideService(BulkReader, nodeReader),
    Effect.provide(platform, { local: true }),
  )

/** {@link make} as the `Workspace` service. It is closed with the Layer. */
export const layer = (options: LocalWorkspace.Options): Layer.Layer<Workspace, WorkspaceError> =>
  Layer.effect(
    Workspace,
    Effect.acquireRelease(make(options), ({ close }) => close ?? Effect.void),
  )
