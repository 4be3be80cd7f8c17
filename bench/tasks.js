/**
 * What a client does for one sample. A task prepares whatever is not measured, and gives the function that takes a
 * sample. `turn(prompt, listener, options)` is the client: it runs one turn, and adds each delta to the listener.
 */
import { cpSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { readCapture } from "./capture.js"
import { prose, Tally, tallyOf, word } from "./text.js"

export const ask = (reply, size) => JSON.stringify({ reply, size })

/** The whole process, in milliseconds: user and system time, the threads of the collector and the compiler included. */
export const cpuOf = async (work) => {
  const before = process.cpuUsage()
  await work()
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000
}

const timeOf = async (work) => {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export const liveHeap = () => {
  globalThis.gc()
  return process.memoryUsage().heapUsed
}

export const verified = (turn, prompt, expected, options) => async () => {
  const tally = new Tally()
  await turn(prompt, tally, options)
  tally.check(expected)
}

const large = (turn, bytes) =>
  verified(
    turn,
    ask("large", bytes),
    tallyOf(1, () => prose(bytes)),
  )

/** `turns` stored turns, each an entry of its own. Without a `store`, they go to a file store in `directory`. */
export const seed = async ({ store, directory }, name, turns) => {
  const { ConversationStore, FileConversationStore, Message } = await import("caretwire/agent")
  const Effect = await import("effect/Effect")
  const onFiles = Effect.provide(ConversationStore.ConversationStore, FileConversationStore.layer({ directory }))
  await Effect.gen(function* () {
    const lease = yield* (store ?? (yield* onFiles)).lease(name, "fail")
    for (let at = 0; at < turns; at++) {
      const messages = [Message.user(`${at}: ${prose(100)}`), Message.assistant(`${at}: ${prose(500)}`)]
      yield* lease.append({ at, messages, blobs: [] })
    }
  }).pipe(Effect.scoped, Effect.runPromise)
}

const DELTAS_IN_STREAM = 500

const burst = (reply, tokensEach) => (turn, count) => {
  const work = verified(turn, ask(reply, count), tallyOf(count, word, count * tokensEach))
  return () => cpuOf(work)
}

const streams = (reply, tokensEach) => (turn, count) => {
  const expected = tallyOf(DELTAS_IN_STREAM, word, DELTAS_IN_STREAM * tokensEach)
  const work = verified(turn, ask(reply, DELTAS_IN_STREAM), expected)
  return () => cpuOf(() => Promise.all(Array.from({ length: count }, work)))
}

export const tasks = {
  burst: burst("burst", 0),
  stampedBurst: burst("stampedBurst", 1),
  streams: streams("trickle", 0),
  stampedStreams: streams("stampedTrickle", 1),

  captured: (turn, count) => {
    const { texts, tokens } = readCapture()
    const expected = tallyOf(texts.length, (index) => texts[index], tokens)
    const work = verified(turn, ask("captured"), expected, { hasTool: true, hasSystem: true })
    return () =>
      cpuOf(async () => {
        for (let run = 0; run < count; run++) await work()
      })
  },

  frame: (turn, bytes) => {
    const work = large(turn, bytes)
    return () => cpuOf(work)
  },

  tools: (turn, count) => {
    const work = verified(turn, ask("tools", count), tallyOf(1, word), { hasTool: true })
    return () => cpuOf(work)
  },

  firstToken: (turn) => async () => {
    const tally = new Tally()
    let firstAt
    const add = (text) => {
      firstAt ??= performance.now()
      tally.add(text)
    }
    const start = performance.now()
    await turn(ask("burst", 1), { add })
    tally.check(tallyOf(1, word))
    return firstAt - start
  },

  download: async (turn, bytes) => {
    await large(turn, 1)()
    const work = large(turn, bytes)
    return () => timeOf(work)
  },

  /** KiB for each turn, once all have had a delta and have then been silent past a heartbeat. */
  idle: async (turn, count) => {
    await large(turn, 1)()
    return async () => {
      const before = liveHeap()
      const tally = new Tally()
      const turns = Promise.all(Array.from({ length: count }, () => turn(ask("hold"), tally)))
      while (tally.count < count) await Promise.race([turns, sleep(50)])
      await sleep(6000)
      const held = liveHeap() - before
      await Promise.all([turn(ask("release"), tally), turns])
      tally.check(tallyOf(count, () => word(0)))
      return held / count / 1024
    }
  },

  conversation: async (turn, turns, directory) => {
    const original = `${directory}-original`
    await seed({ directory: original }, "long", turns)
    const work = verified(turn, ask("recall", turns), tallyOf(1, word), { conversation: "long" })
    return () => {
      cpSync(original, directory, { recursive: true })
      return cpuOf(work)
    }
  },
}
