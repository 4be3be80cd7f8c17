import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as LocalWorkspace from "@caretwire/tools/LocalWorkspace"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import { Effect, FileSystem, PlatformError } from "effect"
import { describe, expect, it } from "vitest"
import { dice, open } from "./support.ts"

describe("write", () => {
  it("creates a file with its parents, and gives the diff that the preview gave", async () => {
    const { call, saved, at } = await open()
    const request = { path: "a/b/new.txt", content: "one\n" }
    const diff = "--- /dev/null\n+++ b/a/b/new.txt\n@@ -0,0 +1 @@\n+one\n"
    expect(await call("preview", { _tag: "Write", ...request })).toBe(diff)
    expect(existsSync(at("a"))).toBe(false)
    expect(await call("write", request)).toEqual({ diff, totalLines: 1, bytes: 4 })
    expect(saved("a/b/new.txt")).toBe("one\n")
  })

  it("writes an empty file, and bytes as they are", async () => {
    const { call, saved, at } = await open({ full: "text" })
    for (const path of ["full", "new"]) await call("write", { path, content: "" })
    expect([saved("full"), saved("new")]).toEqual(["", ""])
    expect((await call("write", { path: "bin", content: Uint8Array.of(0, 255) })).diff).toMatch(/no diff/)
    expect([...readFileSync(at("bin"))]).toEqual([0, 255])
  })

  it("keeps the mode and a link inside the folder, and a hard link", async () => {
    const { call, saved, at } = await open({ "run.sh": "old" })
    chmodSync(at("run.sh"), 0o771)
    symlinkSync("run.sh", at("link"))
    linkSync(at("run.sh"), at("../other"))
    await call("write", { path: "link", content: "new" })
    expect([saved("run.sh"), statSync(at("run.sh")).mode & 0o777, saved("../other")]).toEqual(["new", 0o771, "new"])
    expect(lstatSync(at("link")).isSymbolicLink()).toBe(true)
  })

  it("leaves the old content and no other file when the disk fails", async () => {
    const { root, saved } = await open({ f: "old" })
    const full = Effect.fail(PlatformError.systemError({ _tag: "Unknown", module: "FileSystem", method: "rename" }))
    const error = await LocalWorkspace.make({ root }).pipe(
      Effect.flatMap((workspace) => workspace.write({ path: "f", content: "new" })),
      Effect.updateService(FileSystem.FileSystem, (fs) => ({ ...fs, rename: () => full })),
      Effect.provide(NodeServices.layer),
      Effect.flip,
      Effect.runPromise,
    )
    expect([error.reason._tag, saved("f"), readdirSync(root)]).toEqual(["SystemFailure", "old", ["f"]])
  })

  it("merges what an editor saves while the new content is being written", async () => {
    const { root, saved, at } = await open({ f: "a\nb\nc\n" })
    const saves = ["a\nb\nmine\n"]
    const save = Effect.sync(() => saves.length > 0 && writeFileSync(at("f"), saves.pop()))
    await LocalWorkspace.make({ root }).pipe(
      Effect.flatMap((workspace) => workspace.write({ path: "f", content: "A\nb\nc\n", basis: "a\nb\nc\n" })),
      Effect.updateService(FileSystem.FileSystem, (fs) => ({
        ...fs,
        open: (path, options) => Effect.andThen(path.endsWith(".tmp") ? save : Effect.void, fs.open(path, options)),
      })),
      Effect.provide(NodeServices.layer),
      Effect.runPromise,
    )
    expect([saves, saved("f"), readdirSync(root)]).toEqual([[], "A\nb\nmine\n", ["f"]])
  })

  it("neither changes nor deletes a read-only file, whoever runs it", async () => {
    const { refusal, saved, at } = await open({ f: "old" })
    chmodSync(at("f"), 0o444)
    const request = { path: "f", content: "new", edits: [{ oldText: "old", newText: "new" }] }
    for (const method of ["write", "edit", "delete"])
      expect(await refusal(method, request)).toBe("PermissionDenied: f is read-only.")
    expect(saved("f")).toBe("old")
  })

  it("refuses a folder, and a path below a file", async () => {
    const { refusal } = await open({ "d/f": "" })
    for (const path of ["d", "", "new/"]) expect(await refusal("write", { path, content: "" })).toMatch(/^NotAFile/)
    expect(await refusal("write", { path: "d/f/g", content: "" })).toMatch(/^SystemFailure/)
  })

  it("writes a file with too many lines for a diff, and merges nothing into it", async () => {
    const { call, refusal, saved } = await open()
    const content = "\n".repeat(400_000)
    expect((await call("write", { path: "f", content })).diff).toMatch(/"f" is created. There is no diff/)
    expect(await refusal("write", { path: "f", content: "b\n\n", basis: "\n" })).toMatch(/^Conflict/)
    expect(saved("f") === content).toBe(true)
  })

  it("cuts a long diff, and says so", async () => {
    const { call } = await open({}, { limits: { outputChars: 50 } })
    const { diff } = await call("write", { path: "f", content: "line\n".repeat(100) })
    expect(diff).toMatch(/^[^]{50,100}\n\[\d+ more characters of this diff are left out\]\n$/)
  })
})

describe("a write whose file changed after it was read", () => {
  it.each([
    ["a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"],
    ["a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"],
    ["a\r\nb", "a\r\nB", "0\r\na\r\nb", "0\r\na\r\nB"],
    ["a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"],
    ["a\nb\nc\n", "b\nc\n", "a\nb\nc\nd\n", "b\nc\nd\n"],
  ])("merges %j changed to %j and to %j", async (basis, content, current, merged) => {
    const { call, saved } = await open({ f: current })
    expect((await call("write", { path: "f", content, basis })).text).toBe(merged)
    expect(saved("f")).toBe(merged)
  })

  it.each([
    ["a\n", "b\n", "c\n"],
    ["a\n", "a\nb\n", "a\nc\n"],
    ["a\nb\nc\n", "a\nb\nx\nc\n", "a\n"],
    ["a\n", "b", "a\nc\n"],
    [null, "b\n", "c\n"],
    ["a\n", "b\n", undefined],
  ])("refuses %j changed to %j and to %j", async (basis, content, current) => {
    const { refusal, saved, at } = await open(current === undefined ? {} : { f: current })
    expect(await refusal("write", { path: "f", content, basis })).toMatch(/^Conflict: .*Read it again/)
    expect(existsSync(at("f")) ? saved("f") : undefined).toBe(current)
  })

  it("changes nothing when it is made a second time", async () => {
    const { call, saved } = await open({ f: "a\n" })
    const request = { path: "f", content: "a\nb\n", basis: "a\n" }
    await call("write", request)
    expect([(await call("write", request)).diff, saved("f")]).toEqual(["", "a\nb\n"])
  })

  it.each([1, 2, 3])("loses none of many at once, through any name or workspace (seed %i)", async (seed) => {
    const lines = Array.from({ length: 12 }, (_, n) => `line ${n}\n`)
    const basis = lines.join("")
    const { workspace, saved, at, root } = await open({ f: basis })
    symlinkSync("f", at("link"))
    const workspaces = [workspace, await Effect.runPromise(NodeWorkspace.make({ root }))]
    const { pick } = dice(seed)
    const writes = lines.map((line, n) =>
      pick(workspaces).write({
        path: pick(["f", "link", at("f")]),
        content: lines.with(n, line.toUpperCase()).join(""),
        basis,
      }),
    )
    await Effect.runPromise(Effect.all(writes, { concurrency: "unbounded" }))
    expect(saved("f")).toBe(basis.toUpperCase())
  })
})

describe("edit", () => {
  it.each([
    ["\uFEFFa\r\nb\r\nc", [["a\nb", "x\ny\nz"]], "\uFEFFx\r\ny\r\nz\r\nc"],
    ["\uFEFFa\n", [["\uFEFFa", "b"]], "\uFEFFb\n"],
    ["a\r\nb", [["b", "b\nc"]], "a\r\nb\r\nc"],
    ["a\r\nb\r\n", [["\nb", "\nc"]], "a\r\nc\r\n"],
    ["a\r\nb\nc\n", [["b\nc", "x\ny"]], "a\r\nx\ny\n"],
    [
      "a b",
      [
        ["b", "a"],
        ["a", "$&b"],
      ],
      "$&b a",
    ],
  ])("changes %j by %j and nothing else", async (before, pairs, after) => {
    const { call, saved } = await open({ f: before })
    await call("edit", { path: "f", edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) })
    expect(saved("f")).toBe(after)
  })

  it.each([
    [["bc", "zz"], /replacement 2 is not in the file/],
    [["aa"], /more than once/],
    [["abc", "cd"], /overlap/],
    [[""], /is empty/],
    [[], /from 1 to/],
  ])("makes none of the replacements of %j", async (olds, message) => {
    const { refusal, saved } = await open({ f: "aaabcd" })
    const edits = olds.map((oldText) => ({ oldText, newText: "x" }))
    expect(await refusal("edit", { path: "f", edits })).toMatch(message)
    expect(saved("f")).toBe("aaabcd")
  })
})

it("deletes a file or a link, but neither a link's target nor a folder", async () => {
  const { call, refusal, at, root } = await open({ f: "a\n", "d/keep": "" })
  symlinkSync("d", at("link"))
  await call("delete", { path: "link" })
  expect(await call("delete", { path: "f" })).toMatchObject({ diff: expect.stringContaining("\n-a\n"), bytes: 2 })
  expect(await refusal("delete", { path: "f" })).toMatch(/^NotFound/)
  expect(await refusal("delete", { path: "d" })).toMatch(/^NotAFile/)
  expect(readdirSync(root, { recursive: true })).toEqual(["d", "d/keep"])
})

it("makes no folder named ~ for a path that means the home folder", async () => {
  const { call, refusal } = await open({ "~lock": "" })
  expect(await refusal("write", { path: "~/.bashrc", content: "" })).toMatch(/^InvalidRequest: .*not expanded/)
  expect(await call("list", { path: "." })).toMatchObject({ folders: [] })
  await call("write", { path: "./~/a", content: "" })
  await call("delete", { path: "~lock" })
  expect(await call("list", { path: "." })).toMatchObject({ files: [], folders: ["~"] })
})
