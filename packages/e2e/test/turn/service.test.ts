import { Message } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { Effect, Metric } from "effect"
import { call, outline, runs, say, simulated, turn, worker } from "./support.ts"

const ok = { steps: [say("ok")], times: "always" }

it.effect("the system prompt applies on every turn and on a resume, and is never stored", () =>
  Effect.gen(function* () {
    const options = { system: "Speak Latin.", conversation: "c", tools: worker().tools }
    yield* turn(options)
    yield* turn(options)
    yield* turn({ conversation: "c" })
    const all = yield* runs
    expect(all.map(({ instructions }) => instructions.join().includes("Speak Latin."))).toEqual([
      true,
      true,
      true,
      false,
    ])
    expect([all[0].history.length, JSON.stringify(all[3].history).includes("Latin")]).toEqual([1, false])
  }).pipe(simulated([{ steps: [call("a"), { type: "await" }, { type: "drop" }] }, ok])),
)

it.effect("a tool with an unsafe or built-in name goes by a safe one on the wire alone", () =>
  Effect.gen(function* () {
    const names = ["shelf.count", "shelf_count", "shelf/count", "READ", "app_READ", "größe", `${"long".repeat(20)}_a`]
    const tools = names.map((name) => ({ name, run: () => Effect.succeed(name) }))
    yield* turn({ tools })
    const advertised = (yield* runs)[0].tools.map(({ name }) => name)
    expect([
      new Set(advertised).size,
      advertised.filter((name) => !/^[\w-]{1,64}$/.test(name) || name === "READ"),
    ]).toEqual([7, []])
    const steps = advertised.flatMap((name, n) => [
      call(`c${n}`, n % 2 ? name : `mcp_caretwire_${name}`),
      { type: "await" },
    ])
    const { of } = yield* simulated([{ steps: [...steps, say("ok")] }])(turn({ tools }))
    expect(of("tool-result").map(({ name, content }) => [name, content[0].text])).toEqual(
      names.map((name) => [name, name]),
    )
    yield* turn({ tools, history: of("finish")[0].messages })
    const replayed = (yield* runs)[1].history.filter(({ role }) => role === "tool")
    expect(replayed.map(({ content }) => content[0].toolName)).toEqual(advertised)
  }).pipe(simulated([ok])),
)

it.effect("a call id that an earlier turn used is not repeated in the history", () =>
  Effect.gen(function* () {
    for (let count = 0; count < 3; count++) yield* turn({ conversation: "c", tools: worker().tools })
    const last = (yield* runs)[2]
    expect([outline(last).filter((line) => line.includes("call ")), last.violations]).toEqual([
      ["assistant: call c", "assistant: call c_2"],
      [],
    ])
  }).pipe(simulated([{ steps: [call("c"), say("ok")], times: "always" }])),
)

it.effect(
  "a stored history is sent as the same history given by hand would be, after any change of tools or model",
  () =>
    Effect.gen(function* () {
      const history = []
      for (const options of [{}, { tools: [] }, { model: "gpt-5.4-high" }, { system: "Be brief." }]) {
        const own = { tools: [{ name: "work", run: () => Effect.succeed("done") }], ...options }
        const { of } = yield* turn({ ...own, conversation: "c" })
        yield* turn({ ...own, history })
        const [stored, given] = (yield* runs).slice(-2)
        expect(stored.history).toEqual(given.history)
        history.push(...of("finish")[0].messages)
      }
    }).pipe(
      simulated([
        {
          match: { tools: ["work"] },
          steps: [{ type: "thinking", text: "hm" }, call("c"), say("ok")],
          times: "always",
        },
        ok,
      ]),
    ),
)

it.effect("a retired default is followed once, with a notice, and a named model never", () =>
  Effect.gen(function* () {
    const { of, text } = yield* turn({ retries: 0 })
    expect([text, of("notice")[0].text]).toEqual(["ok", expect.stringMatching(/retired.*composer-3/)])
    expect((yield* turn({ model: "composer-2.5" })).error.message).toContain("composer-3")
    expect((yield* runs).map(({ model }) => model)).toEqual(["composer-2.5", "composer-3", "composer-2.5"])
  }).pipe(simulated([ok], { scenario: { retiredModels: { "composer-2.5": "composer-3" } } })),
)

it.effect("Auto says which model it chose", () =>
  Effect.gen(function* () {
    expect((yield* turn({ model: "auto" })).of("model")).toEqual([{ type: "model", name: "Grok" }])
  }).pipe(simulated([ok], { scenario: { routedModel: "Grok" } })),
)

it.effect("an empty resume is asked again by a message that is not stored", () =>
  Effect.gen(function* () {
    const result = { role: "tool", id: "a", name: "work", content: [say("340 g")], isError: false }
    const history = [
      Message.user("Weight?"),
      { role: "assistant", content: [{ type: "tool-call", id: "a", name: "work", args: {} }] },
      result,
    ]
    const { of } = yield* turn({ prompt: undefined, history })
    expect([(yield* runs).map(({ isResume }) => isResume), of("finish")[0].messages]).toEqual([
      [true, false],
      [Message.assistant("ok")],
    ])
  }).pipe(simulated([{ match: { isResume: true }, steps: [] }, ok])),
)

it.effect("a turn's metrics have the conventions' names, units and operation", () =>
  Effect.gen(function* () {
    yield* turn({})
    const metrics = (yield* Metric.snapshot).filter(({ id }) => id.startsWith("gen_ai."))
    expect(
      new Set(metrics.map(({ id, attributes }) => `${id} ${attributes.unit} ${attributes["gen_ai.operation.name"]}`)),
    ).toEqual(
      new Set([
        "gen_ai.client.operation.time_to_first_chunk s invoke_agent",
        "gen_ai.client.operation.duration s invoke_agent",
        "gen_ai.client.token.usage {token} invoke_agent",
      ]),
    )
  }).pipe(simulated([ok])),
)
