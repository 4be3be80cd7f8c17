/**
 * The background commands of one case. They go through the product's own `LocalWorkspace`, which starts, moves, follows and
 * ends them. Only the machine under it is made up: an empty folder, and processes that run until they are killed.
 */
import type * as Workspace from "@caretwire/agent/Workspace"
import * as LocalWorkspace from "@caretwire/tools/LocalWorkspace"
import { Sandbox } from "@caretwire/tools/Sandbox"
import * as ByteSize from "effect/ByteSize"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import * as Spawner from "effect/process/ChildProcessSpawner"
import * as Sink from "effect/Sink"
import * as Stream from "effect/Stream"
import { FOLDER } from "./notes.ts"
import type { Work } from "./work.ts"
import { tagIn } from "./tags.ts"

/** Longer than any move waits, and short enough for a command that finds no place in the background. */
const COMMAND_MS = 21_000
/** Few enough for a case to reach. */
const BACKGROUND_COMMANDS = 2

const none = Option.none()
const DIRECTORY: FileSystem.File.Info = {
  type: "Directory",
  mode: 0o755,
  size: ByteSize.bytes(0),
  dev: -1n,
  ino: none,
  rdev: none,
  nlink: none,
  uid: none,
  gid: none,
  mtime: none,
  atime: none,
  birthtime: none,
  blksize: none,
  blocks: none,
}

const emptyFolder = (): FileSystem.FileSystem => {
  const nothing = FileSystem.makeNoop({})
  const stat = (path: string) => (FOLDER.startsWith(path) ? Effect.succeed(DIRECTORY) : nothing.stat(path))
  return { ...nothing, realPath: Effect.succeed, stat, lstat: stat }
}

interface Process {
  readonly command: string
  readonly end: Effect.Effect<void>
}

/** The processes that are alive, by pid. `kill PID` ends one, and any other command runs for ever. */
const spawnerOf = (alive: Map<number, Process>): Spawner.ChildProcessSpawner["Service"] => {
  let lastPid = 0
  const start = (command: string): Spawner.ChildProcessHandle => {
    const pid = ++lastPid
    const ended = Deferred.makeUnsafe<Spawner.ExitStatus>()
    const exit = (status: Spawner.ExitStatus): Effect.Effect<void> =>
      Effect.sync(() => void (alive.delete(pid), Deferred.doneUnsafe(ended, Effect.succeed(status))))
    // It takes a moment to end, so whoever does not wait for that leaves it alive.
    const end = Effect.suspend(() =>
      alive.has(pid) ? Effect.delay(exit({ _tag: "Signaled", signal: "SIGTERM" }), 1) : Effect.void,
    )
    alive.set(pid, { command, end })
    const [name, victim] = command.split(" ")
    const kill = Effect.andThen(
      Effect.suspend(() => alive.get(Number(victim))?.end ?? Effect.void),
      exit({ _tag: "Exited", code: Spawner.ExitCode(0) }),
    )
    const exitStatus = Effect.andThen(name === "kill" ? kill : Effect.void, Deferred.await(ended))
    const stdout = Stream.encodeText(Stream.make(`Started ${command}\n`))
    return Spawner.makeHandle({
      pid: Spawner.ProcessId(pid),
      exitStatus,
      exitCode: Effect.as(exitStatus, Spawner.ExitCode(0)),
      isRunning: Effect.sync(() => alive.has(pid)),
      kill: () => end,
      stdin: Sink.drain,
      stdout,
      stderr: Stream.empty,
      all: stdout,
      getInputFd: () => Sink.drain,
      getOutputFd: () => Stream.empty,
      unref: Effect.succeed(Effect.void),
    })
  }
  return Spawner.make((command) =>
    Effect.acquireRelease(
      Effect.sync(() => start("command" in command ? command.command : "")),
      (handle) => Effect.ignore(handle.kill()),
    ),
  )
}

export interface Processes {
  /** Serves a turn's background commands beside its other calls, and writes them down in its ledger. */
  readonly serve: (workspace: Workspace.Service, work: Work) => Workspace.Service
  readonly close: Effect.Effect<void>
  /** The commands that are alive, although the workspace has closed or does not list them. */
  readonly strays: Effect.Effect<Array<string>>
}

export const openProcesses = Effect.fnUntraced(function* (scale: number): Effect.fn.Return<Processes> {
  const alive = new Map<number, Process>()
  const real = yield* LocalWorkspace.make({
    root: FOLDER,
    allow: ["shell", "unconfined"],
    env: {},
    undo: false,
    limits: { commandTime: COMMAND_MS * scale, backgroundCommands: BACKGROUND_COMMANDS },
  }).pipe(
    Effect.provideService(FileSystem.FileSystem, emptyFolder()),
    Effect.provideService(Spawner.ChildProcessSpawner, spawnerOf(alive)),
    Effect.provideService(Sandbox, {
      status: Effect.succeed({ _tag: "Unavailable", reason: "The processes are made up.", advice: "" } as const),
      spawn: () => Effect.die(new Error("No command is confined.")),
    }),
    Effect.provide(Path.layer),
    Effect.orDie,
  )
  const { background, close } = real
  if (background === undefined || close === undefined)
    return yield* Effect.die(new Error("The workspace runs no command in the background."))
  let isClosed = false

  const serve: Processes["serve"] = (workspace, { ledger, pulse }) => {
    const noting = (subject: string): Effect.Effect<void> =>
      Effect.map(pulse.ifAlive(Effect.void), () => {
        const tag = tagIn(subject)
        if (tag !== undefined) ledger.push({ type: "started", tag }, { type: "changed", tag })
      })
    return {
      ...workspace,
      read: (request) => (/\b\d+\.txt$/.test(request.path) ? real : workspace).read(request),
      shell: (request, onOutput) =>
        /^(serve|kill) /.test(request.command)
          ? Effect.andThen(noting(request.command), real.shell(request, onOutput))
          : workspace.shell(request, onOutput),
      background: {
        ...background,
        input: (request) => Effect.andThen(noting(request.text), background.input(request)),
      },
    }
  }
  return {
    serve,
    close: Effect.uninterruptible(Effect.map(close, () => void (isClosed = true))),
    strays: Effect.map(background.list, (listed) =>
      [...alive]
        .filter(([pid]) => isClosed || !listed.some((one) => one.pid === pid && one.status === "running"))
        .map(([, { command }]) => command),
    ),
  }
})
