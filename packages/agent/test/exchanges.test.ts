import { expect, it } from "vitest"
import { encodeExchanges, exchangesOf } from "../src/internal/request/exchanges.ts"
import { assistant, user } from "../src/Message.ts"

const options = {
  parts: ["text", "tool-call"],
  maxValueDepth: 100,
  replayedBytes: Infinity,
  naming: { renames: new Map(), context: { tools: [] } },
}
const call = () => ({ role: "assistant", content: [{ type: "tool-call", id: "c", name: "t", args: {} }] })
const result = () => ({ role: "tool", id: "c", name: "t", content: [], isError: false })

const idsOf = (history, isStored: boolean) => {
  const encoded = encodeExchanges(exchangesOf(history, isStored), options)
  const hex = (id) => Buffer.from(id).toString("hex")
  return [encoded.flatMap(({ root }) => root.ids.map(hex)), encoded.flatMap(({ turns }) => turns.map(hex))]
}

it("does not encode the unchanged part of a stored history again", () => {
  const history = [user("1"), assistant("a"), user("2"), assistant("b")]
  const [first] = encodeExchanges(exchangesOf(history, true), options)
  history.push(user("3"))
  expect(encodeExchanges(exchangesOf(history, true), options)[0]).toBe(first)
})

it("gives the ids of a fresh encoding, however a stored history grows, shrinks or is edited", () => {
  let seed = 1
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit
  const pieces = [() => [user(`${seed}`)], () => [assistant(`${seed}`)], () => [call(), result()], () => [user(" ")]]
  const history = [user("first")]
  for (let round = 0; round < 200; round++) {
    const from = below(4) === 0 ? 1 + below(history.length) : history.length
    history.splice(from, below(6), ...pieces[below(pieces.length)]())
    history.length = Math.min(history.length, 12)
    expect(idsOf(history, true)).toEqual(idsOf(history, false))
  }
})
