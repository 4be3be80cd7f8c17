import { expect, it } from "vitest"
import { connect, entry, mcpText, play, resume, say, turn } from "./support.ts"

const inject = (send, more) => {
  const payload = { case: "userContext", value: { userMessage: { text: "Use tabs" } } }
  const value = { injectionId: "i", expectedRunId: "run", payload, ...more }
  send("conversationAction", { action: { case: "injectContextAction", value } })
}
const call = { type: "call", id: "a", name: "work" }
const duringCall = (more) => ({ on: { mcpArgs: (_, send) => (inject(send, more), mcpText("done")) } })
const story = ({ frames }) =>
  frames
    .map(({ kind, value }) =>
      kind === "contextInjectionState" ? value.state.state.case : kind.match(/^(checkpoint|text|turnEnded)/)?.[0],
    )
    .filter(Boolean)
    .join(" ")

it.each([
  ["before the next output", [call, say("ok")], {}, "queued delivered checkpoint text turnEnded checkpoint"],
  ["too late", [call], {}, "queued queuedForNextTurn turnEnded checkpoint"],
  ["as the reply says", [call, say("ok")], { steering: "rejected" }, "queued rejected text turnEnded checkpoint"],
  ["with no final state", [call], { steering: "queued" }, "queued turnEnded checkpoint"],
  [
    "at its step",
    [call, say("ok"), { type: "steer", hasCheckpoint: false }],
    {},
    "queued text delivered turnEnded checkpoint",
  ],
])("settles a steering message %s", async (_, steps, reply, expected) =>
  expect(story(await play(steps, duringCall(), reply))).toBe(expected),
)

it("rejects a message for another Run", async () => {
  const { log } = await play([call, say("ok")], duringCall({ expectedRunId: "other" }))
  expect(log).toMatchObject({
    injections: [{ state: "rejected" }],
    violations: [expect.stringContaining("expected_run_id")],
  })
})

it("waits for a message, and does not wait again in a resume whose history holds it", async () => {
  const steps = [{ type: "thinking", text: "Hm" }, { type: "steer", id: "s" }, say("{{s}}")]
  const server = await connect({ isStrict: true, replies: [{ when: "format", times: 2, steps }] })
  const first = await turn(server, { prompt: "format", on: { thinkingDelta: (_, send) => inject(send) } })
  const second = await turn(server, { history: [entry("user", "format"), entry("user", "Use tabs")], ...resume })
  expect([first.text, second.text, second.log.prompt]).toEqual(["Use tabs", "Use tabs", "format"])
})
