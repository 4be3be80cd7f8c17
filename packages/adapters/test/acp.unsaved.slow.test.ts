import { existsSync, symlinkSync, writeFileSync } from "node:fs"
import * as Undo from "@caretwire/tools/Undo"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { edit, start } from "./editor.ts"
import { say } from "./support.ts"

const FILES = { fs: { readTextFile: true, writeTextFile: true } }

describe("unsaved text", () => {
  const UNSAVED = "one\ntwo\nthree\nunsaved\n"

  it("is read, whole and by lines", async () => {
    const steps = [
      { type: "read", id: "all", path: "a.txt" },
      { type: "read", id: "end", path: "a.txt", offset: 4, limit: 1 },
      say("{{all}}|{{end}}"),
    ]
    const editor = await start([{ steps }], { capabilities: FILES })
    editor.buffers.set(editor.path("a.txt"), UNSAVED)
    await editor.prompt()
    expect([editor.said(), editor.file()]).toEqual([`${UNSAVED}|unsaved\n`, "one\ntwo\nthree\n"])
  })

  it("is never asked for at a hidden or denied path, through a link, or outside the project", async () => {
    const paths = [".env", "harmless", "out", "../outside", "b.sql"]
    const steps = [
      ...paths.flatMap((path, id) => [
        { type: "read", id: `r${id}`, path },
        { type: "write", id: `w${id}`, path, content: "x", form: "direct" },
      ]),
      say("{{r1}}"),
    ]
    const editor = await start([{ steps }], { capabilities: FILES, answers: ["always"], deny: ["Read(*.sql)"] })
    for (const name of [".env", "b.sql", "../outside"]) writeFileSync(editor.path(name), "KEY=hunter2")
    symlinkSync(".env", editor.path("harmless"))
    symlinkSync("../outside", editor.path("out"))
    await editor.prompt()
    expect([editor.reads, editor.file(".env"), editor.said()]).toEqual([
      [],
      "KEY=hunter2",
      expect.stringContaining("is hidden"),
    ])
  })

  it.each(["usual", "pi"])(
    "outlasts an edit in the form %s, with what is typed while the user is asked, and its undo",
    async (form) => {
      const typing = () => (editor.buffers.set(editor.path("a.txt"), `zero\n${UNSAVED}`), "allow")
      const steps = [{ ...edit("e", "unsaved", "mended"), ...(form === "pi" && { form }) }]
      const editor = await start([{ steps }], { capabilities: FILES, answers: [typing], undo: true })
      writeFileSync(editor.path("a.txt"), "\uFEFFone\r\ntwo\r\nthree\r\n")
      editor.buffers.set(editor.path("a.txt"), UNSAVED)
      await editor.prompt()
      expect(editor.asked[0].toolCall.content[0].oldText).toContain("unsaved")
      expect(editor.buffers.get(editor.path("a.txt"))).toBe("zero\none\ntwo\nthree\nmended\n")
      expect(editor.file()).toBe("\uFEFFzero\r\none\r\ntwo\r\nthree\r\nmended\r\n")
      await Effect.runPromise(Undo.undo({ root: editor.cwd }))
      expect(editor.file()).toBe("\uFEFFzero\r\none\r\ntwo\r\nthree\r\nunsaved\r\n")
    },
  )

  it("is neither saved nor replaced by a write that has not seen it", async () => {
    const typing = () => (editor.buffers.set(editor.path("a.txt"), UNSAVED), "allow")
    const write = { type: "write", id: "w", path: "a.txt", text: "new\n", form: "direct" }
    const editor = await start([{ steps: [{ type: "read", id: "r", path: "a.txt" }, say("So"), write] }], {
      capabilities: FILES,
      answers: [typing],
    })
    await editor.prompt()
    expect([editor.calls()[1].status, editor.file(), [...editor.buffers.values()]]).toEqual([
      "failed",
      "one\ntwo\nthree\n",
      [UNSAVED],
    ])
  })

  it("blocks a change if the editor takes none, or if its file was never saved", async () => {
    const create = { type: "write", id: "w", path: "b.txt", text: "new\n" }
    const editor = await start([{ steps: [edit("e", "two", "2"), create, say("{{e}}")] }], {
      capabilities: { fs: { readTextFile: true } },
      answers: ["always"],
    })
    editor.buffers.set(editor.path("a.txt"), UNSAVED).set(editor.path("b.txt"), "draft\n")
    await editor.prompt()
    expect(editor.said()).toContain("Ask the user to save it")
    expect([editor.file(), existsSync(editor.path("b.txt"))]).toEqual(["one\ntwo\nthree\n", false])
  })

  it("is not mistaken for a buffer that the editor has yet to reload", async () => {
    const editor = await start(
      [{ steps: [{ type: "read", id: "r", path: "a.txt" }] }, { steps: [edit("e", "two", "2")] }],
      {
        capabilities: FILES,
        answers: ["allow"],
      },
    )
    editor.buffers.set(editor.path("a.txt"), editor.file())
    await editor.prompt()
    writeFileSync(editor.path("a.txt"), "one\ntwo\nthree\nfour\n")
    await editor.prompt()
    expect(editor.file()).toBe("one\n2\nthree\nfour\n")
  })

  it.each([
    ["never replaces what another program wrote", UNSAVED, "zero\none\ntwo\nthree\n"],
    ["is edited if the user saved and typed on", `zero\n${UNSAVED}`, "zero\none\n2\nthree\nunsaved\n"],
  ])("%s", async (_, buffer, after) => {
    const replies = [{ steps: [{ type: "read", id: "r", path: "a.txt" }] }, { steps: [edit("e", "two", "2")] }]
    const editor = await start(replies, { capabilities: FILES, answers: ["allow"] })
    await editor.prompt()
    writeFileSync(editor.path("a.txt"), "zero\none\ntwo\nthree\n")
    editor.buffers.set(editor.path("a.txt"), buffer)
    await editor.prompt()
    expect([editor.file(), ...editor.buffers.values()]).toEqual([after, expect.stringContaining("unsaved")])
  })

  it("never replaces what a command wrote", async () => {
    const steps = [
      { type: "shell", id: "s", command: "sed -i 1igenerated a.txt" },
      { type: "await" },
      edit("e", "two", "2"),
      say("{{e}}"),
    ]
    const editor = await start([{ steps }], { capabilities: FILES, answers: ["allow", "allow"], runsCommands: true })
    editor.buffers.set(editor.path("a.txt"), UNSAVED)
    await editor.prompt()
    expect(editor.said()).toContain("has also changed on disk")
    expect([editor.file(), ...editor.buffers.values()]).toEqual(["generated\none\ntwo\nthree\n", UNSAVED])
  })
})
