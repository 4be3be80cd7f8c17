import { spawnSync } from "node:child_process"
import { chmodSync, existsSync, mkdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { open } from "./support.ts"

const linesOf = ({ files }) =>
  files.flatMap(({ path, lines }) => lines.map((l) => [path, l.number, l.text].join(l.isContext ? "-" : ":")))

const found = async ({ call }, request) => (await call("grep", request)).files.map(({ path }) => path)

const hasRipgrep = spawnSync("rg", ["--version"]).status === 0
afterEach(() => void vi.unstubAllEnvs())

describe.each(hasRipgrep ? ["embedded", "through ripgrep"] : ["embedded"])("%s", (engine) => {
  beforeEach(() => void (engine === "embedded" && vi.stubEnv("PATH", "")))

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
      [{ glob: "*.{md}" }, ["b.md"]],
      [{ glob: "{b.md,src/{c,ui/d}.ts{,x}}" }, ["b.md", "src/c.ts", "src/ui/d.tsx"]],
      [{ glob: "src/**" }, ["src/c.ts", "src/ui/d.tsx"]],
      [{ glob: "!ui/**", path: "src" }, ["src/c.ts"]],
      [{ glob: "[[:alpha:]].md" }, ["b.md"]],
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
      expect((await call("glob", { glob: "!.gitignore" })).files).toEqual(["src/keep.log"])
      expect((await call("glob", { glob: "**/*", path: "src" })).files).toEqual(["src/.gitignore", "src/keep.log"])
      expect((await call("glob", { glob: "*.log" })).files).toEqual(["a.log", "src/c.log", "src/keep.log"])
      expect((await call("glob", { glob: "*", path: "out" })).files).toEqual(["out/b.log"])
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
      [{ pattern: "(?x) t h r  # a comment\n e+" }, ["a.ts:3:three"]],
      [{ pattern: "\\<one\\>" }, ["a.ts:1:one"]],
      [{ pattern: "e\\r$" }, ["a.ts:1:one", "a.ts:3:three"]],
      [{ pattern: "\\Atwo\\z" }, ["a.ts:4:two", "b.py:3:two"]],
      [{ pattern: "^[\\d&&[^1-4]$]$" }, ["b.py:5:5"]],
      [{ pattern: "(?i)THREE|\\QF(x)\\E" }, ["a.ts:2:Two f(x)", "a.ts:3:three"]],
    ])("finds %j", async (request, lines) => {
      const result = await (await open(tree)).call("grep", request)
      expect([linesOf(result), result.isTruncated]).toEqual([lines, false])
    })

    it.each([
      ["docker", ["ci/Dockerfile.dev"]],
      ["make", ["Makefile", "rules.mk"]],
      ["cmake", ["CMakeLists.txt"]],
      ["solidity", ["jar.sol"]],
      ["sol", ["jar.sol"]],
      ["golang", []],
    ])("knows the files of the type %s by name", async (type, paths) => {
      const { call } = await open({
        "jar.sol": "x",
        "CMakeLists.txt": "x",
        Makefile: "x",
        "ci/Dockerfile.dev": "x",
        "rules.mk": "x",
      })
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

    it.each([
      ["\\bcafé\\b", "un café noir"],
      ["^\\w{3}$", "日本語"],
      ["[\\u4e00-\\u9fff]", "日本語"],
      ["(?i)CAFÉ", "café"],
      ["(?i)ask", "a\u017f\u212a"],
      ["interface{}", "interface{}"],
      ["^plum$", Buffer.from("\uFEFFplum\r\n", "utf16le")],
      ["^plum$", Buffer.from("\uFEFFplum\r\n", "utf16le").swap16()],
      ["plum", Buffer.from("caf\xe9 plum", "latin1")],
    ])("finds %s, as case %#", async (pattern, content) => {
      expect(await found(await open({ f: content, g: "cafés" }), { pattern })).toContain("f")
    })

    it("follows Git's ignore rules, of which a nested repository has its own", async () => {
      const names = [
        "a",
        "a.log",
        "a.tmp",
        "notes/a",
        "own",
        "inner/a.log",
        "inner/b",
        "inner/own",
        "src/a.log",
        "src/b",
      ]
      const project = await open({
        ...Object.fromEntries(names.map((name) => [name, "plum"])),
        ".git/info/exclude": "notes/\n",
        ".gitignore": "*.log\n",
        ".rgignore": "own\n",
        "inner/.git/info/exclude": "/b\n",
        "../config/git/ignore": "*.tmp\n",
      })
      vi.stubEnv("XDG_CONFIG_HOME", join(project.base, "config"))
      expect(await found(project, { pattern: "plum" })).toEqual(["a", "inner/a.log", "src/b"])
      expect(await found(project, { pattern: "plum", path: "src" })).toEqual(["src/b"])
      expect(await found(project, { pattern: "plum", path: "inner" })).toEqual(["inner/a.log"])
      expect(await found(project, { pattern: "plum", path: "notes" })).toEqual(["notes/a"])
    })

    it("tells nothing of hidden files, even if a glob names them", async () => {
      const files = { ".env": "plum", ".cursorignore": "kept/", "kept/.env.example": "plum", "a/.ssh/b": "plum" }
      const { call } = await open(files)
      for (const glob of [undefined, ".env*", "{kept,.ssh,b}"])
        expect(await call("grep", { pattern: "plum", mode: "count", glob })).toEqual({ files: [], isTruncated: false })
    })

    it.runIf(process.platform === "linux")("says so when it passes over a name that is not UTF-8", async () => {
      const { call, at } = await open()
      writeFileSync(Buffer.concat([Buffer.from(at("caf")), Buffer.of(0xe9)]), "plum")
      const result = { files: [], isTruncated: true, gaps: [expect.stringMatching(/name is not UTF-8/)] }
      expect(await call("grep", { pattern: "plum" })).toEqual(result)
      expect(await call("glob", { glob: "*" })).toEqual(result)
    })

    it.skipIf(process.getuid?.() === 0)("says what it may not read, unless that is hidden", async () => {
      const { call, at, refusal } = await open({ "shut/a": "plum", b: "plum", ".ssh/c": "plum" })
      for (const path of ["shut", "b", ".ssh"]) chmodSync(at(path), 0)
      const { gaps } = await call("grep", { pattern: "plum" })
      const inside = await refusal("grep", { pattern: "plum", path: "shut" })
      for (const path of ["shut", ".ssh"]) chmodSync(at(path), 0o700)
      expect(gaps.map((gap) => gap.split(" ")[0]).sort()).toEqual(["b", "shut/"])
      expect(inside).toMatch(/^PermissionDenied/)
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
      const { call } = await open({ f: `${"a".repeat(30_000)}b\n` })
      expect(await call("grep", { pattern: "(x?){999}b" })).toEqual({
        files: [],
        isTruncated: true,
        gaps: [expect.stringMatching(/a long line in f/)],
      })
    })

    it.each([
      [{ pattern: "f(" }, /^InvalidRequest: .*unclosed group/],
      [{ pattern: "(?=a)" }, /no look-around/],
      [{ pattern: "one\\r?\\nTwo" }, /Set multiline/],
      [{ pattern: "1\n2", literal: true }, /Set multiline/],
      [{ pattern: "" }, /Give a pattern/],
      [{ pattern: "a".repeat(2_001) }, /^TooLarge/],
      [{ pattern: "a{1000}".repeat(11) }, /too complex/],
      [{ pattern: "a", glob: "../*" }, /^InvalidRequest/],
      [{ pattern: "a", glob: "*.{ts" }, /has a \{ that is not closed/],
      [{ pattern: "a", glob: "[a.ts" }, /has a \[ that is not closed/],
      [{ pattern: "a", glob: "{a,b}".repeat(30) }, /more than 256 choices/],
      [{ pattern: "a", type: "pyhton" }, /not known. Did you mean python/],
      [{ pattern: "\\x00" }, /has a NUL/],
      [{ pattern: "a", path: "none" }, /^NotFound/],
      [{ pattern: "a", path: "bin" }, /^NotText/],
    ])("explains bad request %#", async (request, message) => {
      expect(await (await open(tree)).refusal("grep", request)).toMatch(message)
    })
  })
})

describe.skipIf(process.platform === "win32")("an rg on the PATH", () => {
  const withProgram = async (script, folder = "../bin") => {
    const project = await open({ a: "plum", b: "plum", ".env": "plum", "../c": "plum" })
    const program = project.at(`${folder}/rg`)
    mkdirSync(project.at(folder))
    writeFileSync(program, `#!/bin/sh\n: > "$0.ran"\n${script}\n`, { mode: 0o755 })
    vi.stubEnv("PATH", project.at(folder))
    return { ...project, hasRun: () => existsSync(`${program}.ran`) }
  }

  it("chooses the files, but only among those that the model may see", async () => {
    const project = await withProgram("printf './b\\0./.env\\0./../c\\0'")
    expect(await found(project, { pattern: "plum" })).toEqual(["b"])
  })

  it.each(["echo 'regex parse error' >&2; exit 2", "exit 2", "kill -9 $$"])(
    "is done without after %s",
    async (script) => {
      const project = await withProgram(script)
      expect([await found(project, { pattern: "plum" }), project.hasRun()]).toEqual([["a", "b"], true])
    },
  )

  it("is not run from the project, nor through a link into it", async () => {
    const project = await withProgram("exit 1", "bin")
    symlinkSync(project.at("bin/rg"), join(project.base, "rg"))
    vi.stubEnv("PATH", `${project.at("bin")}:${project.base}`)
    expect([await found(project, { pattern: "plum" }), project.hasRun()]).toEqual([["a", "b"], false])
  })
})
