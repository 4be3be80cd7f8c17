/** Runs one command line. When the call ends, for any reason, so do the processes that it started. */
import type { Permission, ShellOutput, ShellRequest, ShellResult, WorkspaceError } from "@caretwire/agent/Workspace"
import type * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import type * as Sandbox from "../../../Sandbox.ts"
import { hintFor } from "../../sandbox/hints.ts"
import type { ProfileSource } from "../../sandbox/profile.ts"
import { commandEnvironment } from "../commands/environment.ts"
import { failure, fromPlatform } from "../errors.ts"
import { Excerpt, joined } from "../commands/Excerpt.ts"
import { type Folder, locateFolder } from "../Folder.ts"
import { plain } from "../commands/plain.ts"
import { KILL_GRACE_MS } from "../commands/processTree.ts"

/** How long to wait for the end of the output. A process that escaped may hold the pipes open for ever. */
const DRAIN_MS = 1_000

export interface Shell {
  readonly program: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly passEnv: ReadonlyArray<string>
  readonly allow: ReadonlyArray<Permission>
  /** For commands that are not confined. */
  readonly spawner: ChildProcessSpawner["Service"]
  readonly sandbox: Sandbox.Service
  readonly profileFor: ProfileSource
}

/** What to add to the spawner for a command that no sandbox will end. `NodeWorkspace` ends its whole tree. */
export const UnconfinedSpawner = Context.Reference<(spawner: Shell["spawner"]) => Shell["spawner"]>(
  "caretwire/tools/UnconfinedSpawner",
  { defaultValue: () => (spawner) => spawner },
)

/** Not the user's login shell, because models write for bash. */
export const defaultShell = ({ fs }: Folder): Effect.Effect<string> =>
  process.platform === "win32"
    ? Effect.succeed("cmd.exe")
    : Effect.match(fs.access("/bin/bash"), { onSuccess: () => "/bin/bash", onFailure: () => "/bin/sh" })

const outputOf = (running: Sandbox.Process): Stream.Stream<ShellOutput> => {
  const piecesOf = (stream: ShellOutput["stream"]): Stream.Stream<ShellOutput> =>
    Stream.mapAccum(
      Stream.decodeText(Stream.ignore(running[stream])),
      () => "",
      (before, piece) => {
        const { text, held } = plain(before + piece)
        return [held, [{ stream, text }]]
      },
    )
  return Stream.merge(piecesOf("stdout"), piecesOf("stderr"))
}

interface Launch {
  readonly spawn: ReturnType<Sandbox.Service["spawn"]>
  /** None for a command that is not confined. */
  readonly profile?: Sandbox.Profile
}

const prepare = Effect.fnUntraced(function* (
  folder: Folder,
  { program, allow, spawner, sandbox, ...shell }: Shell,
  { command: line, granted = [], ...request }: ShellRequest,
): Effect.fn.Return<Launch, WorkspaceError> {
  if (line.trim() === "") return yield* failure("InvalidRequest", "The command is empty.")
  if (line.includes("\0")) return yield* failure("InvalidRequest", "The command contains a NUL character.")
  const { real: cwd } = yield* locateFolder(folder, request.cwd ?? ".")
  const env = commandEnvironment(shell.env, shell.passEnv)
  const may = (permission: Permission): boolean => allow.includes(permission) || granted.includes(permission)
  if (may("unconfined")) {
    const options = { shell: program, cwd, env, stdin: "ignore", forceKillAfter: KILL_GRACE_MS } as const
    return { spawn: spawner.spawn(ChildProcess.make(line, [], options)) }
  }
  const status = yield* sandbox.status
  if (status._tag === "Unavailable")
    return yield* failure(
      "PermissionDenied",
      `There is no sandbox for commands. ${status.reason} ${status.advice} Or give the permission "unconfined", to run them without one.`,
    )
  const profile = yield* shell.profileFor(may("network"))
  return { spawn: sandbox.spawn({ shell: program, line, cwd, env, profile }), profile }
})

export const runCommand = Effect.fnUntraced(function* (
  folder: Folder,
  shell: Shell,
  request: ShellRequest,
  onOutput: (output: ShellOutput) => Effect.Effect<void>,
): Effect.fn.Return<ShellResult, WorkspaceError> {
  const { spawn, profile } = yield* prepare(folder, shell, request)
  const afterMs = Math.min(request.timeoutMs ?? Infinity, folder.limits.commandTime)

  // The excerpt bounds the queue, so a slow listener never holds the command up or costs it its output.
  const excerpt = new Excerpt(folder.limits.outputChars)
  const queue = yield* Queue.unbounded<ShellOutput, Cause.Done>()
  const output: Array<ShellOutput> = []
  const emit = (piece: ShellOutput): Effect.Effect<void> => (output.push(piece), onOutput(piece))
  const deliver = Stream.runForEachArray(Stream.fromQueue(queue), (pieces) =>
    Effect.forEach(joined(pieces), emit, { discard: true }),
  )
  const collect = (piece: ShellOutput): Effect.Effect<unknown> => {
    const start = excerpt.add(piece)
    return start.text === "" ? Effect.void : Queue.offer(queue, start)
  }

  const run = Effect.gen(function* () {
    const began = yield* Clock.currentTimeMillis
    const handle = yield* spawn
    const reading = yield* Effect.forkChild(Stream.runForEach(outputOf(handle), collect))
    const timedOut = Effect.succeed<ShellResult["exit"]>({ _tag: "TimedOut", afterMs })
    const exit = yield* Effect.timeoutOrElse(handle.exitStatus, { duration: afterMs, orElse: () => timedOut })
    const durationMs = (yield* Clock.currentTimeMillis) - began
    // After an ordinary exit too, since what is left in the background keeps the pipes open. With none left, it fails.
    yield* Effect.ignore(handle.kill({ forceKillAfter: KILL_GRACE_MS }))
    yield* Effect.timeoutOrElse(Fiber.join(reading), { duration: DRAIN_MS, orElse: () => Effect.void })
    yield* Fiber.interrupt(reading)
    yield* Queue.offerAll(queue, excerpt.rest())
    yield* Queue.end(queue)
    return { exit, durationMs }
  }).pipe(Effect.scoped)

  const [ending] = yield* Effect.all([Effect.mapError(run, fromPlatform(shell.program)), deliver], { concurrency: 2 })
  const hasFailed = ending.exit._tag !== "Exited" || ending.exit.code !== 0
  const hint = profile && hintFor(profile, request.command, output.map(({ text }) => text).join(""), hasFailed)
  if (hint !== undefined) yield* emit({ stream: "stderr", text: hint })
  return { ...ending, output: joined(output) }
})
