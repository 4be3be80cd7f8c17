/** What suspended turns hold in the process that ran them: its heap, and any socket, timer or lease, which is an error. */
import { readdirSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { Policy, Turns } from "caretwire/agent"
import * as Effect from "effect/Effect"
import { ask, liveHeap } from "../tasks.js"
import { open, SETUP } from "./open.js"
import { copierOf } from "./stored.js"

const AT_ONCE = 100
/** The process runs one turn in this many. The others are copies, which it stores and asks about. */
const STRIDE = 10

export default ({ size, target }) => {
  const runtime = open(target, { setup: { ...SETUP, policy: () => Effect.succeed(Policy.suspend) } })
  const suspend = Effect.fnUntraced(function* (conversation) {
    const turn = yield* Turns.start({ conversation, prompt: ask("unanswered") })
    const error = yield* Effect.flip(Turns.result(turn))
    if (error.reason._tag !== "Suspended") return yield* error
    return turn
  })
  const each = (count, work) =>
    runtime.runPromise(Effect.forEach(Array(count).keys(), work, { concurrency: AT_ONCE, discard: true }))
  const measure = async () => {
    await sleep(1000)
    const locks = readdirSync(target.directory).filter((name) => name.endsWith(".lock"))
    return { heap: liveHeap(), held: locks.length + process.getActiveResourcesInfo().length }
  }
  return async () => {
    // These compile the code and fill the pool of connections, and leave no turn suspended.
    await each(Math.min(size, AT_ONCE), (index) => Effect.flatMap(suspend(`warm ${index}`), Turns.cancel))
    const none = await measure()
    const first = await runtime.runPromise(suspend("held 0"))
    const copy = await runtime.runPromise(copierOf(first))
    const copyTo = Effect.fnUntraced(function* (conversation) {
      yield* copy(conversation, [first.id])
      const { status } = yield* Turns.status({ ...first, conversation })
      if (status !== "suspended") throw new Error(`A copy of a suspended turn is ${status}.`)
    })
    await each(size - 1, (index) => ((index + 1) % STRIDE === 0 ? suspend : copyTo)(`held ${index + 1}`))
    const all = await measure()
    if (all.held > none.held) throw new Error(`Suspended turns hold ${all.held - none.held} sockets, timers or leases.`)
    return (all.heap - none.heap) / 2 ** 20
  }
}
