import * as fs from "node:fs"
import { join } from "node:path"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as Undo from "@caretwire/tools/Undo"
import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { describe, expect, it } from "vitest"
import { dice } from "../workspace/support.ts"
import { project, skips, treeOf } from "./support.ts"

describe("a turn's changes", () => {
  it("are noted in the result of the command that made them", async () => {
    const { turn, lay } = project({ "a.txt": "a" })
    await turn(async ({ command }) => {
      expect(await command(() => lay({ "a.txt": "longer" }))).toMatchObject({ hasChangedFiles: true })
      expect(await command(() => {})).not.toHaveProperty("hasChangedFiles")
    })
  })

  it("are listed, taken back and made again, whether by edits or by commands", async () => {
    const { turn, at, lay, tree, undo, redo } = project({
      "a.txt": "a\r\n",
      "b.txt": "b",
      "run.sh": "x",
      "old/deep/c": "c",
      swap: "file",
      "dir/in": "in",
    })
    fs.symlinkSync("a.txt", at("link"))
    fs.mkdirSync(at("empty"), 0o750)
    const before = tree()
    const changed = await turn(async ({ write, remove, command }) => {
      await write("a.txt", "spoilt")
      await write("made/by/edit.txt", "new")
      await remove("b.txt")
      await command(() => {
        fs.chmodSync(at("run.sh"), 0o755)
        for (const path of ["old", "swap", "dir", "link", "empty"]) fs.rmSync(at(path), { recursive: true })
        lay({ "swap/inner": "1", dir: "now a file", '-odd\n"é😀.txt': Buffer.from([0, 255]) })
        fs.symlinkSync("/nowhere", at("link"))
      })
    })
    expect(changed).toEqual([
      'added -odd\n"é😀.txt',
      "modified a.txt",
      "deleted b.txt",
      "added dir",
      "deleted dir/in",
      "modified link",
      "added made/by/edit.txt",
      "deleted old/deep/c",
      "modified run.sh",
      "deleted swap",
      "added swap/inner",
    ])
    const after = tree()
    expect(skips(await undo())).toEqual([])
    expect(tree()).toEqual(before)
    expect(skips(await redo())).toEqual([])
    expect(tree()).toEqual(after)
  })

  it.runIf(process.platform === "linux")("may be to names that are not UTF-8", async () => {
    const { turn, root, tree, undo } = project()
    const odd = (byte) => Buffer.concat([Buffer.from(`${root}/caf`), Buffer.of(byte)])
    fs.writeFileSync(odd(0xe9), "1")
    const before = tree()
    await turn(({ command }) => command(() => fs.renameSync(odd(0xe9), odd(0xe8))))
    await undo()
    expect(tree()).toEqual(before)
  })

  it("leave out what the user saved between calls", async () => {
    const { turn, lay, saved, undo, diff } = project({ mine: "1\n", both: "1\n", other: "1\n" })
    const changed = await turn(async ({ command }) => {
      await command(() => lay({ other: "2\n", both: "2\n" }))
      lay({ mine: "user\n", fresh: "user\n", both: "2\nuser\n" })
      await command(() => lay({ both: "2\nuser\n3\n" }))
    })
    expect(changed).toEqual(["modified both", "modified other"])
    expect(await diff()).not.toContain("+user")
    expect(skips(await undo())).toEqual(["changed both"])
    expect(["mine", "fresh", "both", "other"].map(saved)).toEqual(["user\n", "user\n", "2\nuser\n", "1\n"])
  })

  it("include an ignored file only if a file tool changed it", async () => {
    const { turn, lay, saved, undo } = project({ ".gitignore": "out/\n", "out/a": "a", "out/b": "b" })
    const changed = await turn(async ({ write, command }) => {
      await write("out/a", "edited")
      await command(() => lay({ "out/a": "built", "out/b": "built" }))
    })
    expect(changed).toEqual(["modified out/a"])
    await undo()
    expect(["out/a", "out/b"].map(saved)).toEqual(["a", "built"])
  })

  it("do not include a file that only began or ceased to be ignored", async () => {
    const { turn, lay, tree, undo } = project({ ".gitignore": "data/\n", "data/big": "1", "src/a": "a", "src/b": "b" })
    const before = tree()
    const changed = await turn(({ command }) => command(() => lay({ ".gitignore": "src/\n", "src/b": "B" })))
    expect(changed).toEqual(["modified .gitignore", "modified src/b"])
    await undo()
    expect(tree()).toEqual(before)
  })

  it.runIf(fs.statSync(import.meta.dirname).birthtimeMs > 0)(
    "never cost the only copy of a file that was moved out of an ignored folder",
    async () => {
      const { turn, at, saved, undo } = project({ ".gitignore": "data/\n", "data/only": "precious", a: "a" })
      await new Promise((resolve) => setTimeout(resolve, 70))
      await turn(async ({ command }) => {
        await command(() => (fs.renameSync(at("data/only"), at("moved")), fs.renameSync(at("a"), at("b"))))
        await command(() => fs.renameSync(at("moved"), at("again")))
      })
      expect(skips(await undo())).toEqual(["not-kept again"])
      expect([saved("again"), saved("a"), fs.existsSync(at("b"))]).toEqual(["precious", "a", false])
    },
  )

  it("are none, and nothing is stored, if the turn only reads", async () => {
    const { turn, run, home } = project({ a: "a" })
    const reads = ({ workspace }) => run(Effect.all([workspace.read({ path: "a" }), workspace.grep({ pattern: "a" })]))
    expect(await turn(reads)).toEqual([])
    expect(fs.existsSync(join(home, "data/caretwire/undo"))).toBe(false)
  })

  it("are kept when a command is cancelled", async () => {
    const { turn, run, lay, undo, saved } = project({ a: "a" })
    await turn(async ({ workspace }) => {
      let fiber
      await new Promise((started) => {
        const command = () => new Promise(() => started(lay({ a: "half" })))
        fiber = Effect.runFork(workspace.shell({ command }))
      })
      await run(Fiber.interrupt(fiber))
    })
    await undo()
    expect(saved("a")).toBe("a")
  })

  it("leave out another turn's edit that is made while a command runs", async () => {
    const { begin, lay, undo, saved } = project({ a: "a", b: "b", c: "c" })
    const [one, two] = [await begin(), await begin()]
    await one.command(async () => {
      lay({ a: "one", c: "command" })
      await two.write("b", "two")
      await one.write("c", "edit")
    })
    expect(await two.end()).toEqual(["modified b"])
    await expect(undo()).rejects.toMatchObject({ reason: { _tag: "Busy" } })
    expect(await one.end()).toEqual(["modified a", "modified c"])
    await undo()
    expect(["a", "b", "c"].map(saved)).toEqual(["a", "two", "c"])
  })

  it("name a file that is too large to keep, which undo then leaves", async () => {
    const { begin, at, undo } = project({ huge: "" })
    fs.truncateSync(at("huge"), 2 ** 28 + 1)
    const turn = await begin()
    await turn.command(() => fs.renameSync(at("huge"), at("moved")))
    expect(await turn.warnings()).toEqual([expect.stringContaining('"huge", "moved"')])
    await turn.end()
    expect(skips(await undo())).toEqual(["not-kept huge", "not-kept moved"])
    expect(fs.existsSync(at("moved"))).toBe(true)
  })
})

describe("a turn that goes on", () => {
  const after = (...changedFiles) => ({ resumes: { key: "job", changedFiles } })

  it("is listed and taken back as one, with what its killed process changed", async () => {
    const { begin, turn, store, lay, list, undo, tree } = project({ a: "a" })
    const before = tree()
    const killed = await begin(after())
    await killed.write("a", "A")
    await killed.write("scratch", "x")
    const turns = join(store(), "turns")
    const name = fs.readdirSync(turns).find((file) => file.endsWith(".json"))
    let atDeath
    await killed.command(() => (lay({ b: "b" }), (atDeath = fs.readFileSync(join(turns, name)))))
    await killed.end()
    fs.writeFileSync(join(turns, name), atDeath)
    const rest = async ({ write, remove }) => (await write("c", "c"), await remove("scratch"))
    expect(await turn(rest, after({ path: "scratch", change: "added" }))).toEqual(["modified a", "added b", "added c"])
    expect(await list()).toMatchObject([{ status: "killed", uncertainFiles: [{ path: "b" }] }])
    await undo({ uncertain: "restore" })
    expect(tree()).toEqual(before)
  })

  it("lists what it changed on another machine, and leaves a part that was undone to redo", async () => {
    const { turn, list, undo } = project({ a: "a" })
    const elsewhere = { path: "z", change: "added" }
    expect(await turn(({ write }) => write("a", "A"), after(elsewhere))).toEqual(["modified a", "added z"])
    await undo()
    await turn(({ write }) => write("b", "b"), after())
    expect((await list()).map(({ status }) => status)).toEqual(["ended", "undone"])
  })
})

describe("undo", () => {
  it("goes one turn further back each time, and redo retraces it", async () => {
    const { turn, saved, undo, redo, list } = project({ a: "0" })
    for (const text of ["1", "2", "3"]) await turn(({ write }) => write("a", text))
    await turn(({ command }) => command(() => {}))
    const seen = []
    for (const move of [undo, undo, undo, redo, redo, undo]) seen.push((await move(), saved("a")))
    expect(seen).toEqual(["2", "1", "0", "1", "2", "1"])
    expect((await list()).map(({ id, conversation, status }) => `${id} ${conversation} ${status}`)).toEqual([
      "turn-3 jam undone",
      "turn-2 jam undone",
      "turn-1 jam ended",
    ])
    await undo()
    await expect(undo()).rejects.toMatchObject({ reason: { _tag: "NoTurn" } })
  })

  it("takes back a named turn alone", async () => {
    const { turn, saved, undo } = project({ a: "a", b: "b" })
    await turn(({ write }) => write("a", "A"))
    await turn(({ write }) => write("b", "B"))
    await expect(undo({ turn: "turn" })).rejects.toMatchObject({ reason: { _tag: "InvalidInput" } })
    await undo({ turn: "turn-1" })
    expect(["a", "b"].map(saved)).toEqual(["a", "B"])
  })

  it("restores the rest and names what was changed later", async () => {
    const { turn, lay, saved, undo } = project({ a: "a", b: "b", c: "c" })
    await turn(async ({ write, remove }) => {
      for (const path of ["a", "b", "new/file"]) await write(path, "turn")
      await remove("c")
    })
    lay({ b: "mine", c: "mine", "new/mine": "mine" })
    const result = await undo()
    expect(skips(result)).toEqual(["changed b", "changed c", "not-empty new"])
    expect(result.restored).toEqual([
      { path: "a", change: "modified" },
      { path: "new/file", change: "deleted" },
    ])
    expect(["a", "b", "c", "new/mine"].map(saved)).toEqual(["a", "mine", "mine", "mine"])
  })

  it("writes through no link that has replaced a folder", async () => {
    const { turn, at, base, undo } = project({ "src/a": "a", "src/b": "b" })
    await turn(async ({ write, remove }) => (await write("src/a", "turn"), await remove("src/b")))
    fs.renameSync(at("src"), join(base, "outside"))
    fs.symlinkSync(join(base, "outside"), at("src"))
    const outside = treeOf(join(base, "outside"))
    expect(skips(await undo())).toEqual(["changed src/a", "changed src/b"])
    expect(treeOf(join(base, "outside"))).toEqual(outside)
  })

  it("keeps a file's other names, and does not write to a file outside that a command linked", async () => {
    const { turn, at, base, saved, undo } = project({ a: "a", b: "b" })
    fs.linkSync(at("a"), at("twin"))
    fs.writeFileSync(join(base, "outside"), "outside")
    await turn(({ command }) =>
      command(() => {
        fs.appendFileSync(at("a"), "+")
        fs.linkSync(join(base, "outside"), at("next"))
        fs.renameSync(at("next"), at("b"))
      }),
    )
    expect(skips(await undo())).toEqual([])
    expect(["a", "twin", "b", "../outside"].map(saved)).toEqual(["a", "a", "b", "outside"])
    expect(fs.statSync(at("a")).nlink).toBe(2)
  })

  it.each([1, 2])("restores generated trees exactly, turn by turn (seed %i)", async (seed) => {
    const { below, pick } = dice(seed)
    const { turn, at, tree, undo, redo } = project()
    const path = () => at(Array.from({ length: 1 + below(3) }, () => pick(["a", "b", "a.b"])).join("/"))
    const moves = [
      () => fs.writeFileSync(path(), "x".repeat(below(3))),
      () => fs.mkdirSync(path(), { recursive: true }),
      () => fs.rmSync(path(), { recursive: true }),
      () => fs.renameSync(path(), path()),
      () => fs.symlinkSync(pick(["a", "b", "gone"]), path()),
      () => fs.chmodSync(path(), pick([0o700, 0o755])),
    ]
    const churn = () => {
      for (let count = 0; count < 25; count++) Effect.runSync(Effect.ignore(Effect.try(pick(moves))))
    }
    const trees = [tree()]
    while (trees.length < 5) {
      await turn(async ({ command }) => (await command(churn), await command(churn)))
      if (JSON.stringify(tree()) !== JSON.stringify(trees.at(-1))) trees.push(tree())
    }
    for (const expected of trees.slice(0, -1).reverse()) expect([skips(await undo()), tree()]).toEqual([[], expected])
    for (const expected of trees.slice(1)) expect([skips(await redo()), tree()]).toEqual([[], expected])
  })
})

describe("the store", () => {
  const everything = (folder) => Object.values(treeOf(folder))

  it("is private, and holds no hidden file", async () => {
    const { turn, lay, store, diff } = project({
      ".env": "quince",
      ".cursorignore": "private/\n",
      "private/a": "quince",
      "deep/.cursorignore": "*.sql",
      "deep/a.sql": "quince",
      a: "plum",
    })
    expect(
      await turn(({ command }) => command(() => lay({ a: "fig", ".env": "quince 2", "site.key": "quince" }))),
    ).toEqual(["modified a"])
    expect(everything(store()).join()).toContain("plum")
    expect(everything(store()).join()).not.toContain("quince")
    expect(new Set(everything(store()).map((entry) => entry.split(" ")[0]))).toEqual(new Set(["40700", "100600"]))
    expect(await diff()).toContain("+fig")
  })

  it("gives back a revealed file, and does not show it", async () => {
    const { turn, diff, undo, saved } = project({ ".env": "quince" })
    await turn(({ write }) => write(".env", "quince 2"), { reveal: [".env"] })
    expect(await diff()).toBe('".env" was modified. It is hidden, so there is no diff.\n')
    await undo()
    expect(saved(".env")).toBe("quince")
  })

  it("must be writable, or nothing is changed", async () => {
    const { begin, home, saved, lay } = project({ a: "a" })
    fs.mkdirSync(join(home, "data/caretwire"), { recursive: true })
    fs.writeFileSync(join(home, "data/caretwire/undo"), "")
    const turn = await begin()
    await expect(turn.write("a", "A")).rejects.toThrow(/undo could not be kept.*--no-undo/)
    await expect(turn.command(() => lay({ a: "A" }))).rejects.toThrow(/undo could not be kept/)
    expect(await turn.warnings()).toEqual([expect.stringContaining("A change was refused")])
    expect([await turn.end(), saved("a")]).toEqual([[], "a"])
  })

  it("forgets the prompts of one conversation, whose turns can still be undone", async () => {
    const { turn, run, list, store, undo, saved } = project({ a: "a" })
    await turn(({ write }) => write("a", "A"))
    expect([await run(Undo.forget("ja")), (await list())[0].prompt]).toEqual([0, "Make jam."])
    expect(await run(Undo.forget("jam"))).toBe(1)
    expect(JSON.stringify(treeOf(store()))).not.toContain("Make jam")
    await undo()
    expect(saved("a")).toBe("a")
  })

  it("is not waited for without end, even where nothing can cancel the wait", async () => {
    const { turn, run, root, store } = project({ a: "a" })
    await turn(({ write }) => write("a", "A"))
    const waiting = Effect.gen(function* () {
      yield* FileLock.hold(store(), "fail")
      const fiber = yield* Effect.forkChild(Effect.uninterruptible(Effect.flip(Undo.list({ root }))))
      while (fiber.pollUnsafe() === undefined) {
        yield* TestClock.withLive(Effect.sleep(5))
        yield* TestClock.adjust("1 minute")
      }
      return yield* Fiber.join(fiber)
    })
    const { message } = await run(Effect.provide(Effect.scoped(waiting), TestClock.layer()))
    expect(message).toMatch(/Another process has held the lock/)
  })

  it("is left untouched if it is of a newer version", async () => {
    const { turn, store, undo } = project({ a: "a" })
    await turn(({ write }) => write("a", "A"))
    fs.writeFileSync(join(store(), "store.json"), '{"version":2}')
    const before = treeOf(store())
    await expect(undo()).rejects.toThrow(/newer caretwire/)
    await turn(({ write }) => expect(write("a", "B")).rejects.toThrow(/newer caretwire/))
    expect(treeOf(store())).toEqual(before)
  })

  it("never gives back damaged bytes", async () => {
    const { turn, store, undo, saved } = project({ a: "a" })
    await turn(({ write }) => write("a", "A"))
    for (const name of fs.readdirSync(join(store(), "contents"))) fs.writeFileSync(join(store(), "contents", name), "?")
    expect([skips(await undo()), saved("a")]).toEqual([["not-kept a"], "A"])
  })

  it.skipIf(process.platform === "win32")("opens as version 1 wrote it", async () => {
    const { turn, root, store, tree, list, undo, saved } = project()
    await turn(({ write }) => write("made.txt", "new\n"))
    const directory = store()
    fs.rmSync(directory, { recursive: true })
    fs.cpSync(new URL("../fixtures/undo-1", import.meta.url), directory, { recursive: true })
    fs.chmodSync(join(root, "made.txt"), 0o644)
    expect(await list()).toMatchObject([
      { id: "turn-2", status: "killed", uncertainFiles: [{ path: "kept.txt", change: "deleted" }] },
      { id: "turn-1", conversation: "jam", prompt: "Make jam.", status: "ended" },
    ])
    await undo({ uncertain: "restore" })
    await undo()
    expect([Object.keys(tree()).sort(), saved("gone.txt"), saved("kept.txt")]).toEqual([
      ["gone.txt", "kept.txt"],
      "old\n",
      "plum\n",
    ])
  })
})
