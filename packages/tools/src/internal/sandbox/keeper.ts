/**
 * The keeper holds the network and process namespaces that a workspace's commands share. It is a shell that reads its
 * script from this process. When the pipe closes, for any reason, it ends the namespaces and all that runs in them.
 */
import { readlinkSync } from "node:fs"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { PlatformError } from "effect/PlatformError"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Queue from "effect/Queue"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { orNothing, sandboxError } from "./host.ts"
import { quoted } from "./reservations.ts"

/** As process 1, it reaps orphans and no command can signal it. Closing the pipe lets this process exit. */
const INIT = "echo ready >&3; exec 3>&-; while sleep 86400 || [ $? -gt 128 ]; do :; done"
const NAMESPACES = "--unshare-user --unshare-pid --unshare-net --unshare-ipc --dev-bind / / --proc /proc"

const scriptOf = (bwrap: string): string => `
${quoted(bwrap)} ${NAMESPACES} --die-with-parent --as-pid-1 --info-fd 4 /bin/sh -c ${quoted(INIT)} 4>&3 </dev/null &
box=$!
exec 3>&- 4>&-
tidy() { :; }
trap '[ -z $box ] || kill -KILL $box; wait; tidy' EXIT
trap exit HUP INT TERM
`

export interface Keeper {
  /** Process 1 of the namespaces, by its number outside them. */
  readonly pid: number
  readonly isAlive: () => boolean
  /** Sets what the keeper runs if this process dies. */
  readonly onDeath: (script: string) => void
  readonly close: Effect.Effect<void>
}

export const startKeeper = Effect.fnUntraced(function* (
  spawner: ChildProcessSpawner["Service"],
  bwrap: string,
): Effect.fn.Return<Keeper, PlatformError> {
  const scope = yield* Scope.make()
  const closeScope = Scope.close(scope, Exit.void)
  const lines = yield* Queue.unbounded<string, Cause.Done>()
  Queue.offerUnsafe(lines, scriptOf(bwrap))
  const command = ChildProcess.make("/bin/sh", [], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    stdin: Stream.encodeText(Stream.fromQueue(lines)),
    stdout: "ignore",
    stderr: "ignore",
    additionalFds: { fd3: { type: "output" } },
  })
  const start = Effect.gen(function* () {
    const handle = yield* Scope.provide(spawner.spawn(command), scope)
    const said = yield* Stream.mkString(Stream.decodeText(handle.getOutputFd(3)))
    const pid = Number(/"child-pid": *(\d+)/.exec(said)?.[1])
    if (!said.includes("ready") || Number.isNaN(pid)) {
      const complaint = yield* spawner.string(
        ChildProcess.make(bwrap, [...NAMESPACES.split(" "), "/bin/sh", "-c", ":"], { env: {} }),
        { includeStderr: true },
      )
      return yield* Effect.fail(sandboxError(new Error(complaint.trim().slice(0, 300) || "it made no namespaces")))
    }
    return { handle, pid, reref: yield* handle.unref }
  })
  const { handle, pid, reref } = yield* Effect.onError(start, () => closeScope)
  // A number can be used again, so the namespace is compared too.
  const namespace = (): string | undefined => orNothing(() => readlinkSync(`/proc/${pid}/ns/mnt`))
  const first = namespace()
  const isAlive = (): boolean => first !== undefined && namespace() === first
  // From the inside out, so that each process is reaped by its parent and none is left to the system.
  const close = Effect.gen(function* () {
    yield* reref
    if (isAlive() && orNothing(() => process.kill(pid, "SIGKILL"))) Queue.offerUnsafe(lines, "wait; box=\n")
    yield* Queue.end(lines)
    yield* handle.exitStatus
  }).pipe(Effect.ignore, Effect.ensuring(closeScope))
  return {
    pid,
    isAlive,
    onDeath: (script) => void Queue.offerUnsafe(lines, `tidy() { :\n${script}\n}\n`),
    close,
  }
})
