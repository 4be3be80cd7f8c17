/**
 * What confines a workspace's commands. A workspace uses this machine's, `LocalSandbox`,
 * unless you provide a `Sandbox` of your own, such as a container.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import type { ChildProcessHandle } from "effect/process/ChildProcessSpawner"
import type * as Scope from "effect/Scope"
import type * as Stream from "effect/Stream"

/** Whether commands can be confined. `reason` and `advice` are whole sentences for the user. */
export type Status =
  | { readonly _tag: "Working"; readonly name: string }
  | { readonly _tag: "Unavailable"; readonly reason: string; readonly advice: string }

/** A file or a whole folder that a command can neither read nor change. It must not look deleted. */
export interface Hidden {
  readonly path: string
  readonly isFolder: boolean
  /** Text that is safe to show instead, for programs that fail on a file that they cannot open. */
  readonly standIn?: string | undefined
  /** Whether Git tracks the file. It should then look unchanged, or Git can neither rebase nor commit all changes. */
  readonly isTracked?: boolean | undefined
  /** Git cannot run without this file. A sandbox that cannot show the stand-in must leave it readable. */
  readonly isNeeded?: boolean | undefined
}

/** What one command may touch. All paths are absolute. What is not named here is read only. */
export interface Profile {
  /** The workspace's folder. Commands with the same one share a loopback and can signal each other. */
  readonly folder: string
  /** Folders that can be changed, the workspace's among them. */
  readonly writable: ReadonlyArray<string>
  /** Folders that must stay readable wherever they are, such as a repository under `/tmp`. */
  readonly readable: ReadonlyArray<string>
  /** Read-only paths inside the writable folders. One that does not exist must not be created. */
  readonly protected: ReadonlyArray<string>
  readonly hidden: ReadonlyArray<Hidden>
  /** A private folder for temporary files and caches, the same for each command. It may not exist yet. */
  readonly scratch: string
  readonly network: boolean
}

/** A command line, to be run as `shell -c line`. */
export interface Command {
  readonly shell: string
  readonly line: string
  readonly cwd: string
  /** The whole environment, with the secrets already removed. */
  readonly env: Readonly<Record<string, string | undefined>>
  readonly profile: Profile
  /** Its standard input. Without this it has none. */
  readonly input?: Stream.Stream<Uint8Array> | undefined
}

/** A running command. `kill` ends every process that it started, also after the command itself has exited. */
export interface Process extends Pick<ChildProcessHandle, "stdout" | "stderr" | "exitStatus" | "kill"> {
  /** The number by which a later command can signal it. */
  readonly pid?: number | undefined
  /** Asked once it has exited: whether it left other processes running. */
  readonly hasLeftovers?: (() => boolean) | undefined
  /** Says whether it keeps this process alive. Offer it only if the command ends when this process does. */
  readonly holdProcess?: ((holds: boolean) => void) | undefined
  /** Called when it moves to the background, and before each text that is typed into it. */
  readonly onAction?: (() => void) | undefined
  /** Names a hidden path that it is no longer kept from. A background command is then stopped. */
  readonly uncovered?: (() => string | undefined) | undefined
}

/** What a {@link Sandbox} does. */
export interface Service {
  /** Asked before each command, so work it out once. */
  readonly status: Effect.Effect<Status>
  /** Starts a command. Its processes must end when the scope closes. */
  readonly spawn: (command: Command) => Effect.Effect<Process, PlatformError, Scope.Scope>
}

/**
 * The sandbox as a service. Provide it to `NodeWorkspace.make` or `LocalWorkspace.make` to replace this machine's.
 *
 * ```ts
 * import { NodeWorkspace, Sandbox } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const openIn = (container: Sandbox.Service) =>
 *   Effect.provideService(NodeWorkspace.make({ root: ".", allow: ["shell"] }), Sandbox.Sandbox, container)
 * ```
 */
export class Sandbox extends Context.Service<Sandbox, Service>()("caretwire/tools/Sandbox") {}
