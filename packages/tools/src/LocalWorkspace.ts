/**
 * A workspace in one folder, on Effect's `FileSystem`, `Path` and `ChildProcessSpawner`. Provide your own to serve
 * files from memory. `NodeWorkspace` is the same with Node's already provided.
 *
 * The file tools never leave the folder. Commands run in the `Sandbox` that you provide, or else in this machine's.
 */
import { release } from "node:os"
import { type Names, unknownOption } from "@caretwire/agent/shared/Nearest"
import {
  Caller,
  type Change,
  Permission,
  type Service,
  Workspace,
  type WorkspaceError,
} from "@caretwire/agent/Workspace"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Path from "effect/Path"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Schema from "effect/Schema"
import { openHooks } from "./internal/hooks/open.ts"
import { assess, check } from "./internal/permissions/assess.ts"
import { openDenials } from "./internal/permissions/denials.ts"
import { PARTS, readContext } from "./internal/project/context.ts"
import { following } from "./internal/undo/follow.ts"
import { sandboxFor } from "./internal/sandbox/machine.ts"
import { profileSource } from "./internal/sandbox/profile.ts"
import { apply, preview } from "./internal/workspace/tools/change.ts"
import { type Editor, withBuffers } from "./internal/workspace/buffers.ts"
import { Terminals } from "./internal/workspace/commands/Terminals.ts"
import { typeInto } from "./internal/workspace/tools/input.ts"
import { failure } from "./internal/workspace/errors.ts"
import { type Folder, openFolder } from "./internal/workspace/Folder.ts"
import { resolveLimits } from "./internal/workspace/limits.ts"
import { list } from "./internal/workspace/tools/list.ts"
import { read } from "./internal/workspace/tools/read.ts"
import { clearUpKilledWrites } from "./internal/workspace/PendingWrite.ts"
import { glob, grep } from "./internal/workspace/tools/search.ts"
import { defaultShell, runCommand, UnconfinedSpawner } from "./internal/workspace/tools/shell.ts"

/** Bounds on time and memory. */
export interface Limits {
  /** The most that one read returns, and so the largest file that can be edited. Default: 4 MiB. */
  readonly readBytes?: number | undefined
  /** The most files, matching lines or folder entries in one result. Default: 1,000. */
  readonly results?: number | undefined
  /** The most characters of a command's output, a search's lines or a diff. Default: 100,000. */
  readonly outputChars?: number | undefined
  /** After this time a search gives what it has found. Default: 30 seconds. */
  readonly searchTime?: Duration.Input | undefined
  /** The longest that a command may run in the foreground, whatever the model asks for. Default: 10 minutes. */
  readonly commandTime?: Duration.Input | undefined
  /** The most commands that run in the background at once. Default: 8. */
  readonly backgroundCommands?: number | undefined
  /** The longest that a command may run in the background. Default: 2 hours. */
  readonly backgroundTime?: Duration.Input | undefined
}

export type { Editor }

/** Settings of a workspace. */
export interface Options {
  /** The folder. It must exist. */
  readonly root: string
  /** What a turn may do without asking. Default: nothing but reading. */
  readonly allow?: ReadonlyArray<Permission> | undefined
  /** Rules such as `Read(*.sql)` or `Shell(git push)`. They add to the denials of the project's and the user's files. */
  readonly deny?: ReadonlyArray<string> | undefined
  /** The program that runs commands. Default: `/bin/bash`, or else `/bin/sh`, and on Windows `cmd.exe`. */
  readonly shell?: string | undefined
  /** The environment of commands. Default: this process's. Either way, what looks like a secret is removed. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
  /** The names of variables that commands get although they look like secrets, such as `NPM_TOKEN`. */
  readonly passEnv?: ReadonlyArray<string> | undefined
  /**
   * Hidden paths that the model may see, such as `.env.test`. Each is a path or a glob, relative to the folder, absolute
   * or starting with `~/`. A folder is revealed with all that is in it.
   */
  readonly reveal?: ReadonlyArray<string> | undefined
  /** More folders that commands may change. The file tools stay in `root`. */
  readonly folders?: ReadonlyArray<string> | undefined

  /** What the model is told of the project. Default: all four parts. */
  readonly send?: ReadonlyArray<"rules" | "skills" | "git" | "layout"> | undefined
  /** If false, a turn keeps no state for `Undo`, and reports no `changedFiles`. Default: true. */
  readonly undo?: boolean | undefined
  /** If true, turns run the hooks of your `~/.cursor/hooks.json`, and those of the project's once it is trusted. */
  readonly hooks?: boolean | undefined
  /** Reads then give unsaved text, and a change saves that text first. Searches and commands see only the disk. */
  readonly editor?: Editor | undefined
  readonly limits?: Limits | undefined
}

const OPTIONS: Names<Options> = {
  root: true,
  allow: true,
  deny: true,
  shell: true,
  env: true,
  passEnv: true,
  reveal: true,
  folders: true,
  send: true,
  undo: true,
  hooks: true,
  editor: true,
  limits: true,
}

/** The services that a workspace runs on. */
export type Platform = FileSystem.FileSystem | Path.Path | ChildProcessSpawner

/**
 * Opens the folder. It fails if there is none at `root`.
 *
 * ```ts
 * import * as NodeServices from "@effect/platform-node/NodeServices"
 * import { LocalWorkspace } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * export const todos = LocalWorkspace.make({ root: "." }).pipe(
 *   Effect.flatMap((workspace) => workspace.grep({ pattern: "TODO" })),
 *   Effect.provide(NodeServices.layer),
 * )
 * ```
 */
export const make = (options: Options): Effect.Effect<Service, WorkspaceError, Platform> =>
  Effect.gen(function* () {
    const problem = unknownOption(options, OPTIONS, "workspace.")
    if (problem !== undefined) return yield* failure("InvalidRequest", problem)
    const allow = options.allow ?? []
    if (!Array.isArray(allow) || !allow.every(Schema.is(Permission)))
      return yield* failure(
        "InvalidRequest",
        `The workspace's allow must be an array, of ${Permission.literals.join(", ")} only.`,
      )
    const send = options.send ?? PARTS
    if (!Array.isArray(send) || !send.every((part) => PARTS.includes(part)))
      return yield* failure("InvalidRequest", `The workspace's send must be an array, of ${PARTS.join(", ")} only.`)
    if (typeof (options.hooks ?? false) !== "boolean")
      return yield* failure("InvalidRequest", "The workspace's hooks must be true or false.")
    let readable: ReadonlyArray<string> = []
    const extra = Effect.suspend(() => Effect.map(denials, (found) => ({ ...found.extra, readable })))
    const folder: Folder = yield* openFolder(options.root, yield* resolveLimits(options.limits ?? {}), {
      ...options,
      extra,
    })
    const denials = yield* openDenials(folder, folder.root, options.deny ?? [])
    yield* clearUpKilledWrites(folder)
    const program = options.shell ?? (yield* defaultShell(folder))
    const passEnv = options.passEnv ?? []
    if (!Array.isArray(passEnv) || !passEnv.every((name) => typeof name === "string" && /^[^\s=*,]+$/.test(name)))
      return yield* failure("InvalidRequest", "A variable is passed by its name alone, such as NPM_TOKEN.")
    const sandbox = yield* sandboxFor(folder.root)
    const terminals = new Terminals(folder)
    const shell = {
      terminals,
      program,
      env: options.env ?? process.env,
      passEnv,
      allow,
      spawner: yield* ChildProcessSpawner,
      unconfined: yield* UnconfinedSpawner,
      sandbox,
      profileFor: yield* profileSource(folder),
    }
    const whyUnconfined = Effect.map(sandbox.status, (status) =>
      status._tag === "Working" ? undefined : `${status.reason} ${status.advice}`,
    )
    const guard = { folder, allow, denials, whyUnconfined, terminals }
    const change = (request: Change) => Effect.andThen(check(guard, request), apply(folder, request))
    const service: Service = {
      environment: {
        folder: folder.root,
        os: `${process.platform} ${release()}`,
        shell: program,
        timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      },
      allow,
      rules: readContext(folder, send, (places) => void (readable = places)),
      read: (request) => Caller.use((caller) => terminals.read(request, caller) ?? read(folder, request)),
      list: (request) => list(folder, request),
      glob: (request) => glob(folder, request),
      grep: (request) => grep(folder, request),
      write: (request) => change({ ...request, _tag: "Write" }),
      edit: (request) => change({ ...request, _tag: "Edit" }),
      delete: (request) => change({ ...request, _tag: "Delete" }),
      shell: (request, onOutput = () => Effect.void) =>
        Effect.andThen(check(guard, { ...request, _tag: "Shell" }), runCommand(folder, shell, request, onOutput)),
      background: {
        list: terminals.list,
        stop: terminals.stop,
        folderOf: terminals.folderOf,
        input: (request) => Effect.andThen(check(guard, { ...request, _tag: "Input" }), typeInto(terminals, request)),
      },
      close: Effect.andThen(terminals.close, sandbox.close),
      hooks: options.hooks ? (turn) => openHooks(folder, shell, turn) : undefined,
      assess: (action) => assess(guard, action),
      preview: (request) => preview(folder, request),
      openTurn: options.undo === false ? undefined : yield* following(folder),
    }
    return options.editor ? withBuffers(service, guard, options.editor) : service
  })

/** {@link make} as the `Workspace` service. It is closed with the Layer. */
export const layer = (options: Options): Layer.Layer<Workspace, WorkspaceError, Platform> =>
  Layer.effect(
    Workspace,
    Effect.acquireRelease(make(options), ({ close }) => close ?? Effect.void),
  )
