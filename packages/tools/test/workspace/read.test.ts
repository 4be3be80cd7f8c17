import { symlinkSync, truncateSync } from "node:fs"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { open } from "./support.ts"

describe("opening a workspace", () => {
  it("names the real folder, and allows nothing unasked", async () => {
    const { base, root } = await open()
    symlinkSync(root, `${base}/alias`)
    const workspace = await Effect.runPromise(NodeWorkspace.make({ root: `${base}/alias` }))
    expect(workspace).toMatchObject({ environment: { folder: root }, allow: [] })
  })

  it("refuses a missing folder, a file, an empty path and a bad limit", async () => {
    const { root, at } = await open({ file: "" })
    const problem = async (options) => (await Effect.runPromise(Effect.flip(NodeWorkspace.make(options)))).message
    expect(await problem({ root: at("none") })).toBe(`The workspace ${at("none")} does not exist.`)
    expect(await problem({ root: at("file") })).toMatch(/is not a folder/)
    expect(await problem({ root: "" })).toMatch(/path is empty/)
    expect(await problem({ root, limits: { commandTime: "soon" } })).toMatch(/commandTime must be more than 0/)
  })
})

describe("read", () => {
  it("gives the exact text, with its byte order mark and line ends", async () => {
    const text = "\uFEFFé\r\nb\r\nc"
    const { call, at } = await open({ "a.txt": text, empty: "" })
    const whole = { content: { type: "text", text }, totalLines: 3, bytes: 11 }
    expect(await call("read", { path: "a.txt" })).toEqual(whole)
    expect(await call("read", { path: at("a.txt") })).toEqual(whole)
    expect(await call("read", { path: "empty", offset: 1 })).toMatchObject({ content: { text: "" }, totalLines: 0 })
  })

  it.each([
    [{ offset: 2, limit: 2 }, "b\nc\n"],
    [{ offset: 3 }, "c\nd\n"],
    [{ limit: 1 }, "a\n"],
    [{ offset: 0, limit: 1 }, "a\n"],
    [{ offset: -1 }, "d\n"],
    [{ offset: -3, limit: 1 }, "b\n"],
    [{ offset: -9, limit: 1 }, "a\n"],
    [{ offset: 2, limit: 0 }, ""],
    [{ offset: 9 }, ""],
  ])("gives the range %j, and the whole file's size", async (range, text) => {
    const { call } = await open({ f: "a\nb\nc\nd\n" })
    expect(await call("read", { path: "f", ...range })).toMatchObject({ content: { text }, totalLines: 4, bytes: 8 })
  })

  it("never cuts a large file, but gives ranges of it", async () => {
    const lines = Array.from({ length: 12_000 }, (_, n) => `${String(n + 1).padEnd(97, ".")}é\n`)
    const { call, refusal, at } = await open({ big: lines.join(""), vast: "" }, { limits: { readBytes: 10_000 } })
    expect(await refusal("read", { path: "big" })).toMatch(/^TooLarge: .*1200000 bytes.*Read a range/)
    expect(await refusal("read", { path: "big", offset: 2 })).toMatch(/^TooLarge: .*Read fewer/)
    const acrossChunks = await call("read", { path: "big", offset: 10_480, limit: 10 })
    expect(acrossChunks).toMatchObject({ content: { text: lines.slice(10_479, 10_489).join("") }, totalLines: 12_000 })
    truncateSync(at("vast"), 2 ** 31)
    expect(await refusal("read", { path: "vast", limit: 1 })).toMatch(/^TooLarge/)
  })

  it("gives an image as bytes, and refuses whatever else is not text", async () => {
    const png = Buffer.from("89504e470d0a1a0a0000", "hex")
    const files = { png, latin1: Buffer.from("caf\xe9", "latin1"), utf16: Buffer.from("hi", "utf16le"), "d/f": "" }
    const { call, refusal } = await open(files)
    expect((await call("read", { path: "png" })).content).toEqual({ type: "image", mediaType: "image/png", data: png })
    expect(await refusal("read", { path: "latin1" })).toMatch(/^NotText/)
    expect(await refusal("read", { path: "utf16", limit: 1 })).toMatch(/^NotText/)
    expect(await refusal("read", { path: "d" })).toBe("NotAFile: d is a folder, not a file.")
    expect(await refusal("read", { path: "d/f/g" })).toBe("NotFound: d/f/g does not exist.")
    expect(await refusal("read", { path: "a\0b" })).toMatch(/^InvalidRequest/)
  })
})

it("lists one level, sorted, and says how much a limit left out", async () => {
  const { call, at, root } = await open({ b: "", a: "", "x.log": "", "src/deep/f": "" })
  symlinkSync("src", at("to-src"))
  const listed = { path: root, files: ["a", "b"], folders: ["src", "to-src"], omitted: 0 }
  expect(await call("list", { path: ".", ignore: ["*.log"] })).toEqual(listed)
  expect(await call("list", { path: ".", limit: 3 })).toMatchObject({ files: ["a", "b"], folders: ["src"], omitted: 2 })
})
