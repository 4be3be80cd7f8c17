/** The time from a runner's SIGKILL until the last of its turns goes on elsewhere, as a reader sees it. */
import { fork } from "node:child_process"
import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"
import { Turns } from "caretwire/agent"
import { LoopbackServer } from "caretwire/simulator"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { join } from "./join.js"

const TURNS = 20

export default async ({ leaseMs, isSmoke }) => {
  const server = await LoopbackServer.start({ replies: [{ times: "always", steps: [{ type: "stall" }] }] })
  const settings = { target: { url: server.url }, leaseMs: isSmoke ? 2000 : leaseMs }
  const client = join(settings, { runner: false })
  const startRunner = async () => {
    const runner = fork(new URL("runner.js", import.meta.url), [JSON.stringify(settings)])
    await once(runner, "message")
    const begun = []
    runner.on("message", (turn) => begun.push(turn))
    return { runner, begun }
  }
  const starts = (turn, count) =>
    Turns.events(turn).pipe(
      Stream.filter(({ event }) => event.type === "started"),
      Stream.take(count),
      Stream.runDrain,
    )
  const each = (turns, work) => client.runPromise(Effect.forEach(turns, work, { concurrency: "unbounded" }))

  return async () => {
    const [victim, heir] = await Promise.all([startRunner(), startRunner()])
    // They share out the conversations, and the kill comes at any point between two heartbeats.
    await sleep(3000 + (Math.random() * settings.leaseMs) / 3)
    const names = Array.from({ length: TURNS }, () => crypto.randomUUID())
    const turns = await each(names, (conversation) => Turns.start({ conversation, prompt: "Wait." }))
    await each(turns, (turn) => starts(turn, 1))
    if (victim.begun.length === 0) throw new Error("The runner that is to be killed has no turn.")

    const killedAt = performance.now()
    victim.runner.kill("SIGKILL")
    await each(victim.begun, (turn) => starts(turn, 2))
    const seconds = (performance.now() - killedAt) / 1000

    await each(turns, Turns.cancel)
    heir.runner.disconnect()
    await once(heir.runner, "exit")
    return seconds
  }
}
