import { describe, expect, it } from "@effect/vitest"
import { Cause, Exit } from "effect"
import { AgentError } from "../src/AgentError.ts"
import { Play, server, serviceError } from "./support/machine.ts"

const full = new AgentError({
  reason: { _tag: "StoreUnavailable" },
  message: "The disk is full.",
  code: "internal",
  isRetryable: false,
})
const finished = (config) => new Play(config).receive(server.text("all"), server.update("turnEnded")).input("Closed")
const said = (text) => ({ role: "assistant", content: [{ type: "text", text }] })
const result = { role: "tool", id: "a", name: "lookup", content: [], isError: false }
const retryOf = (play) => play.events.find(({ type }) => type === "retry")

describe("the machine's last word", () => {
  it("is a finish only once the turn is saved, with the last answer apart from all the text", () => {
    const play = finished()
    expect([play.events, play.of("Conclude")[0].status, play.of("End")]).toEqual([[], "finished", []])
    play.conclude({ messages: [said("Let me look."), result, said("Found.")] })
    expect(play.events).toMatchObject([{ type: "finish", text: "Let me look.Found.", answer: "Found." }])
    expect([play.state._tag, play.of("End")[0].exit]).toEqual(["Finished", Exit.void])
  })

  it("is stored as finished if the reader leaves after the model's end, and only then", () => {
    const statusAfter = (...frames) =>
      new Play()
        .receive(...frames)
        .input("Cancel")
        .of("Conclude")[0].status
    expect(statusAfter(server.text("all"), server.update("turnEnded"))).toBe("finished")
    expect(statusAfter(server.text("half"))).toBe("interrupted")
  })

  it("is the store's error if a finished turn cannot be saved", () => {
    const play = finished().conclude({ messages: [said("all")], saveError: full })
    expect(play.events).toEqual([])
    expect(play.state.error).toMatchObject({ reason: full.reason, partial: { text: "all" }, requestId: "r" })
  })

  it("names both faults if a failed turn cannot be saved, and one fault only once", () => {
    const failed = new Play({ retries: 0 }).break().conclude({ saveError: full })
    expect(failed.state.error.message).toMatch(/connection was lost.*not be saved either: The disk is full/)
    const unsaved = new Play().receive(server.call(1, "a")).input("SaveFailed", { error: full })
    expect(unsaved.of("Close")).toEqual([{ _tag: "Close", sendsCancel: true }])
    expect(unsaved.conclude({ saveError: full }).state.error.message).toBe(full.message)
  })

  it("is a warning in the log if a cancelled turn cannot be saved", () => {
    const play = new Play().input("Cancel").conclude({ saveError: full })
    expect([play.state._tag, play.of("Warn")[0].text]).toEqual(["Cancelled", expect.stringContaining(full.message)])
  })

  it("is the first defect, whenever it comes", () => {
    const [cause, later] = [Cause.die("first"), Cause.die("later")]
    for (const play of [new Play(), finished()]) {
      play.input("Defect", { cause }).input("Defect", { cause: later }).input("Cancel").conclude()
      expect([play.state._tag, play.events, play.of("End")[0].exit]).toEqual(["Crashed", [], Exit.failCause(cause)])
    }
  })
})

describe("another attempt", () => {
  it("follows a break in thinking, which is dropped from the history", () => {
    const play = new Play().receive(server.thinking("hm")).break()
    expect([retryOf(play).dropsThinking, play.of("Record")]).toEqual([true, []])
    expect(play.reconnect().receive(server.text("ok")).of("Record")).toEqual([])
  })

  it("follows an empty resume once, even with no retries, and the two Runs' tokens add up", () => {
    const ended = server.update("turnEnded", { inputTokens: 10n, outputTokens: 1n })
    const play = new Play({ request: { isResume: true }, retries: 0 })
      .receive(server.thinking("hm"), ended)
      .input("Closed")
    expect(retryOf(play).remedy).toBe("continue-message")
    expect(play.wake().of("Open")[0].changes).toEqual({ asksToContinue: true })
    play.input("Opened", { request: play.request }).receive(ended).input("Closed").conclude()
    expect(play.events).toMatchObject([{ type: "finish", usage: { inputTokens: 20, outputTokens: 2 } }])
  })

  it("does not follow an empty answer to a prompt", () => {
    expect(new Play().receive(server.update("turnEnded")).input("Closed").ending._tag).toBe("Finished")
  })

  it("meets a bare resource_exhausted with the listed model id, and then with a new conversation id", () => {
    const play = new Play({ request: { hasDerivedParameters: true, hasWorked: true } })
    const remedies = [1, 2].map(() => {
      const { remedy } = retryOf(play.break(serviceError({ code: "resource_exhausted" })))
      play.reconnect()
      return remedy
    })
    expect(remedies).toEqual(["listed-model-id", "new-conversation-id"])
  })
})

describe("refused built-in tools", () => {
  const asks = (count) => Array.from({ length: count }, (_, id) => server.exec(id, "readArgs", { path: "a" }))

  it("end the turn when the model asks again after twelve", () => {
    const play = new Play().receive(...asks(12))
    expect(play.state._tag).toBe("Streaming")
    expect(play.receive(...asks(1)).ending.error).toMatchObject({
      reason: { _tag: "BuiltinRefused", refusals: 12 },
      message: expect.stringContaining("workspace"),
    })
  })

  it("are counted afresh after a successful call, but not after a failed one", () => {
    const after = (isError) =>
      new Play()
        .receive(...asks(12), server.call(20, "a"))
        .settle("a", "", { isError })
        .receive(...asks(1))
    expect([after(false).ending._tag, after(true).ending._tag]).toEqual(["Streaming", "Failed"])
  })
})

describe("the last answer", () => {
  const text = (text) => ({ type: "text", text })
  const call = { type: "tool-call", id: "a", name: "ask_question", args: {} }
  const model = (...content) => ({ role: "assistant", content })
  const result = { role: "tool", id: "a", name: "ask_question", content: [], isError: true }
  const user = { role: "user", content: [text("Also this.")] }

  it.each([
    ["follows the last result", [model(text("First."), call), result, model(text("Done."))], "Done."],
    ["is empty if no text follows the last call", [model(text("First."), call), result], ""],
    ["outlasts a question that nobody answered", [model(text("First."), call, text("Done.")), result], "Done."],
    ["outlasts a steering message that came too late for a reply", [model(text("Done.")), user], "Done."],
  ])("%s", (_, messages, answer) => {
    const play = new Play().receive(server.update("turnEnded")).input("Closed").conclude({ messages })
    expect(play.events.at(-1).answer).toBe(answer)
  })
})
