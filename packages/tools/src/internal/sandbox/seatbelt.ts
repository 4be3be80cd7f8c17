/** The sandbox on macOS. Seatbelt judges by path, so a protected path needs no placeholder. */
import * as Effect from "effect/Effect"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type { Profile } from "../../Sandbox.ts"
import { spawnWholeTree } from "../workspace/commands/nodeSpawner.ts"
import { KILL_GRACE_MS } from "../workspace/commands/processTree.ts"
import { ancestorsOf, onHost, resolved } from "./host.ts"
import type { Backend } from "./Backend.ts"
import { openScratch, scratchVariables } from "./scratch.ts"

const ALWAYS = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership" "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))`

/** Of the socket files, only the one that resolves names. */
const NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.SystemConfiguration.configd" "com.apple.networkd" "com.apple.trustd.agent"))`

/** The arguments of `sandbox-exec`. Paths are parameters, never part of the text. A later rule overrides an earlier one. */
export const seatbeltArguments = (profile: Profile, own: ReadonlyArray<string>): Array<string> => {
  const parameters: Array<string> = []
  const rule = (head: string, filter: string, paths: ReadonlyArray<string>): Array<string> =>
    paths.map((path) => `(${head} (${filter} (param "P${parameters.push(path) - 1}")))`)
  const hidden = profile.hidden.flatMap(({ path, isNeeded }) => (isNeeded ? [] : [path]))
  const parents = new Set([...hidden, ...profile.protected].flatMap(ancestorsOf))
  const text = [
    ALWAYS,
    ...(profile.network ? [NETWORK] : []),
    ...rule("allow file-write*", "subpath", profile.writable),
    ...rule("deny file-write* file-link", "subpath", profile.protected),
    ...rule("deny file-read-data file-read-xattr file-write* file-link", "subpath", hidden),
    ...rule("deny file-write-unlink", "literal", [...parents]),
    ...rule("allow file-read-data file-read-xattr file-write* file-link network-bind network-outbound", "subpath", own),
  ].join("\n")
  return ["-p", text, ...parameters.flatMap((path, index) => ["-D", `P${index}=${path}`])]
}

export const seatbelt = (spawner: ChildProcessSpawner["Service"]): Backend => ({
  close: Effect.void,
  spawn: Effect.fnUntraced(function* ({ shell, line, cwd, env, profile, input }) {
    const scratch = yield* onHost(() => openScratch(profile.scratch))
    const own = [scratch.tmp, scratch.cache].flatMap((path) => resolved(path) ?? [])
    const args = [...seatbeltArguments(profile, own), "--", shell, "-c", line]
    const options = {
      cwd,
      env: scratchVariables(env, scratch),
      stdin: input ?? "ignore",
      forceKillAfter: KILL_GRACE_MS,
    } as const
    return yield* spawnWholeTree(spawner, ChildProcess.make("/usr/bin/sandbox-exec", args, options))
  }),
})
