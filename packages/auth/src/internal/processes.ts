/** Names this process so that another can tell later whether it still runs. */
import { readFile, readlink } from "node:fs/promises"
import { hostname } from "node:os"
import * as Schema from "effect/Schema"
import { codeOf } from "./systemErrors.ts"

export const ProcessName = Schema.Struct({
  pid: Schema.Int.check(Schema.isGreaterThan(0)),
  /** Where the pid has its meaning: the host, and on Linux its boot and pid namespace. */
  machine: Schema.String,
  /** Tells the process from a later one with its pid. Only Linux gives it. */
  startedAt: Schema.optional(Schema.String),
})
export type ProcessName = typeof ProcessName.Type

/** `likely` is a pid that is in use, perhaps by another process. `unknown` is a process on another machine. */
export type Liveness = "running" | "likely" | "unknown" | "ended"

const fromProc = (read: () => Promise<string>): Promise<string | undefined> | undefined =>
  process.platform === "linux" ? read().catch(() => undefined) : undefined

/** Fields 3 and 22 of proc_pid_stat(5). The command's name comes before them, and may hold spaces and brackets. */
const statusOf = async (pid: number): Promise<{ isZombie: boolean; startedAt: string | undefined }> => {
  const line = await fromProc(() => readFile(`/proc/${pid}/stat`, "utf8"))
  const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ") ?? []
  return { isZombie: fields[0] === "Z", startedAt: fields[19] }
}

const lookUp = async (): Promise<ProcessName> => {
  // Loaded here, since many runs take no lock.
  const { isMainThread } = process.getBuiltinModule("node:worker_threads")
  const [boot, namespace, { startedAt }] = await Promise.all([
    fromProc(() => readFile("/proc/sys/kernel/random/boot_id", "utf8")),
    fromProc(() => readlink("/proc/self/ns/pid")),
    statusOf(process.pid),
  ])
  return {
    pid: process.pid,
    machine: [hostname(), process.platform, boot?.trim(), namespace].join(" "),
    // A worker thread can end while its process goes on, so a running process proves nothing about it.
    startedAt: isMainThread ? startedAt : undefined,
  }
}

let own: Promise<ProcessName> | undefined

export const ownName = (): Promise<ProcessName> => (own ??= lookUp())

const exists = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) !== "ESRCH"
  }
}

export const livenessOf = async ({ pid, machine, startedAt }: ProcessName): Promise<Liveness> => {
  if (machine !== (await ownName()).machine) return "unknown"
  if (!exists(pid)) return "ended"
  const status = await statusOf(pid)
  if (status.isZombie) return "ended"
  if (startedAt === undefined || status.startedAt === undefined) return "likely"
  return startedAt === status.startedAt ? "running" : "ended"
}
