/** Runs one workload: it starts the server and a process for each side, and takes their samples in turn. */
import { execFileSync, fork } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const ROOT = new URL("..", import.meta.url)
/** A smoke run divides each size by this. */
const SMOKE_DIVISOR = 100

export const median = (values) => {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/** Child processes. If one of them ends early, whatever is being waited for fails. */
class Children {
  #children = []
  #exits = []

  /** Gives the child's first message, and a way to ask it for more. */
  async start(file, ...args) {
    const execArgv = [...process.execArgv, "--expose-gc"]
    const child = fork(new URL(file, import.meta.url), args, { execArgv, stdio: ["ignore", 2, 2, "ipc"] })
    this.#children.push(child)
    this.#exits.push(new Promise((resolve) => child.once("exit", () => resolve(file))))
    const ask = (command) => {
      child.send(command)
      return this.#replyOf(child)
    }
    return { greeting: await this.#replyOf(child), ask }
  }

  #replyOf(child) {
    return new Promise((resolve, reject) => {
      child.once("message", resolve)
      void Promise.race(this.#exits).then((file) => reject(new Error(`The process of ${file} ended early.`)))
    })
  }

  async stop() {
    for (const child of this.#children) child.kill()
    await Promise.all(this.#exits)
  }
}

const timeCommand = ({ command, prints }) => {
  const start = performance.now()
  const output = execFileSync(process.execPath, command, { cwd: ROOT, encoding: "utf8" })
  const time = performance.now() - start
  if (!output.includes(prints)) throw new Error(`node ${command.join(" ")} did not print "${prints}".`)
  return time
}

/** The median of each side, and with `profiles`, a CPU profile of caretwire's samples. */
export const measure = async (workload, { isSmoke, profiles }) => {
  const children = new Children()
  const scratch = mkdtempSync(join(tmpdir(), "caretwire-bench-"))
  try {
    const { greeting: links } = await children.start("server/main.js")
    const sides = []
    for (const [name, side] of Object.entries(workload.sides)) {
      const { stride = 1 } = side
      if (side.command) sides.push({ name, stride, samples: [], take: () => timeCommand(side) })
      else {
        const size = isSmoke ? Math.ceil(side.size / SMOKE_DIVISOR) : side.size
        const target = { ...links[side.link ?? "near"], directory: join(scratch, String(sides.length)) }
        const { ask } = await children.start("worker.js", JSON.stringify({ ...side, size, target, isSmoke }))
        sides.push({ name, stride, samples: [], take: () => ask("sample"), ask })
      }
    }

    const profiled = profiles ? sides.find(({ name }) => name === "caretwire")?.ask : undefined
    for (let round = 0; round < (isSmoke ? 0 : workload.warmUps); round++)
      for (const { take, stride } of sides) if (round % stride === 0) await take()
    await profiled?.("startProfile")
    for (let round = 0; round < (isSmoke ? 1 : workload.samples); round++) {
      // Each round begins with another side, so that none always follows the same one.
      for (const place of sides.keys()) {
        const { samples, take, stride } = sides[(round + place) % sides.length]
        if (round % stride === 0) samples.push(await take())
      }
    }
    return {
      medians: Object.fromEntries(sides.map(({ name, samples }) => [name, median(samples)])),
      profile: await profiled?.("stopProfile"),
    }
  } finally {
    await children.stop()
    rmSync(scratch, { recursive: true, force: true })
  }
}
