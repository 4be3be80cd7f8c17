/** Runs one command line. When the call ends, for any reason, so do the processes that it started. */
import type { ShellOutput, ShellRequest, ShellResult, WorkspaceError } from "@caretwire/agent/Workspace"
import type * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessHandle, ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import { withoutSecrets } from "./environment.ts"
import { failure, fromPlatform } from "./errors.ts"
import { Excerpt, joined } from "./Excerpt.ts"
import { type Folder, locateFolder } from "./Folder.ts"
import { KILL_GRACE_MS } from "./processTree.ts"

/** How long to wait for the end of the output. A process that escaped may hold the pipes open for ever. */
const DRAIN_MS = 1_000

export interface Shell {
  readonly program: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly spawner: ChildProcessSpawner["Service"]
}

/** Not the user's login shell, because models write for bash. */
export const defaultShell = ({ fs }: Folder): Effect.Effect<string> =>
  process.platform === "win32"
    ? Effect.succeed("cmd.exe")
    : Effect.match(fs.access("/bin/bash"), { onSuccess: () => "/bin/bash", onFailure: () => "/bin/sh" })

const outputOf = (handle: ChildProcessHandle): Stream.Stream<ShellOutput> => {
  const piecesOf = (stream: ShellOutput["stream"]): Stream.Stream<ShellOutput> =>
    Stream.map(Stream.decodeText(Stream.ignore(handle[stream])), (text) => ({ stream, text }))
  return Stream.merge(piecesOf("stdout"), piecesOf("stderr"))
}

export const runCommand = Effect.fnUntraced(function* (
  folder: Folder,
  { program, env, spawner }: Shell,
  request: ShellRequest,
  onOutput: (output: ShellOutput) => Effect.Effect<void>,
): Effect.fn.Return<ShellResult, WorkspaceError> {
  if (request.command.trim() === "") return yield* failure("InvalidRequest", "The command is empty.")
  const { real: cwd } = yield* locateFolder(folder, request.cwd ?? ".")
  const afterMs = Math.min(request.timeoutMs ?? Infinity, folder.limits.commandTime)
  const command = ChildProcess.make(request.command, [], {
    shell: program,
    cwd,
    env: withoutSecrets(env),
    stdin: "ignore",
    forceKillAfter: KILL_GRACE_MS,
  })

  // The excerpt bounds the queue, so a slow listener never holds the command up or costs it its output.
  const excerpt = new Excerpt(folder.limits.outputChars)
  const queue = yield* Queue.unbounded<ShellOutput, Cause.Done>()
  const output: Array<ShellOutput> = []
  const deliver = Stream.runForEachArray(Stream.fromQueue(queue), (pieces) =>
    Effect.forEach(joined(pieces), (piece) => (output.push(piece), onOutput(piece)), { discard: true }),
  )
  const collect = (piece: ShellOutput): Effect.Effect<unknown> => {
    const start = excerpt.add(piece)
    return start.text === "" ? Effect.void : Queue.offer(queue, start)
  }

  const run = Effect.gen(function* () {
    const began = yield* Clock.currentTimeMillis
    const handle = yield* spawner.spawn(command)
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

  const [ending] = yield* Effect.all([Effect.mapError(run, fromPlatform(program)), deliver], { concurrency: 2 })
  return { ...ending, output: joined(output) }
})
