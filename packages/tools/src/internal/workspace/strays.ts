/** Finds and ends the processes that have left a command's process group, as `timeout` and test runners do. */
import { readdir, readFile } from "node:fs/promises"
import { setTimeout as sleep } from "node:timers/promises"

const POLL_MS = 20

interface Process {
  readonly pid: number
  readonly parent: number
  readonly group: number
  readonly session: number
}

/** A living process. Its name comes first, in parentheses, and may itself hold any character. */
const describe = async (pid: number): Promise<Process | undefined> => {
  const stat = await readFile(`/proc/${pid}/stat`, "latin1").catch(() => undefined)
  const [state, parent, group, session] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? []
  if (state === undefined || state === "Z") return undefined
  return { pid, parent: Number(parent), group: Number(group), session: Number(session) }
}

const living = async (pids: ReadonlyArray<number>): Promise<Array<Process>> => {
  const found: Array<Process> = []
  // One at a time, since there may be more processes than we may open files.
  for (const pid of pids) {
    const one = await describe(pid)
    if (one) found.push(one)
  }
  return found
}

/** The members of the leader's session and their descendants, except those in the leader's own group. */
export const straysOf = async (leader: number): Promise<Array<number>> => {
  if (process.platform !== "linux") return []
  const all = await living((await readdir("/proc").catch(() => [])).map(Number).filter(Number.isInteger))
  const tree = new Set(all.filter(({ session }) => session === leader))
  for (const { pid } of tree) for (const other of all) if (other.parent === pid) tree.add(other)
  return [...tree].filter(({ group }) => group !== leader).map(({ pid }) => pid)
}

const signal = (pids: ReadonlyArray<number>, name: NodeJS.Signals): void => {
  for (const pid of pids) {
    try {
      process.kill(pid, name)
    } catch {
      // It has ended by itself, or belongs to another user.
    }
  }
}

export const endAll = async (pids: ReadonlyArray<number>, graceMs: number): Promise<void> => {
  signal(pids, "SIGTERM")
  let left = pids
  for (let waited = 0; left.length > 0 && waited < graceMs; waited += POLL_MS) {
    await sleep(POLL_MS)
    left = (await living(left)).map(({ pid }) => pid)
  }
  signal(left, "SIGKILL")
}
