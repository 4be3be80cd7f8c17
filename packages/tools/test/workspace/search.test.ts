import { symlinkSync, utimesSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { open } from "./support.ts"

const linesOf = ({ files }) =>
  files.flatMap(({ path, lines }) => lines.map((l) => [path, l.number, l.text].join(l.isContext ? "-" : ":")))

describe("glob", () => {
  const tree = { "a.ts": "", "b.md": "", "src/c.ts": "\0", "src/ui/d.tsx": "", ".ci/e.ts": "", ".git/f.ts": "" }

  it.each([
    [{ glob: "*.ts" }, [".ci/e.ts", "a.ts", "src/c.ts"]],
    [{ glob: "src/**/*.{ts,tsx}" }, ["src/c.ts", "src/ui/d.tsx"]],
    [{ glob: "./*.ts" }, ["a.ts"]],
    [{ glob: "!*.ts" }, ["b.md", "src/ui/d.tsx"]],
    [{ glob: "!src" }, [".ci/e.ts", "a.ts", "b.md"]],
    [{ glob: "ui/*", path: "src" }, ["src/ui/d.tsx"]],
    [{ glob: "src/*", path: "src" }, ["src/c.ts"]],
    [{ glob: "*.none" }, []],
  ])("finds %j", async (request, files) => {
    expect(await (await open(tree)).call("glob", request)).toEqual({ files, isTruncated: false })
  })

  it("takes an absolute glob, pages, and follows no link", async () => {
    const { call, at } = await open(tree)
    symlinkSync(".", at("loop"))
    expect((await call("glob", { glob: at("src/*.ts") })).files).toEqual(["src/c.ts"])
    expect(await call("glob", { glob: "*.ts", offset: 1, limit: 1 })).toEqual({ files: ["a.ts"], isTruncated: true })
    expect(await call("glob", { glob: "loop/*" })).toEqual({ files: [], isTruncated: false })
  })

  it.each(["out/\n*.log\n", "\uFEFFout/\r\n# logs\r\n*.log  \r\n"])("honours the ignore file %j", async (ignore) => {
    const files = { "a.log": "", "out/b.log": "", "src/c.log": "", "src/keep.log": "", "src/.gitignore": "!keep.log" }
    const { call } = await open({ ...files, ".gitignore": ignore })
    expect((await call("glob", { glob: "*.log" })).files).toEqual(["src/keep.log"])
    expect((await call("glob", { glob: "*.log", path: "src" })).files).toEqual(["src/keep.log"])
    expect((await call("glob", { glob: "*.log", path: "out" })).files).toEqual(["out/b.log"])
  })
})

it.each([
  [{ descending: true }, ["z", "m/n", "b", "a"]],
  [{ sort: "modified" }, ["b", "a", "z", "m/n"]],
  [{ sort: "modified", descending: true }, ["m/n", "a", "z", "b"]],
  [{ sort: "modified", descending: true, offset: 1, limit: 2 }, ["a", "z"]],
  [{ sort: "accessed", limit: 1 }, ["m/n"]],
])("both searches give their files in the order %j", async (order, paths) => {
  const { call, at } = await open({ a: "x", b: "x", "m/n": "x", z: "x" })
  for (const [path, time] of Object.entries({ a: 2, b: 1, "m/n": 3, z: 2 })) utimesSync(at(path), 9 - time, time)
  expect((await call("glob", { glob: "*", ...order })).files).toEqual(paths)
  expect((await call("grep", { pattern: "x", ...order })).files.map(({ path }) => path)).toEqual(paths)
})

describe("grep", () => {
  const tree = { "a.ts": "\uFEFFone\r\nTwo f(x)\r\nthree\r\ntwo", "b.py": "1\n2\ntwo\n4\n5\n", bin: "two\0" }

  it.each([
    [{ pattern: "two" }, ["a.ts:4:two", "b.py:3:two"]],
    [{ pattern: "^(one|three)$" }, ["a.ts:1:one", "a.ts:3:three"]],
    [{ pattern: "two", ignoreCase: true, type: "typescript" }, ["a.ts:2:Two f(x)", "a.ts:4:two"]],
    [{ pattern: "f(x)", literal: true }, ["a.ts:2:Two f(x)"]],
    [{ pattern: "f\\(x\\)" }, ["a.ts:2:Two f(x)"]],
    [{ pattern: "^$" }, []],
    [{ pattern: "^th[^\\n]+|\\\\n" }, ["a.ts:3:three"]],
    [{ pattern: "\\n", literal: true }, []],
    [{ pattern: "two", path: "b.py", before: 1, after: 1 }, ["b.py-2-2", "b.py:3:two", "b.py-4-4"]],
    [
      { pattern: "[14]", after: 1, before: 2, glob: "*.py" },
      ["b.py:1:1", "b.py-2-2", "b.py-3-two", "b.py:4:4", "b.py-5-5"],
    ],
    [{ pattern: "x\\)\\nthr", multiline: true }, ["a.ts:2:Two f(x)", "a.ts:3:three"]],
    [{ pattern: "^2.*4\\n", multiline: true }, ["b.py:2:2", "b.py:3:two", "b.py:4:4"]],
    [{ pattern: "two", offset: 1 }, ["b.py:3:two"]],
  ])("finds %j", async (request, lines) => {
    const result = await (await open(tree)).call("grep", request)
    expect([linesOf(result), result.isTruncated]).toEqual([lines, false])
  })

  it.each([
    ["docker", ["ci/Dockerfile.dev"]],
    ["make", ["Makefile", "rules.mk"]],
    ["cmake", ["CMakeLists.txt"]],
  ])("knows the files of the type %s by name", async (type, paths) => {
    const { call } = await open({ "CMakeLists.txt": "x", Makefile: "x", "ci/Dockerfile.dev": "x", "rules.mk": "x" })
    expect((await call("grep", { pattern: "x", type })).files.map(({ path }) => path)).toEqual(paths)
  })

  it("counts, lists files, and says when a limit left some out", async () => {
    const { call } = await open(tree)
    const summary = async (request) => {
      const { files, isTruncated } = await call("grep", { pattern: "o", ...request })
      return [...files.map(({ path, count }) => `${path} ${count}`), isTruncated]
    }
    expect(await summary({ mode: "count" })).toEqual(["a.ts 3", "b.py 1", false])
    expect(await summary({ mode: "count", offset: 1 })).toEqual(["b.py 1", false])
    expect(await summary({ mode: "files", limit: 1 })).toEqual(["a.ts 1", true])
    expect(await summary({ limit: 2 })).toEqual(["a.ts 2", true])
    expect(await summary({ limit: 4 })).toEqual(["a.ts 3", "b.py 1", false])
  })

  it.each(["néedle", "n.edle"])("finds %s across two chunks, and shows that part of a long line", async (pattern) => {
    const { call } = await open({ f: `a\n${"x".repeat(256 * 1024 - 4)}néedle${"y".repeat(1000)}\n` })
    const [line] = (await call("grep", { pattern })).files[0].lines
    expect(line).toMatchObject({ number: 2, isTruncated: true, text: expect.stringMatching(/^x{100}néedley{394}$/) })
  })

  it("stops at the limit on output", async () => {
    const { call } = await open({ f: "match\n".repeat(500) }, { limits: { outputChars: 130 } })
    expect(await call("grep", { pattern: "match" })).toMatchObject({ files: [{ count: 10 }], isTruncated: true })
  })

  it("ends on patterns and globs that make a backtracking matcher run for ever", async () => {
    const { call } = await open({ ["a".repeat(200)]: `${"a".repeat(50_000)}!\n` })
    expect((await call("grep", { pattern: "(a+)+$" })).files).toEqual([])
    expect((await call("glob", { glob: `${"*a".repeat(40)}b` })).files).toEqual([])
  })

  it("says so when a line is too long for so large a pattern", async () => {
    const { call } = await open({ f: `${"a".repeat(20_000)}b\n` })
    expect(await call("grep", { pattern: "(x?){999}b" })).toEqual({ files: [], isTruncated: true })
  })

  it.each([
    [{ pattern: "f(" }, /^InvalidRequest: .*missing closing \)/],
    [{ pattern: "(?=a)" }, /no look-around/],
    [{ pattern: "one\\r?\\nTwo" }, /Set multiline/],
    [{ pattern: "1\n2", literal: true }, /Set multiline/],
    [{ pattern: "" }, /Give a pattern/],
    [{ pattern: "a".repeat(2_001) }, /^TooLarge/],
    [{ pattern: "a{1000}".repeat(11) }, /too complex/],
    [{ pattern: "a", glob: "../*" }, /^InvalidRequest/],
    [{ pattern: "a", path: "none" }, /^NotFound/],
    [{ pattern: "a", path: "bin" }, /^NotText/],
  ])("explains bad request %#", async (request, message) => {
    expect(await (await open(tree)).refusal("grep", request)).toMatch(message)
  })
})
