/** The pure parts of Steps: the rules that match a step, stop sequences and the packing of a history. */
import { readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, it } from "@effect/vitest"
import { Effect, Random } from "effect"
import { normalise } from "../src/internal/history/repair.ts"
import { keysOf, sequelKey } from "../src/internal/steps/keys.ts"
import { isRepeatable, matchStep, RULES } from "../src/internal/steps/matchStep.ts"
import { StopSequences } from "../src/internal/steps/StopSequences.ts"
import { packHistory } from "../src/internal/steps/turnOptions.ts"
import * as Message from "../src/Message.ts"

/** Runs a property with dice that are the same in every run. */
const forSeeds = (count, property) => {
  for (let seed = 0; seed < count; seed++) {
    const random = Effect.runSync(Random.withSeed(Effect.service(Random.Random), seed))
    const below = (limit) => Math.floor(random.nextDoubleUnsafe() * limit)
    const oneOf = (...items) => items[below(items.length)]
    const listOf = (limit, make) => Array.from({ length: below(limit + 1) }, (_, index) => make(index))
    try {
      property({ below, oneOf, listOf })
    } catch (cause) {
      throw new Error(`The property fails with the seed ${seed}.`, { cause })
    }
  }
}

const text = (value) => ({ type: "text", text: value })
const calling = (ids) => ({
  role: "assistant",
  content: ids.map((id) => ({ type: "tool-call", id, name: "t", args: {} })),
})
const result = (id, value = "done") => ({ role: "tool", id, name: "t", content: [text(value)], isError: false })

/**
 * Hosts that are much alike go on, resend, edit and interleave their chats. Each kept item carries its request in the
 * clear, so that the decisions are judged without the digests on which they rest.
 */
it("matches each step as the history demands, however hosts interleave", () => {
  const used = new Set()
  forSeeds(40, ({ below, oneOf }) => {
    const kept = { parked: [], outcomes: [], chats: [] }
    const remove = (item) =>
      Object.values(kept).forEach((list) => list.includes(item) && list.splice(list.indexOf(item), 1))
    const asked = []
    const ready = []
    for (let move = 0; move < 25; move++) {
      const fresh = {
        account: oneOf("a", "b"),
        chatId: oneOf(undefined, "x"),
        model: "m",
        messages: [Message.user("hi")],
      }
      const next = ready.length > 0 ? ready.splice(below(ready.length), 1)[0] : fresh
      const request = oneOf(
        next,
        next,
        next,
        fresh,
        oneOf(fresh, ...asked.slice(-2)),
        { ...oneOf(fresh, ...asked.slice(-2)), seed: move },
        oneOf(
          { ...next, model: "other" },
          { ...next, account: "c" },
          { ...next, messages: [...next.messages, Message.user("more")] },
          { ...next, messages: next.messages.with(0, Message.user("edited")) },
          { ...next, messages: next.messages.at(-2)?.role === "tool" ? next.messages.slice(0, -1) : next.messages },
        ),
      )
      asked.push(request)
      const keys = keysOf(request.account, request)
      const decision = matchStep(kept, keys)
      const rule = RULES.find(({ apply }) => apply(kept, keys))
      used.add(rule)
      expect(decision._tag).toBe(rule?.does ?? "Start")

      const same = (a, b) => JSON.stringify(a) === JSON.stringify(b)
      const isAwaitedBy = (run) =>
        same([run.request.account, run.request.model], [request.account, request.model]) &&
        same(request.messages, [...run.request.messages, run.said, ...run.callIds.map((id) => result(id))])
      expect(decision._tag === "Continue").toBe(kept.parked.some(isAwaitedBy))
      if (decision._tag === "Continue") expect(isAwaitedBy(decision.parked)).toBe(true)
      if (decision._tag === "Repeat") expect(decision.outcome.request).toEqual(request)
      if (decision._tag === "Start") expect(kept.outcomes.some((outcome) => same(outcome.request, request))).toBe(false)
      if (decision.chat) {
        const { request: earlier, said } = decision.chat
        expect([earlier.account, ...earlier.messages, said]).toEqual([
          request.account,
          ...request.messages.slice(0, earlier.messages.length + 1),
        ])
      }
      for (const item of decision.forget) {
        expect(item.request.account).toBe(request.account)
        if (item.kind === "parked") expect(request.messages.some(({ id }) => item.callIds.includes(id))).toBe(true)
      }

      for (const item of [decision.parked, decision.chat, ...decision.forget]) remove(item)
      if (decision._tag === "Repeat") continue
      const depth = request.messages.length
      const callIds = oneOf([], [`c${depth}`], [`c${depth}`, `d${depth}`])
      const said = callIds.length > 0 ? calling(callIds) : Message.assistant(oneOf("Yes", "No"))
      const answered = { keys, sequel: sequelKey(keys.account, keys.history, said), request, said }
      const hasCalls = callIds.length > 0
      if (isRepeatable(keys, hasCalls)) kept.outcomes.push({ ...answered, kind: "outcome", hasCalls })
      if (hasCalls) kept.parked.push({ ...answered, kind: "parked", callIds, allowsWeb: false })
      else kept.chats.push({ ...answered, kind: "chat" })
      const reply = hasCalls ? callIds.map((id) => result(id)) : [Message.user("And?")]
      ready.push({ ...request, messages: [...request.messages, said, ...reply] })
    }
  })
  expect(used).toEqual(new Set([...RULES, undefined]))
})

it("cuts at the first stop sequence, wherever the deltas divide the text", () =>
  forSeeds(500, ({ oneOf, listOf }) => {
    const word = (limit) => listOf(limit, () => oneOf("a", "a", "b", "🙂")).join("")
    const [sequences, deltas] = [listOf(3, () => word(5)), listOf(8, () => word(4))]
    const whole = deltas.join("")
    const [first] = sequences
      .filter((sequence) => sequence !== "" && whole.includes(sequence))
      .sort((a, b) => whole.indexOf(a) + a.length - whole.indexOf(b) - b.length || b.length - a.length)
    const stops = new StopSequences(sequences)
    const pieces = deltas.map((delta) => (stops.found === undefined ? stops.feed(delta) : ""))
    expect([pieces.join("") + stops.flush(), stops.found]).toEqual([
      first ? whole.slice(0, whole.indexOf(first)) : whole,
      first,
    ])
    expect(pieces.every((piece) => piece.isWellFormed())).toBe(true)
  }))

it("packs a history under the ceiling, and keeps every text and image in order", () =>
  forSeeds(60, ({ below, listOf }) => {
    let count = 0
    const mark = () => `<${count++}>`
    const image = () => ({ type: "image", mediaType: `image/${mark()}`, data: Uint8Array.of(1) })
    const turn = () => [
      Message.user(mark(), listOf(1, image)),
      ...listOf(3, () => {
        const ids = [`c${count}`, ...listOf(2, (index) => `c${count}-${index}`)]
        return [calling(ids), ...ids.map((id) => result(id, mark()))]
      }).flat(),
      Message.assistant(mark()),
    ]
    const history = [...listOf(20, turn).flat(), Message.user(mark())]
    const ceiling = 10 + below(40)
    const packed = packHistory(history, ceiling)
    const marks = (messages) => JSON.stringify(messages).match(/<\d+>/g)
    expect(marks(packed)).toEqual(marks(history))
    expect(packed.length + 2).toBeLessThanOrEqual(ceiling)
    expect(packed.at(-1)).toBe(history.at(-1))
    expect(normalise(packed)).toEqual({ messages: packed, orphans: [] })
  }))

it("keeps the packed entry the same over many turns, for the vendor's cache", () => {
  const turn = (index) => [Message.user(`q${index}`), Message.assistant(`a${index}`)]
  const first = (turns) =>
    packHistory([...Array.from({ length: turns }, (_, index) => turn(index)).flat(), Message.user("go")], 192)[0]
  expect(first(100)).toEqual(first(140))
})

it("the page on Steps shows the rules as they are", async () => {
  const page = fileURLToPath(new URL("../../../docs/steps.md", import.meta.url))
  const table = [
    "| | the request | decision | what happens |",
    "|---|---|---|---|",
    ...RULES.map(({ when, does, effect }, index) => `| ${index + 1} | ${when}. | ${does} | ${effect}. |`),
    "| | Anything else. | Start | A Run starts from the history alone. |",
  ]
  const arrows = RULES.flatMap(({ when, does }, index) => [
    `  rule${index + 1}["${when}?"] -- yes --> ${does}([${does}])`,
    `  rule${index + 1} -- no --> ${index + 1 < RULES.length ? `rule${index + 2}` : "Start"}`,
  ])
  const drawn = [...table, "", "```mermaid", "flowchart TD", ...arrows, "```", ""].join("\n")
  const redrawn = readFileSync(page, "utf8").replace(/(?<=<!-- rules -->\n)[^]*?(?=<!-- \/rules -->)/, drawn)
  expect(redrawn).toContain(drawn)
  await expect(redrawn).toMatchFileSnapshot(page)
})
