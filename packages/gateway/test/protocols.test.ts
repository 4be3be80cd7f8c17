import { describe, expect, it } from "vitest"
import { assistant, protocols, result, step, system, user } from "./protocols.ts"
import { always, call, FULL, say, start, think } from "./support.ts"

const calls = ["a", "b"].map((id) => ({ id, name: "lookup", args: { key: id } }))

it.each([
  ["a prompt with an image", [user("What is this?", true)], { system: "Be brief." }, /Be brief/],
  ["earlier turns with reasoning", [user("A fruit?"), assistant("Plum.", [], "Purple."), user("Another?")], {}, /Plum/],
  ["two prompts in a row", [user("I am in /tmp."), user("Where am I?")], {}, /in \/tmp/],
  [
    "parallel calls and an image among the results",
    [user("go"), assistant("Looking.", calls), result("a", "one"), result("b", "two", true)],
    {},
    /two/,
  ],
  [
    "words after the results",
    [user("go"), assistant("", calls), result("a", "1"), result("b", "2"), user("Stop.")],
    {},
    /Stop/,
  ],
  ["only a system message", [system("Write a poem.")], {}, /Write a poem/],
  [
    "a system message between a call and its result",
    [user("go"), assistant("", [calls[0]]), system("Mind the time."), result("a", "1")],
    {},
    /Mind the time.<\/system_reminder>\\+n1/,
  ],
  ["a vendor's tool", [user("go")], { vendorTool: "web_search" }, /do not have these tools.*web_search/],
  ["a call to some tool that is required", [user("go")], { choice: "required" }, /must call/],
  ["a call to one tool that is required", [user("go")], { choice: "lookup" }, /must call/],
  ["no call that is allowed", [user("go")], { choice: "none" }, /"tools":\[\]/],
  ["a schema for the answer", [user("go")], { json: { title: "Fruit" } }, /Fruit/],
])("gives the service the same history from each protocol: %s", async (_, entries, settings, mark) => {
  const seen = []
  for (const protocol of protocols) {
    const gateway = await start(always(say("ok")))
    await step(gateway, protocol, entries, settings)
    const [{ model, prompt, isResume, images, history, rules, tools }] = gateway.service.runs()
    seen.push({ model, prompt, isResume, images, history, rules, tools })
  }
  expect(seen).toEqual([seen[0], seen[0], seen[0]])
  expect(JSON.stringify(seen[0])).toMatch(mark)
  expect(JSON.stringify(seen[0])).not.toContain("Purple")
})

describe.each(protocols)("$name", (protocol) => {
  const LOOP = always(
    think("Hm."),
    say("Looking."),
    call("a", "lookup", { key: "a" }),
    call("b"),
    say("{{a}} and {{b}}"),
  )
  const answered = (reply) => [reply, ...reply.calls.map(({ id }) => result(id, id.toUpperCase()))]

  it.each([true, false])("runs parallel calls on one Run, and repeats a resent step (stream: %s)", async (stream) => {
    const gateway = await start(LOOP)
    const first = await step(gateway, protocol, [user("go")], { stream })
    expect(first).toMatchObject({ thinking: "Hm.", text: "Looking.", calls: [calls[0], { id: "b", args: {} }] })
    expect((await step(gateway, protocol, [user("go")], { stream })).calls).toEqual(first.calls)
    for (const _ of ["sent", "resent"]) {
      const last = await step(gateway, protocol, [user("go"), ...answered(first)], { stream })
      expect(last).toMatchObject({ text: "A and B", calls: [] })
    }
    expect(gateway.service.runs()).toHaveLength(1)
  })

  it("stays on one Run however the host groups the text of an answer", async () => {
    const gateway = await start(
      always(say("Looking."), call("a"), { type: "await" }, call("b"), say("{{a}} and {{b}}")),
    )
    const first = await step(gateway, protocol, [user("go")])
    const split = [assistant("Look"), ...answered({ ...first, text: "ing." })]
    const second = await step(gateway, protocol, [user("go"), ...split])
    const last = await step(gateway, protocol, [user("go"), ...answered(first), ...answered(second)])
    expect([last.text, gateway.service.runs().length]).toEqual(["A and B", 1])
  })

  it("hands a system message after a result to the open Run", async () => {
    const gateway = await start(LOOP)
    const first = await step(gateway, protocol, [user("go")])
    const last = await step(gateway, protocol, [user("go"), ...answered(first), system("Lint failed.")])
    expect(last.text).toMatch(/^A and B\s+<system_reminder>Lint failed/)
    expect(gateway.service.runs()).toHaveLength(1)
    expect(last.headers["request-id"]).toMatch(/^req_/)
  })

  it("goes on from the history after a restart in mid-loop", async () => {
    const gateway = await start(LOOP)
    const first = await step(gateway, protocol, [user("go")])
    await gateway.restart()
    expect((await step(gateway, protocol, [user("go"), ...answered(first)])).text).toBe("A and B")
    expect(gateway.service.runs()).toMatchObject([{ isOpen: false }, { isResume: true }])
  })

  it("hands over one call at a time when asked to", async () => {
    const gateway = await start(LOOP)
    const [chat, batches] = [[user("go")], []]
    for (let round = 0; round < 3; round++) {
      const reply = await step(gateway, protocol, chat, { isSerial: true })
      batches.push(reply.calls.map(({ id }) => id))
      chat.push(...answered(reply))
    }
    expect([batches, chat.at(-1).text, gateway.service.runs().length]).toEqual([[["a"], ["b"], []], "A and B", 1])
  })

  it.each([true, false])("counts the context once, and keeps the bill apart (stream: %s)", async (stream) => {
    const billed = { inputTokens: 240_000, outputTokens: 7, cacheReadTokens: 180_000 }
    const context = { type: "checkpoint", usedTokens: 60_000, maxTokens: 200_000 }
    const gateway = await start(always(context, say("ok"), context, { type: "end-turn", ...billed }))
    const { promptTokens, cursor } = await step(gateway, protocol, [user("go")], { stream })
    expect(promptTokens).toBeCloseTo(60_000, -2)
    expect(cursor).toMatchObject({ billed, contextLimit: 200_000 })
  })

  it("drops a vendor's tool with a warning", async () => {
    const gateway = await start(always(say("ok")))
    const { headers, cursor } = await step(gateway, protocol, [user("go")], { vendorTool: "web_search\r\nü" })
    expect(headers["x-caretwire-ignored"]).toBe("web_search???")
    expect(cursor.notices).toEqual([{ kind: "warning", text: expect.stringContaining("web_search") }])
    expect(gateway.service.runs()[0].tools).toMatchObject([{ name: "lookup" }])
  })

  it("lets the effort in a model's id win over the host's, and only warns of one that the model lacks", async () => {
    const gateway = await start({ ...always(say("ok")), models: ["gpt-5.4-high", "gpt-5.4-medium", "composer-2.5"] })
    await gateway.send("/models")
    await step(gateway, protocol, [user("go")], { model: "gpt-5.4-high", effort: "medium" })
    const [{ model, parameters }] = gateway.service.runs()
    expect(JSON.stringify({ model, parameters })).toContain("high")
    const { cursor } = await step(gateway, protocol, [user("go")], { effort: "medium" })
    expect(cursor.notices).toMatchObject([{ kind: "warning" }])
  })

  it("only warns of an effort that it has never heard of", async () => {
    const { headers } = await step(await start(always(say("ok"))), protocol, [user("go")], { effort: "ultra" })
    expect(headers["x-caretwire-ignored"]).toContain("effort")
  })

  it("ends a broken stream with an error event, and never with its last event", async () => {
    const { send } = await start(always(say("Hel"), { type: "truncate" }))
    const { status, body } = await send(protocol.path, { ...protocol.body([user("go")]), stream: true })
    const last = body.at(-1)
    expect([status, (last.response ?? last).error]).toMatchObject([200, { type: "api_error" }])
  })

  it("gives a stream that fails before any output its own status", async () => {
    const { send } = await start(always({ type: "error", code: "not_found", kind: "BAD_MODEL_NAME" }))
    const reply = await send(protocol.path, { ...protocol.body([user("go")]), stream: true })
    expect(reply).toMatchObject({ status: 404, body: { error: { cursor: { reason: "UnknownModel" } } } })
  })

  it("reports a full context in the words on which its clients compact", async () => {
    const { send } = await start(always(FULL))
    const words =
      protocol.name === "Messages"
        ? { message: expect.stringMatching(/^prompt is too long/) }
        : { message: expect.stringContaining("exceeds the context window"), code: "context_length_exceeded" }
    expect(await send(protocol.path, protocol.body([user("go")]))).toMatchObject({
      status: 400,
      body: { error: { type: "invalid_request_error", ...words } },
    })
  })

  it.each([true, false])("cancels the turn of a client that leaves (stream: %s)", async (stream) => {
    const { open, service } = await start(always(say("So far"), { type: "stall" }))
    const leaving = new AbortController()
    const reply = open(protocol.path, { ...protocol.body([user("go")]), stream }, { signal: leaving.signal })
    await expect.poll(() => service.runs()[0]?.played, { interval: 5 }).toContain("stall")
    leaving.abort()
    await expect(reply.then((response) => response.text())).rejects.toThrow("aborted")
    await expect.poll(service.runs, { interval: 5 }).toMatchObject([{ isCancelled: true, isOpen: false }])
  })
})

it.each(protocols)("$name keeps a turn that only a system message began on one Run", async (protocol) => {
  const gateway = await start(always(call("a"), say("Got {{a}}")))
  const first = await step(gateway, protocol, [system("Look it up.")])
  expect((await step(gateway, protocol, [system("Look it up."), first, result("a", "1")])).text).toBe("Got 1")
  expect(gateway.service.runs()).toHaveLength(1)
})
