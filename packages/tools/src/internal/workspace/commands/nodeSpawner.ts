/** Effect's Node spawner ends a command's process group. This adds what a model's commands need beyond that. */
import { ChildProcess } from "node:child_process"
import { subscribe, unsubscribe } from "node:diagnostics_channel"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Command from "effect/process/ChildProcess"
import * as ChildProcessSpawner from "effect/process/ChildProcessSpawner"
import type * as Scope from "effect/Scope"
import { endTree, KILL_GRACE_MS, treeFrom } from "./processTree.ts"

type Spawner = ChildProcessSpawner.ChildProcessSpawner["Service"]
type Handle = ChildProcessSpawner.ChildProcessHandle

/**
 * A daemon that inherits the command's pipes would keep this process alive, so our ends must be closed. A handle does
 * not offer them, but Node announces each child on this channel.
 */
const closingPipes = (spawn: ReturnType<Spawner["spawn"]>): ReturnType<Spawner["spawn"]> =>
  Effect.suspend(() => {
    const children: Array<ChildProcess> = []
    const note = (message: unknown): void => {
      if (Predicate.hasProperty(message, "process") && message.process instanceof ChildProcess)
        children.push(message.process)
    }
    subscribe("child_process", note)
    return Effect.acquireRelease(
      Effect.ensuring(
        spawn,
        Effect.sync(() => unsubscribe("child_process", note)),
      ),
      ({ pid }) =>
        Effect.sync(() => children.find((child) => child.pid === pid)?.stdio.forEach((pipe) => pipe?.destroy())),
    )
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
const watch = (spawner: Spawner, { pid }: Handle): Effect.Effect<void, never, Scope.Scope> => {
  const options = { env: {}, cwd: "/", stdin: "pipe", stdout: "ignore", stderr: "ignore" } as const
  const watchdog = Command.make("/bin/sh", ["-c", WATCHDOG, "sh", String(pid)], options)
  return Effect.ignore(
    Effect.acquireRelease(spawner.spawn(watchdog), (handle) => Effect.ignore(handle.kill({ killSignal: "SIGKILL" }))),
  )
}

export const endingWholeTrees = (spawner: Spawner): Spawner =>
  ChildProcessSpawner.make(
    Effect.fnUntraced(function* (command) {
      const handle = yield* closingPipes(spawner.spawn(command))
      if (process.platform !== "win32") yield* watch(spawner, handle)
      const end = yield* Effect.cached(endCommand(handle))
      yield* Effect.addFinalizer(() => end)
      return ChildProcessSpawner.makeHandle({ ...handle, kill: () => end })
    }, Effect.uninterruptible),
  )
