/**
 * The sandbox on Linux. Each command joins its workspace's keeper with `nsenter`, and gets mounts of its own from
 * `bwrap`. It also gets its own user namespace, so it cannot read another process's memory, environment or files.
 */
import { randomBytes } from "node:crypto"
import { readFileSync } from "node:fs"
import { basename, delimiter, dirname, isAbsolute } from "node:path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import type { Command, Hidden } from "../../Sandbox.ts"
import { spawnChild } from "../workspace/commands/nodeSpawner.ts"
import { endTree, KILL_GRACE_MS, type Process, treeFrom } from "../workspace/commands/processTree.ts"
import { ancestorsOf, isWithin, look, namesIn, onHost, orNothing, resolved, sandboxError } from "./host.ts"
import { type Keeper, startKeeper } from "./keeper.ts"
import type { Backend } from "./Backend.ts"
import { CACHE, mountsOf, TEMPORARY } from "./mounts.ts"
import { reserve } from "./reservations.ts"
import { openScratch, scratchVariables } from "./scratch.ts"
import { watchCovers } from "./uncovered.ts"

/** A keeper with no command ends after this time, so a server that opens many workspaces does not pile them up. */
const IDLE_MS = 60_000
/** For so long after the model has acted on a background command, a new protected file counts as the command's. */
const BLAME_MS = 5_000
/** bubblewrap's own limit. */
const MAX_ARGS = 9_000
/** The keeper's shell and its `sleep`. */
const KEEPER_PROCESSES = 2

interface Shared {
  readonly keeper: Keeper
  /** For each running command, what must be tidied if this process dies. */
  readonly commands: Map<string, string>
  idle?: NodeJS.Timeout
}

/** A read-only mount does not stop `connect`, so each socket file of the host is covered. */
const hostSockets = ({ SSH_AUTH_SOCK = "", DOCKER_HOST = "" }: Command["env"]): Array<Hidden> => {
  const table = orNothing(() => readFileSync("/proc/net/unix", "utf8")) ?? ""
  const bound = Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), ([, path = ""]) => path)
  // One that was mounted into a container is not in its table.
  const named = [SSH_AUTH_SOCK, DOCKER_HOST.replace("unix://", "")].filter((path) => isAbsolute(path))
  return [...new Set([...bound, ...named])]
    .flatMap((path) => resolved(path) ?? [])
    .filter((path) => look(path)?.isSocket())
    .map((path) => ({ path, isFolder: false }))
}

/** What every command needs, also where it lies under `/tmp` or `/run`. */
const essentials = ({ env, shell, profile }: Command): Array<string> => {
  const programs = (env.PATH ?? "")
    .split(delimiter)
    .map((bin) => (basename(bin) === "bin" ? [dirname(bin), bin] : [bin]))
  const settings = [env.HOME, env.XDG_CONFIG_HOME, env.GIT_CONFIG_GLOBAL, env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE]
  const names = profile.network ? [resolved("/etc/resolv.conf")] : []
  const roots = programs.flatMap(([root = "", bin = root]) => (root.startsWith("/run/user/") ? [bin] : [root]))
  return [...roots, ...settings, ...names, shell].flatMap((path) =>
    path !== undefined && /^\/(tmp|var\/tmp|run)\/./.test(path) && look(path) !== undefined ? [path] : [],
  )
}

/** In the sandbox, root cannot enter another user's private folder, not even to mount something in it. */
const reachability = (): ((path: string) => boolean) => {
  if (process.getuid?.() !== 0) return () => true
  const known = new Map<string, boolean>()
  const canEnter = (folder: string): boolean => {
    const { uid = 0, gid, mode = 0 } = look(folder) ?? {}
    return uid === 0 || (mode & (gid === 0 ? 0o010 : 0o001)) !== 0
  }
  return (path) =>
    ancestorsOf(path).every((folder) => known.get(folder) ?? known.set(folder, canEnter(folder)).get(folder))
}

/** The processes that see `mark`, however they have detached themselves. */
const marked = (keeper: Keeper, mark: string): Array<Process> => {
  const inside = namesIn(`/proc/${keeper.pid}/root/proc`).filter((name) => /^\d/.test(name))
  return inside.length <= KEEPER_PROCESSES ? [] : treeFrom(({ pid }) => look(`/proc/${pid}/root${mark}`) !== undefined)
}

const endMarked = (keeper: Keeper, mark: string): Effect.Effect<void> =>
  Effect.suspend(() => {
    const tree = marked(keeper, mark)
    if (tree.length === 0) return Effect.void
    // Again, for those that were started meanwhile.
    return Effect.andThen(
      Effect.promise(() => endTree(undefined, tree, KILL_GRACE_MS)),
      endMarked(keeper, mark),
    )
  })

export const bubblewrap = (
  spawner: ChildProcessSpawner["Service"],
  programs: { readonly bwrap: string; readonly nsenter: string },
): Backend => {
  const byFolder = new Map<string, Shared>()
  const starting = Semaphore.makeUnsafe(1)

  const retire = (folder: string): Effect.Effect<void> =>
    Effect.suspend(() => {
      const shared = byFolder.get(folder)
      byFolder.delete(folder)
      clearTimeout(shared?.idle)
      return shared?.keeper.close ?? Effect.void
    })

  const join = Effect.fnUntraced(function* (folder: string, id: string) {
    if (byFolder.get(folder)?.keeper.isAlive() === false) yield* retire(folder)
    const shared: Shared = byFolder.get(folder) ?? {
      keeper: yield* startKeeper(spawner, programs.bwrap),
      commands: new Map(),
    }
    byFolder.set(folder, shared)
    clearTimeout(shared.idle)
    shared.commands.set(id, "")
    return shared
  }, starting.withPermit)

  const leave = (folder: string, id: string, shared: Shared): void => {
    shared.commands.delete(id)
    shared.keeper.onDeath([...shared.commands.values()].join("\n"))
    // Effect's timers would keep this process alive.
    if (shared.commands.size === 0 && byFolder.get(folder) === shared)
      shared.idle = setTimeout(() => Effect.runFork(retire(folder)), IDLE_MS).unref()
  }

  const spawn = Effect.fnUntraced(function* (command: Command) {
    const { profile } = command
    const id = randomBytes(6).toString("hex")
    const mark = `/run/caretwire/${id}`
    const scratch = yield* onHost(() => openScratch(profile.scratch))
    const { keeper, commands } = yield* Effect.acquireRelease(join(profile.folder, id), (shared) =>
      Effect.sync(() => leave(profile.folder, id, shared)),
    )
    let blame: NodeJS.Timeout | undefined
    const reserved = yield* Effect.acquireRelease(
      onHost(() => reserve(profile.protected, id)),
      ({ release }) => Effect.sync(() => (clearTimeout(blame), release())),
    )
    const tellKeeper = (): void => {
      if (commands.has(id)) keeper.onDeath([...commands.set(id, reserved.script()).values()].join("\n"))
    }
    tellKeeper()
    const onAction = (): void => {
      reserved.tighten()
      tellKeeper()
      clearTimeout(blame)
      blame = setTimeout(() => (reserved.relax(command.line), tellKeeper()), BLAME_MS).unref()
    }

    const writable = profile.writable.filter((path) => look(path) !== undefined)
    const canReach = reachability()
    const uncovered = watchCovers(profile)
    const mounts = mountsOf({
      writable,
      readable: [...profile.readable, ...essentials(command)],
      protected: reserved.existing.filter(
        (path) => canReach(path) && writable.some((folder) => isWithin(folder, path)),
      ),
      placeholders: reserved.placeholders,
      links: profile.protected.filter(
        (path) => look(path)?.isSymbolicLink() && resolved(dirname(path)) === dirname(path) && canReach(path),
      ),
      hidden: [...profile.hidden, ...hostSockets(process.env)].filter(({ path }) => canReach(path)),
      coverOf: scratch.coverOf,
      temporary: TEMPORARY.filter((path) => look(path)?.isDirectory()),
      scratch,
      mark,
    })
    if (mounts.length > MAX_ARGS - 20) {
      const message = `${profile.hidden.length} hidden paths are more than bubblewrap can cover. Hide whole folders in .cursorignore instead of single files.`
      return yield* Effect.fail(sandboxError(new Error(message)))
    }
    const namespaces = ["--user", "--mount", "--pid", "--ipc", ...(profile.network ? [] : ["--net"])]
    const args = [
      [`--target=${keeper.pid}`, ...namespaces, "--preserve-credentials"],
      [programs.bwrap, "--unshare-user", "--cap-drop", "ALL", "--info-fd", "3", ...mounts, "--chdir", command.cwd],
      ["--", command.shell, "-c", command.line],
    ].flat()
    const env = scratchVariables(command.env, { tmp: "/tmp", cache: CACHE })
    // A cover has its file's size and time, but another inode.
    if (profile.hidden.some(({ isTracked }) => isTracked)) {
      const count = Number(env.GIT_CONFIG_COUNT ?? 0)
      env[`GIT_CONFIG_KEY_${count}`] = "core.checkStat"
      env[`GIT_CONFIG_VALUE_${count}`] = "minimal"
      env.GIT_CONFIG_COUNT = String(count + 1)
    }
    // Root has no powers here, and `tar` would fail on giving files to their first owners.
    if (process.getuid?.() === 0) env.TAR_OPTIONS ??= "--no-same-owner"

    const end = Effect.uninterruptible(endMarked(keeper, mark))
    yield* Effect.addFinalizer(() => end)
    const { handle, holdProcess } = yield* spawnChild(
      spawner,
      ChildProcess.make(programs.nsenter, args, {
        env,
        stdin: command.input ?? "ignore",
        additionalFds: { fd3: { type: "output" } },
        forceKillAfter: KILL_GRACE_MS,
      }),
    )
    // The command goes first, so that `bwrap` and `nsenter` are there to reap it.
    yield* Effect.addFinalizer(() => end)
    // `bwrap` runs in the keeper's namespace, so this is the number that other commands see.
    const said = yield* Stream.runHead(
      Stream.filter(Stream.splitLines(Stream.decodeText(handle.getOutputFd(3))), (line) => line.includes("child-pid")),
    )
    const pid = Option.getOrUndefined(Option.map(said, (line) => Number(/\d+/.exec(line)?.[0])))
    let leftovers: boolean | undefined
    const hasLeftovers = (): boolean => (leftovers ??= marked(keeper, mark).length > 0)
    const report = Effect.map(Effect.andThen(Effect.map(Effect.ignore(handle.exitStatus), hasLeftovers), end), () =>
      reserved.release(),
    )
    const stderr = Stream.concat(handle.stderr, Stream.encodeText(Stream.fromIterableEffect(report)))
    return {
      pid,
      stdout: handle.stdout,
      stderr,
      exitStatus: handle.exitStatus,
      kill: () => end,
      hasLeftovers,
      holdProcess,
      onAction,
      uncovered,
    }
  })

  return { spawn, close: Effect.suspend(() => Effect.forEach([...byFolder.keys()], retire, { discard: true })) }
}
