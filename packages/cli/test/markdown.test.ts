import { readFileSync } from "node:fs"
import { expect, it } from "vitest"
import { MarkdownStream } from "../src/chat/markdown.ts"

const render = (pieces, columns = 30, paint = (style, text) => `<${style[0]}>${text}</>`) => {
  const stream = new MarkdownStream(paint, () => columns)
  return [...pieces.flatMap((piece) => stream.write(piece)), ...stream.end()].join("\n")
}
const plain = (_, text) => text

it.each([
  ["# Title\r\n\r\n\r\nSome **bold** `a<b>`", "<b>Title</>\n\nSome <b>bold</> <c>a<b></>"],
  ["[here](http://a.b) http://c.d", "here (<u>http://a.b</>) http://c.d"],
  ["in ~/a and ~/b, <T> 2 * 3 \\*", "in ~/a and ~/b, <T> 2 * 3 *"],
  ["9. a\n\n10. b\n    - [x] c\n\nend", "9. a\n\n10. b\n    • [x] c\n\nend"],
  ["````md\n```\n# a\n\n```\n````\n# b", "  <c>```</>\n  <c># a</>\n\n  <c>```</>\n<b>b</>"],
  ["- a\n  ```\n  # b\n  ```\n> c", "• a\n    <c># b</>\n<d>│</> c"],
  ["[a]: http://b\n\n<div>c</div>", "[a]: http://b\n\n<div>c</div>"],
])("renders %j", (source, wanted) => expect(render([source], 60)).toBe(wanted))

it("aligns a table that fits, and lists the rows of one that does not", () => {
  const source = "Sizes:\n| name | size |\n|---|--:|\n| 字.txt | 1 |\n| b.txt | 1000000 |"
  expect(render([source], 30, plain)).toBe("Sizes:\nname       size\n──────  ───────\n字.txt        1\nb.txt   1000000")
  expect(render([source], 14, plain)).toBe("Sizes:\nname: 字.txt\nsize: 1\n\nname: b.txt\nsize: 1000000")
})

it("shows a block while it grows, and a fence's lines at once", () => {
  const stream = new MarkdownStream(plain, () => 30)
  expect([stream.write("- one\n- **tw"), stream.pending]).toEqual([[], ["• one", "• **tw"]])
  expect([stream.write("o**\n```\nlet\nco"), stream.pending]).toEqual([["• one", "• two", "  let"], ["  co"]])
})

it("loses no word of a real page, however it is cut", () => {
  const source = readFileSync(new URL("../../../docs/cli.md", import.meta.url), "utf8")
  const whole = render([source], 40, plain)
  expect(render(source.match(/[^]{1,7}/g), 40, plain)).toBe(whole)
  const words = (text) => new Set(text.replace(/^```.*/gm, "").match(/[a-z]+/gi))
  expect(words(whole)).toEqual(words(source))
})

it("lets no control character through, in pieces or as an entity", () => {
  const source = "a\u001B]0;t\u0007 `\u001B[2J` &#27;[2J &#x9b; [x](http://a/\u001B[H&#27;) \u202E\n```\n\u009Bm\n```"
  expect(render([...source], 30, plain)).not.toMatch(/(?!\n)[\p{Cc}\u202E]/u)
})

it("keeps text that is too long or too deep to parse as it is", () => {
  for (const source of [`${">".repeat(5000)} deep`, "*a ".repeat(100_000)]) expect(render([source])).toBe(source)
})
