import { describe, expect, it } from "@effect/vitest"
import { amend } from "../src/internal/errors/own.ts"
import { usageOf } from "../src/internal/machine/usage.ts"
import { facts, lostConnection, Play, server, serviceError } from "./support/machine.ts"

const retryOf = (play) => play.events.find(({ type }) => type === "retry")

describe("endings", () => {
  const ended = () => new Play().receive(server.text("all"), server.update("turnEnded"))

  it("a clean end without turn_ended is no success", () => {
    expect(new Play().receive(server.text("half")).input("Closed").ending.error.reason._tag).toBe("Incomplete")
    expect(new Play({ retries: 0 }).input("Closed").ending.error.message).toMatch(
      /empty reply for the model composer-2/,
    )
  })

  it("after turn_ended, a lost connection is a success and the service's error is not", () => {
    expect(ended().break().ending._tag).toBe("Finished")
    expect(ended().break(serviceError({ code: "unavailable" })).ending._tag).toBe("Failed")
  })

  it("a stream left open after turn_ended finishes after three seconds, unless we are not reading", () => {
    expect(ended().wake()).toMatchObject({ now: 3000, ending: { _tag: "Finished" } })
    expect(ended().input("Pressure", { isPaused: true }).wake().wake().state._tag).toBe("Draining")
  })

  it("a cancel records the text, marks running calls as interrupted, and tells the service", () => {
    const play = new Play().receive(server.call(1, "a"), server.text("so far")).input("Cancel")
    expect(play.commands).toMatchObject([
      { _tag: "Record", message: { content: [{ text: "so far" }] } },
      { _tag: "StopCall", id: "a" },
      { _tag: "Record", message: { id: "a", isInterrupted: true } },
      { _tag: "Close", sendsCancel: true },
      { _tag: "Conclude" },
    ])
    expect([play.receive(server.text("late")).events, play.commands]).toEqual([[], []])
  })
})

describe("clocks", () => {
  it("heartbeats, checkpoints and unknown updates are not progress", () => {
    const play = new Play().receive(server.text("a"))
    play.now = 900
    play.receive(server.update("heartbeat"), server.checkpoint({}), server.update(undefined), server.text(""))
    expect(play.wake()).toMatchObject({
      now: 1000,
      ending: { error: { reason: { _tag: "Timeout", deadline: "idle" } } },
    })
  })

  it("the idle clock stands still from a call until its result is written", () => {
    const play = new Play().receive(server.call(1, "a"))
    expect(play.wake().sentKinds).toEqual(["heartbeat"])
    expect(play.input("Written").wake().sentKinds).toEqual(["clientHeartbeat"])
    expect(play.input("Written").settle("a").wake()).toMatchObject({ now: 10_000, state: { _tag: "Streaming" } })
    expect(play.input("Written").wake()).toMatchObject({ now: 11_000, state: { _tag: "BackingOff" } })
  })

  it("the idle clock stands still for a slow consumer", () => {
    const play = new Play().receive(server.text("a")).input("Pressure", { isPaused: true })
    expect(play.wake()).toMatchObject({ now: 5000, state: { _tag: "Streaming" } })
    expect(play.input("Pressure", { isPaused: false }).wake()).toMatchObject({ now: 6000, ending: { _tag: "Failed" } })
  })

  it("a heartbeat that is held up gets no second one behind it, and does not stop the idle clock", () => {
    const play = new Play({ deadlines: { idle: 12_000 }, retries: 0 })
    expect([play.wake().sentKinds, play.wake().sentKinds]).toEqual([["clientHeartbeat"], []])
    expect(play.wake()).toMatchObject({ now: 12_000, ending: { _tag: "Failed" } })
  })

  it("the turn's deadline cuts a backoff short and names the last failure", () => {
    expect(new Play({ deadlines: { turn: 100 } }).break().wake().ending.error.message).toMatch(
      /timed out after 100 ms.*connection was lost/,
    )
  })
})

describe("recovery", () => {
  it("faults of every kind share one budget, with growing waits that add up to less than ten seconds", () => {
    const play = new Play({ seed: 0.999 })
    const faults = [
      () => play.break(),
      () => play.input("Closed"),
      () => play.wake(),
      () => play.break(serviceError({ code: "internal" })),
    ]
    const waits = faults.map((fault) => {
      const { delayMs } = retryOf(fault())
      play.reconnect()
      return delayMs
    })
    expect(waits).toEqual([400, 800, 1600, 3199])
    expect(play.break().ending._tag).toBe("Failed")
  })

  it("waits as long as the service asks, or reports at once a wait that is too long", () => {
    expect(retryOf(new Play().break(amend(lostConnection, { retryAfterMs: 7000 }))).delayMs).toBe(7000)
    expect(new Play().break(amend(lostConnection, { retryAfterMs: 3_600_000 })).ending.error.retryAfterMs).toBe(
      3_600_000,
    )
  })

  it("never replays after text", () => {
    expect(new Play().receive(server.text("a"), server.thinking("hm")).break().ending._tag).toBe("Failed")
    expect(new Play().receive(server.call(1, "a")).settle("a").receive(server.text("so")).break().ending._tag).toBe(
      "Failed",
    )
  })

  it("waits for running tools, then resumes and remembers their results", () => {
    const play = new Play().receive(server.text("first"), server.call(1, "a"), server.call(2, "b")).break()
    expect(play.of("StopCall")).toEqual([])
    expect([play.settle("b").state._tag, play.sent]).toEqual(["Settling", []])
    expect(retryOf(play.settle("a"))).toMatchObject({ attempt: 2, isResume: true })
    expect(play.reconnect().receive(server.call(1, "a")).sentKinds).toEqual(["mcpResult", "streamClose"])
  })

  it.each([
    ["refresh-token", { code: "unauthenticated" }, { canRenewToken: true }],
    ["drop-checkpoint", { code: "internal", message: "Blob not found" }, {}],
    ["refresh-models", { code: "invalid_argument", kind: "MAX_MODE_REQUIRED" }, {}],
    ["listed-model-id", { code: "not_found" }, { hasDerivedParameters: true }],
    ["compact", { code: "resource_exhausted", kind: "CONVERSATION_TOO_LONG" }, {}],
    ["text-only-steps", { code: "invalid_argument" }, { isThirdParty: true, hasRichSteps: true }],
    ["continue-message", { code: "invalid_argument" }, { model: "gpt-5.4-high", isResume: true }],
    ["new-conversation-id", { code: "resource_exhausted" }, { hasWorked: true }],
  ])("tries %s once", (remedy, status, request) => {
    const play = new Play({ request, compacts: "once" })
    expect(retryOf(play.break(serviceError(status)))).toMatchObject({ remedy, delayMs: 0 })
    expect(play.reconnect().break(serviceError(status)).ending._tag).toBe("Failed")
  })

  it.each([
    ["a named quota", { kind: "PRO_USER_USAGE_LIMIT" }, { hasWorked: true }, {}],
    ["a context that is nearly full", {}, { hasWorked: true }, { contextTokens: 195_000, contextLimit: 200_000 }],
    ["a conversation that has never worked", {}, { hasWorked: false }, {}],
  ])("keeps the conversation id for %s", (_, status, request, known) => {
    const error = serviceError({ code: "resource_exhausted", ...status }, { request: facts, ...known })
    expect(new Play({ request }).break(error).ending._tag).toBe("Failed")
  })
})

describe("usage", () => {
  it("is the same in any order of frames, and keeps billing apart from the context's size", () => {
    const frames = [
      server.update("tokenDelta", { tokens: 5 }),
      server.update("turnEnded", { inputTokens: 4_000_000n, outputTokens: 9n, cacheReadTokens: 3_900_000n }),
      server.checkpoint({ tokenDetails: { usedTokens: 14_000, maxTokens: 272_000 } }),
    ]
    for (const order of [frames, frames.toReversed()]) {
      const play = new Play().receive(server.checkpoint({ tokenDetails: { usedTokens: 150_000 } }), ...order)
      expect(usageOf(play.state.turn)).toEqual({
        inputTokens: 4_000_000,
        outputTokens: 9,
        cacheReadTokens: 3_900_000,
        contextTokens: 14_000,
        contextLimit: 272_000,
      })
    }
  })

  it("keeps the estimate of an attempt that broke", () => {
    const play = new Play()
      .receive(server.update("tokenDelta", { tokens: 5 }), server.call(1, "a"))
      .settle("a")
      .break()
      .reconnect()
    expect(usageOf(play.receive(server.update("turnEnded", { outputTokens: 9n })).state.turn).outputTokens).toBe(14)
  })
})
