/** Finds and ends the processes that have left a command's process group, as `timeout` and test runners do. */
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"

/** The time between SIGTERM and SIGKILL. */
export const KILL_GRACE_MS = 1_000
const POLL_MS = 20

export interface Process {
  readonly pid: number
  readonly parent: number
  readonly group: number
  readonly session: number
}

const statOf = (pid: number): string | undefined => {
  try {
    // Synchronous, because no disk is behind it and a machine may have thousands.
    return readFileSync(`/proc/${pid}/stat`, "latin1")
  } catch {
    return undefined
  }
}

/** A living process. Its name comes first, in parentheses, and may itself hold any character. */
const describe = (pid: number): Process | undefined => {
  const stat = statOf(pid)
  const [state, parent, group, session] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? []
  if (state === undefined || state === "Z") return undefined
  return { pid, parent: Number(parent), group: Number(group), session: Number(session) }
}

/** The chosen processes and their descendants. */
export const treeFrom = (isChosen: (process: Process) => boolean): Array<Process> => {
  if (process.platform !== "linux" || !existsSync("/proc/self")) return []
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger)
  const all = pids.flatMap((pid) => describe(pid) ?? [])
  const tree = new Set(all.filter(isChosen))
  for (const { pid } of tree) for (const other of all) if (other.parent === pid) tree.add(other)
  return [...tree]
}

const signal = (processes: ReadonlyArray<Process>, name: NodeJS.Signals): void => {
  for (const { pid } of processes) {
    try {
      process.kill(pid, name)
    } catch {
      // It has ended by itself, or belongs to another user.
    }
  }
}

const survivorsOf = async (processes: ReadonlyArray<Process>, waitMs: number): Promise<ReadonlyArray<Process>> => {
  let left = processes
  for (let waited = 0; left.length > 0 && waited < waitMs; waited += POLL_MS) {
    await sleep(POLL_MS)
    left = left.filter(({ pid }) => describe(pid) !== undefined)
  }
  return left
}

/** A leader's group gets its SIGTERM from the spawner. Its members are watched too, since one may be just leaving it. */
export const endTree = async (
  leader: number | undefined,
  tree: ReadonlyArray<Process>,
  graceMs: number,
): Promise<void> => {
  signal(
    tree.filter(({ group }) => group !== leader),
    "SIGTERM",
  )
  const left = await survivorsOf(tree, graceMs)
  signal(left, "SIGKILL")
  await survivorsOf(left, graceMs)
}
