import { symlinkSync, truncateSync } from "node:fs"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { open } from "./support.ts"
import { isWholeImage } from "../../src/internal/workspace/images.ts"
import { IMAGES } from "./images.ts"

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
    const png = IMAGES.png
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

it.each(Object.entries(IMAGES))("gives a whole %s, and no part of one", async (name, data) => {
  const mediaType = `image/${name}`
  const files = { whole: data, padded: Buffer.concat([data, Buffer.alloc(3)]), cut: data.subarray(0, -4) }
  const { call, refusal } = await open(files)
  for (const path of ["whole", "padded"]) expect((await call("read", { path })).content).toMatchObject({ mediaType })
  expect(await refusal("read", { path: "cut" })).toMatch(/^NotText: .*cut short or damaged/)
  // A GIF can do without its last byte.
  for (let size = 0; size < data.length - 1; size++)
    expect(isWholeImage(mediaType, data.subarray(0, size)), `${size} bytes`).toBe(false)
})

it("refuses a PNG whose pixels are damaged", () => {
  const damaged = Buffer.from(IMAGES.png)
  damaged[damaged.indexOf("IDAT") + 8] ^= 1
  expect(isWholeImage("image/png", damaged)).toBe(false)
})

it("reads the one file whose name differs only in its spaces or Unicode form, and makes no twin of it", async () => {
  const files = { "cafe\u0301/9\u202fAM": "shot", "a b": "exact", "a\u00a0b": "", "c\u00a0d": "", "c\u202fd": "" }
  const { call, refusal } = await open({ ...files, "my\u00a0own.key": "private" })
  const seen = new Map()
  const path = "caf\u00e9/9 AM"
  expect((await call("read", { path, seen })).content.text).toBe("shot")
  expect((await call("read", { path: "a b" })).content.text).toBe("exact")
  for (const other of ["c d", "a  b"]) expect(await refusal("read", { path: other })).toMatch(/^NotFound/)
  expect(await refusal("read", { path: "my own.key" })).toMatch(/^Hidden: my own/)
  expect(await refusal("write", { path, content: "", seen })).toMatch(/9\\u202fAM/)
})
