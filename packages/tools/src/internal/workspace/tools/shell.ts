/** Runs one command line. Unless it moves to the background, the processes that it started end with the call. */
import {
  Caller,
  type Permission,
  type ShellOutput,
  type ShellRequest,
  type ShellResult,
  type WorkspaceError,
} from "@caretwire/agent/Workspace"
import type * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exits from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { PlatformError } from "effect/PlatformError"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Queue from "effect/Queue"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type * as Sandbox from "../../../Sandbox.ts"
import { hintFor } from "../../sandbox/hints.ts"
import type { ProfileSource } from "../../sandbox/profile.ts"
import { quoted } from "../../sandbox/reservations.ts"
import { commandEnvironment } from "../commands/environment.ts"
import { failure, fromPlatform } from "../errors.ts"
import { joined } from "../commands/Excerpt.ts"
import { type Folder, locateFolder } from "../Folder.ts"
import { Output } from "../commands/Output.ts"
import type { Exit, Running, Terminals } from "../commands/Terminals.ts"
import { KILL_GRACE_MS } from "../commands/processTree.ts"

/** How long to wait for the end of the output. A process that escaped may hold the pipes open for ever. */
export const DRAIN_MS = 1_000
const CHECK_COVERS_MS = 250
const MAX_TIMER_MS = 2 ** 31 - 1

export interface Shell {
  readonly program: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly passEnv: ReadonlyArray<string>
  readonly allow: ReadonlyArray<Permission>
  /** For commands that are not confined. */
  readonly spawner: ChildProcessSpawner["Service"]
  readonly unconfined: (
    spawner: Shell["spawner"],
    command: ChildProcess.Command,
  ) => ReturnType<Sandbox.Service["spawn"]>
  readonly terminals: Terminals
  readonly sandbox: Sandbox.Service
  readonly profileFor: ProfileSource
}

/** How to start a command that no sandbox will end. `NodeWorkspace` ends its whole tree. */
export const UnconfinedSpawner = Context.Reference<Shell["unconfined"]>("caretwire/tools/UnconfinedSpawner", {
  defaultValue: () => (spawner, command) => spawner.spawn(command),
})

/** Not the user's login shell, because models write for bash. */
export const defaultShell = ({ fs }: Folder): Effect.Effect<string> =>
  process.platform === "win32"
    ? Effect.succeed("cmd.exe")
    : Effect.match(fs.access("/bin/bash"), { onSuccess: () => "/bin/bash", onFailure: () => "/bin/sh" })

const outputOf = (running: Sandbox.Process): Stream.Stream<ShellOutput> => {
  const piecesOf = (stream: ShellOutput["stream"]): Stream.Stream<ShellOutput> =>
    Stream.map(Stream.decodeText(Stream.ignore(running[stream])), (text) => ({ stream, text }))
  return Stream.merge(piecesOf("stdout"), piecesOf("stderr"))
}

/** Linux takes 128 KiB in one argument, and `cmd.exe` 8,191 characters. */
const MAX_LINE_BYTES = process.platform === "win32" ? 8_000 : 100_000

/** A line that is too long for an argument goes in a private file, which lasts as long as the command. */
const shortened = Effect.fnUntraced(function* ({ fs, path }: Folder, line: string) {
  if (Buffer.byteLength(line) <= MAX_LINE_BYTES) return { line, readable: [] }
  const folder = yield* fs.realPath(yield* fs.makeTempDirectoryScoped({ prefix: "caretwire-command-" }))
  const file = path.join(folder, process.platform === "win32" ? "command.cmd" : "command")
  yield* fs.writeFileString(file, line, { mode: 0o600 })
  return { line: process.platform === "win32" ? `"${file}"` : `. ${quoted(file)}`, readable: [folder] }
})

interface Launch extends Pick<Running, "cwd" | "powers"> {
  readonly spawn: (input: Sandbox.Command["input"]) => ReturnType<Sandbox.Service["spawn"]>
  /** None for a command that is not confined. */
  readonly profile?: Sandbox.Profile
}

/** `place` replaces the request's folder, and may lie outside the workspace. */
export const prepare = Effect.fnUntraced(function* (
  folder: Folder,
  { program, allow, spawner, sandbox, ...shell }: Shell,
  { command, granted = [], ...request }: ShellRequest,
  place?: string,
): Effect.fn.Return<Launch, WorkspaceError> {
  if (command.trim() === "") return yield* failure("InvalidRequest", "The command is empty.")
  if (command.includes("\0")) return yield* failure("InvalidRequest", "The command contains a NUL character.")
  const cwd = place ?? (yield* locateFolder(folder, request.cwd ?? ".")).real
  const env = commandEnvironment(shell.env, shell.passEnv)
  const terminals = shell.terminals.onDisk(yield* Caller)
  const may = (permission: Permission): boolean => allow.includes(permission) || granted.includes(permission)
  if (may("unconfined")) {
    const options = { shell: program, cwd, env, forceKillAfter: KILL_GRACE_MS }
    const spawn: Launch["spawn"] = (stdin) =>
      Effect.flatMap(shortened(folder, command), ({ line }) =>
        shell.unconfined(spawner, ChildProcess.make(line, [], { ...options, stdin: stdin ?? "ignore" })),
      )
    return { spawn, cwd, powers: ["unconfined"] }
  }
  const status = yield* sandbox.status
  if (status._tag === "Unavailable")
    return yield* failure(
      "PermissionDenied",
      `There is no sandbox for commands. ${status.reason} ${status.advice} Or give the permission "unconfined", to run them without one.`,
    )
  const profile = yield* shell.profileFor(may("network"))
  const spawn: Launch["spawn"] = (input) =>
    Effect.flatMap(shortened(folder, command), ({ line, readable }) => {
      const withFiles = { ...profile, readable: [...profile.readable, ...terminals, ...readable] }
      return sandbox.spawn({ shell: program, line, cwd, env, profile: withFiles, ...(input && { input }) })
    })
  return { spawn, cwd, profile, powers: profile.network ? ["network"] : [] }
})

const LEFT_RUNNING =
  "\n[The command left processes running, and they were ended with it. To keep a server, start it as a background command, without & or nohup.]\n"

/** A command's processes, while they are there. */
interface Started {
  readonly running: Running
  readonly ended: Effect.Effect<Exit, PlatformError>
  /** From now on it does not keep this process alive, and is stopped after so many milliseconds. */
  readonly detach: (leftMs: number) => void
}

/** Starts a command in a fiber of its own, which may outlive the call. Run it uninterruptibly. */
const start = Effect.fnUntraced(function* (
  { spawn, profile, cwd, powers }: Launch,
  request: ShellRequest,
  output: Output,
  onStart: (piece: ShellOutput) => void,
): Effect.fn.Return<Started, PlatformError> {
  const caller = yield* Caller
  const input = request.acceptsInput ? yield* Queue.unbounded<string>() : undefined
  const scope = yield* Scope.make()
  const close = Scope.close(scope, Exits.void)
  const spawning = Scope.provide(spawn(input && Stream.encodeText(Stream.fromQueue(input))), scope)
  const handle = yield* Effect.onError(Effect.interruptible(spawning), () => close)
  const stopped = yield* Deferred.make<string>()
  let timer: NodeJS.Timeout | undefined
  let checks: NodeJS.Timeout | undefined
  let bare: string | undefined
  /** Stops a background command that could read a hidden file. Nothing that it prints from then on is kept. */
  const isExposed = (): boolean => {
    bare ??= checks && handle.uncovered?.()
    if (bare === undefined) return false
    const why = `The command was stopped, because the user has replaced the hidden file ${bare}. Start it again.`
    Deferred.doneUnsafe(stopped, Effect.succeed(why))
    return true
  }
  const running: Running = {
    request,
    caller,
    cwd,
    powers,
    output,
    pid: handle.pid,
    startedAt: Date.now(),
    type: input && ((text) => (handle.onAction?.(), void Queue.offerUnsafe(input, text))),
    stop: (why) => Effect.andThen(Deferred.succeed(stopped, why), () => Effect.asVoid(Fiber.await(life))),
  }
  const collect = (piece: ShellOutput): Effect.Effect<void> =>
    Effect.sync(() => void (isExposed() || (onStart(output.add(piece)), running.onChange?.())))

  let exit: Exit = { _tag: "Stopped" }
  const life: Fiber.Fiber<Exit, PlatformError> = yield* Effect.gen(function* () {
    const reading = yield* Effect.forkChild(Stream.runForEach(outputOf(handle), collect))
    const first = yield* Effect.raceFirst(handle.exitStatus, Deferred.await(stopped))
    handle.holdProcess?.(true)
    if (typeof first !== "string") exit = first
    const hasLeftovers = typeof first !== "string" && handle.hasLeftovers?.()
    // After an ordinary exit too, since what is left in the background keeps the pipes open. With none left, it fails.
    yield* Effect.ignore(handle.kill({ forceKillAfter: KILL_GRACE_MS }))
    yield* Effect.timeoutOrElse(Fiber.join(reading), { duration: DRAIN_MS, orElse: () => Effect.void })
    yield* Fiber.interrupt(reading)
    const hint = profile && hintFor(profile, request.command, output.text, exit._tag !== "Exited" || exit.code !== 0)
    if (hint !== undefined) output.note(hint)
    if (hasLeftovers) output.note(LEFT_RUNNING)
    if (typeof first === "string" && first !== "") output.note(`\n[${first}]\n`)
    return exit
  }).pipe(
    Effect.interruptible,
    Effect.ensuring(
      Effect.map(close, () => {
        clearTimeout(timer)
        clearInterval(checks)
        running.ending = { exit, at: Date.now() }
        running.onChange?.()
      }),
    ),
    Effect.forkDetach,
  )
  const detach = (leftMs: number): void => {
    if (running.ending !== undefined) return
    handle.holdProcess?.(false)
    handle.onAction?.()
    if (handle.uncovered !== undefined) checks = setInterval(isExposed, CHECK_COVERS_MS).unref()
    const why = "The command was stopped, because it reached its time limit."
    // Effect's timers would keep this process alive.
    if (leftMs <= MAX_TIMER_MS)
      timer = setTimeout(() => Deferred.doneUnsafe(stopped, Effect.succeed(why)), leftMs).unref()
  }
  return { running, ended: Fiber.join(life), detach }
})

/** Waits until the command has ended, has moved to the background, or has run out of time. */
const attend = Effect.fnUntraced(function* (
  { limits }: Folder,
  terminals: Terminals,
  { running, ended, detach }: Started,
): Effect.fn.Return<ShellResult["exit"], PlatformError> {
  const { timeoutMs = Infinity, backgroundAfterMs = Infinity } = running.request
  const afterMs = Math.min(timeoutMs, limits.commandTime)
  const waitMs = Math.min(backgroundAfterMs, afterMs)
  const within = (ms: number): Effect.Effect<Exit | undefined, PlatformError> =>
    ms > 0 ? Effect.timeoutOrElse(ended, { duration: ms, orElse: () => Effect.undefined }) : Effect.undefined

  let exit = yield* within(waitMs)
  if (exit === undefined && backgroundAfterMs < timeoutMs && terminals.obstacle === undefined) {
    const { id, file } = terminals.adopt(running)
    detach(Math.min(timeoutMs - waitMs, limits.backgroundTime))
    return { _tag: "Backgrounded", id, pid: running.pid, file }
  }
  // Commands that start together may all have found the last place free.
  if (waitMs > 0) exit ??= yield* within(afterMs - waitMs)
  if (exit !== undefined && exit._tag !== "Stopped") return exit
  yield* running.stop((backgroundAfterMs < timeoutMs && terminals.obstacle) || "")
  return { _tag: "TimedOut", afterMs: waitMs > 0 ? afterMs : 0 }
})

export const runCommand = Effect.fnUntraced(function* (
  folder: Folder,
  shell: Shell,
  request: ShellRequest,
  onOutput: (output: ShellOutput) => Effect.Effect<void>,
): Effect.fn.Return<ShellResult, WorkspaceError> {
  const { terminals } = shell
  const launch = yield* prepare(folder, shell, request)
  const obstacle = request.backgroundAfterMs === 0 ? terminals.obstacle : undefined
  if (obstacle !== undefined) return yield* failure("InvalidRequest", obstacle)

  // The output bounds the queue, so a slow listener never holds the command up or costs it its output.
  const output = new Output(folder.limits.outputChars)
  const queue = yield* Queue.unbounded<ShellOutput, Cause.Done>()
  const delivered: Array<ShellOutput> = []
  const deliver = Stream.runForEachArray(Stream.fromQueue(queue), (pieces) =>
    Effect.forEach(joined(pieces), (piece) => (delivered.push(piece), onOutput(piece)), { discard: true }),
  )
  const run = Effect.fnUntraced(function* (started: Started, began: number) {
    const exit = yield* attend(folder, terminals, started)
    Queue.offerAllUnsafe(queue, output.rest())
    Queue.endUnsafe(queue)
    return { exit, durationMs: (yield* Clock.currentTimeMillis) - began }
  })
  const began = yield* Clock.currentTimeMillis
  const [ending] = yield* Effect.acquireUseRelease(
    start(launch, request, output, (piece) => piece.text === "" || Queue.offerUnsafe(queue, piece)),
    (started) => Effect.all([run(started, began), deliver], { concurrency: 2 }),
    // Nobody would know of a command whose call gave no result.
    ({ running }, exit) => (Exits.isSuccess(exit) ? Effect.void : running.stop("The call was interrupted.")),
  ).pipe(Effect.mapError(fromPlatform(shell.program)))
  return { ...ending, output: joined(delivered) }
})
