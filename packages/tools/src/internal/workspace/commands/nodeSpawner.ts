/** Effect's Node spawner ends a command's process group. This adds what a model's commands need beyond that. */
import { ChildProcess } from "node:child_process"
import { subscribe, unsubscribe } from "node:diagnostics_channel"
import { Socket } from "node:net"
import * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import * as Predicate from "effect/Predicate"
import * as Command from "effect/process/ChildProcess"
import type * as ChildProcessSpawner from "effect/process/ChildProcessSpawner"
import type * as Scope from "effect/Scope"
import type { Process } from "../../../Sandbox.ts"
import { orNothing } from "../../sandbox/host.ts"
import { endTree, KILL_GRACE_MS, treeFrom } from "./processTree.ts"

type Spawner = ChildProcessSpawner.ChildProcessSpawner["Service"]
type Handle = ChildProcessSpawner.ChildProcessHandle

/** A handle, and a way to say whether the child and its pipes keep this process alive. */
interface Child {
  readonly handle: Handle
  readonly holdProcess: (holds: boolean) => void
}

/**
 * A child's pipes keep this process alive, also when a daemon has inherited them, so they must be let go of and closed. A
 * handle does not offer them, but Node announces each child on this channel.
 */
export const spawnChild = (
  spawner: Spawner,
  command: Command.Command,
): Effect.Effect<Child, PlatformError, Scope.Scope> =>
  Effect.gen(function* () {
    const children: Array<ChildProcess> = []
    const note = (message: unknown): void => {
      if (Predicate.hasProperty(message, "process") && message.process instanceof ChildProcess)
        children.push(message.process)
    }
    subscribe("child_process", note)
    const handle = yield* Effect.ensuring(
      spawner.spawn(command),
      Effect.sync(() => unsubscribe("child_process", note)),
    )
    const child = children.find(({ pid }) => pid === handle.pid)
    yield* Effect.addFinalizer(() => Effect.sync(() => child?.stdio.forEach((pipe) => pipe?.destroy())))
    const holdProcess = (holds: boolean): void => {
      const pipes = child?.stdio.filter((pipe) => pipe instanceof Socket) ?? []
      for (const part of [child, ...pipes]) part?.[holds ? "ref" : "unref"]()
    }
    return { handle, holdProcess }
  }).pipe(Effect.uninterruptible)

/** The tree is read before anything is ended, because a process whose parent is gone can no longer be traced. */
const endCommand = Effect.fnUntraced(function* (handle: Handle) {
  const tree = treeFrom(({ session }) => session === handle.pid)
  const endGroup = Effect.ignore(handle.kill({ forceKillAfter: KILL_GRACE_MS }))
  yield* Effect.all([endGroup, Effect.promise(() => endTree(handle.pid, tree, KILL_GRACE_MS))], { concurrency: 2 })
}, Effect.uninterruptible)

/** Waits for its input to end, which happens when this process dies. Then it ends the group, and on Linux the session. */
const WATCHDOG = `read -r _; leader=$1; kill -KILL -$leader
for stat in /proc/[0-9]*/stat; do
  read -r line <"$stat" && set -- \${line##*) } && [ "$4" = "$leader" ] && kill -KILL "\${line%% *}"
done`

/** The watchdog is ended with the scope. Without `sh` there is none, and the command still runs. */
const watch = (spawner: Spawner, { pid }: Handle): Effect.Effect<Child | undefined, never, Scope.Scope> => {
  const options = { env: {}, cwd: "/", stdin: "pipe", stdout: "ignore", stderr: "ignore" } as const
  const watchdog = Command.make("/bin/sh", ["-c", WATCHDOG, "sh", String(pid)], options)
  return Effect.orElseSucceed(
    Effect.tap(spawnChild(spawner, watchdog), ({ handle }) =>
      Effect.addFinalizer(() => Effect.ignore(handle.kill({ killSignal: "SIGKILL" }))),
    ),
    () => undefined,
  )
}

/** Where there is no `/proc`, only the command's group can be asked about. */
const hasLeftovers = ({ pid }: Handle): boolean =>
  process.platform === "linux"
    ? treeFrom(({ session }) => session === pid).length > 0
    : process.platform !== "win32" && orNothing(() => process.kill(-pid, 0)) === true

export const spawnWholeTree = Effect.fnUntraced(function* (
  spawner: Spawner,
  command: Command.Command,
): Effect.fn.Return<Process, PlatformError, Scope.Scope> {
  const child = yield* spawnChild(spawner, command)
  const { handle } = child
  const watchdog = process.platform === "win32" ? undefined : yield* watch(spawner, handle)
  const end = yield* Effect.cached(endCommand(handle))
  yield* Effect.addFinalizer(() => end)
  const { pid, stdout, stderr, exitStatus } = handle
  return {
    pid,
    stdout,
    stderr,
    exitStatus,
    kill: () => end,
    hasLeftovers: () => hasLeftovers(handle),
    // With no watchdog, nothing would end the command after this process.
    holdProcess: watchdog && ((holds) => (child.holdProcess(holds), watchdog.holdProcess(holds))),
  }
}, Effect.uninterruptible)
