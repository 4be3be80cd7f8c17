import { expect, it } from "vitest"
import { PlainText } from "../../src/internal/workspace/commands/PlainText.ts"

const plain = (...pieces) => {
  const screen = new PlainText()
  return pieces.map((piece) => screen.add(piece)).join("") + screen.held
}

it("makes output plain, wherever it is cut into pieces", () => {
  const raw = "\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07a\x1b]8;;http://x\x1b\\b\x1b(B\x00\n\r1%\r2%\n\té"
  for (let at = 0; at <= raw.length; at++) expect(plain(raw.slice(0, at), raw.slice(at))).toBe("red\nab\n2%\n\té")
})

it.each([
  ["a carriage return before each state", (n) => `\rstep ${n}`, "step 999"],
  ["a carriage return after each state", (n) => `step ${n}\r`, "step 999"],
  ["a move to the first column", (n) => `\x1b[2K\x1b[1Gstep ${n}`, "step 999"],
  ["a long move to the left", (n) => `\x1b[1000Dstep ${n}`, "step 999"],
  ["backspaces", (n) => (n === 0 ? "at 0" : `\b${n % 10}`), "at 0\nat 9"],
  ["moves up", (n) => `${n === 0 ? "" : "\x1b[2A"}\x1b[2Ka ${n}\n\x1b[2Kb ${n}\n`, "a 0\nb 0\na 999\nb 999\n"],
  ["erased lines", (n) => `${"\x1b[2K\x1b[1A".repeat(n && 2)}\x1b[Ga ${n}\nb ${n}\n`, "a 0\nb 0\na 999\nb 999\n"],
])("gives the last state of what is redrawn with %s", (_, frame, expected) => {
  expect(plain(...Array.from({ length: 1_000 }, (_, n) => frame(n)))).toBe(expected)
})

it("passes a prompt on at once, and holds no endless line", () => {
  const screen = new PlainText()
  expect(screen.add("\x1b[1mName? ")).toBe("Name? ")
  expect(screen.add(`\n\r${"x".repeat(100_000)}`)).toHaveLength(100_001)
  expect(screen.held).toBe("")
})
