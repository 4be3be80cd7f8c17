import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Permissions from "@caretwire/tools/Permissions"
import * as Trust from "@caretwire/tools/Trust"
import { ConfigProvider, Effect } from "effect"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { open } from "../workspace/support.ts"

const FILE = ".cursor/cli.json"
const saying = (permissions) => JSON.stringify({ permissions })
const save = (path, text) => (mkdirSync(dirname(path), { recursive: true }), writeFileSync(path, text))

/** A workspace, with a home of its own beside it. */
const project = async (files, options) => {
  const opened = await open(files, options)
  const home = join(opened.base, "home")
  vi.stubEnv("CURSOR_CONFIG_DIR", join(home, "cursor"))
  onTestFinished(() => void vi.unstubAllEnvs())
  const config = ConfigProvider.fromUnknown({ HOME: home, USERPROFILE: home })
  const run = (effect) => Effect.runPromise(Effect.provideService(effect, ConfigProvider.ConfigProvider, config))
  const store = join(await run(PrivateFile.userDirectory("data")), "trust.json")
  const counting = async () => (await run(Permissions.load({ workspace: opened.workspace }))).allow
  return { ...opened, home, run, store, counting }
}

describe("a workspace", () => {
  it("hides what Read denies from every file tool, at any depth and through links", async () => {
    const files = { "a/b.sql": "quince", "hr/pay": "quince", "x/hr/ok": "quince", "open.txt": "quince" }
    const { call, refusal, at } = await project(
      { ...files, [FILE]: saying({ deny: ["Read(*.sql)"] }) },
      { deny: ["Read(hr/**)"], reveal: ["**"] },
    )
    symlinkSync("a/b.sql", at("link"))
    for (const path of ["a/b.sql", "link", "hr/pay"])
      expect(await refusal("read", { path })).toMatch(/^Hidden: .*the rule Read\(/)
    expect((await call("grep", { pattern: "quince" })).files.map(({ path }) => path)).toEqual(["open.txt", "x/hr/ok"])
    expect((await call("glob", { glob: "*.sql" })).files).toEqual([])
    expect((await call("list", { path: "a" })).files).toEqual([])
  })

  it("refuses what Write denies: a new file, an edit, a deletion, a way through a link and a redirection", async () => {
    const deny = ["Write(locked/**)", "Write(*.lock)", "Write(alias/**)"]
    const { call, refusal, at, saved } = await project({ "locked/a": "1", "real/a": "1" })
    symlinkSync("locked", at("way"))
    symlinkSync("real", at("alias"))
    save(at(FILE), saying({ deny }))
    const refusals = [
      await refusal("write", { path: "locked/new/b", content: "x", granted: ["protected"] }),
      await refusal("write", { path: "deep/x.lock", content: "x" }),
      await refusal("edit", { path: "way/a", edits: [{ oldText: "1", newText: "2" }] }),
      await refusal("delete", { path: "real/../locked/a" }),
      await refusal("delete", { path: "real/a" }),
      await refusal("shell", { command: "echo x > new.lock", granted: ["unconfined"] }),
    ]
    for (const text of refusals) expect(text).toMatch(/^Denied: .*the rule Write\(.*cli\.json/)
    expect([saved("locked/a"), saved("real/a"), existsSync(at("new.lock"))]).toEqual(["1", "1", false])
    await call("write", { path: "unlocked/a", content: "x" })
    expect((await call("read", { path: "locked/a" })).content.text).toBe("1")
  })

  it("changes a protected path only if that call was approved", async () => {
    const { call, refusal, saved, at } = await project({ "rules.json": "{}" }, { allow: ["write"] })
    mkdirSync(at(".cursor"))
    symlinkSync("../rules.json", at(FILE))
    for (const path of [".cursor/mcp.json", "rules.json"]) {
      expect((await call("assess", { _tag: "Write", path, content: "" })).needs).toEqual(["protected"])
      expect(await refusal("write", { path, content: "{ }" })).toMatch(/^Denied: .*is protected/)
      await call("write", { path, content: "{ }", granted: ["protected"] })
      expect(saved(path)).toBe("{ }")
    }
  })

  it("follows the user's file, and the files above it in the repository but no higher", async () => {
    const repository = { ".git/HEAD": "ref: refs/heads/main\n", ".git/objects/x": "", "app/dist/a": "" }
    const { run, at, base, home } = await project({ ...repository, [FILE]: saying({ deny: ["Write(app/dist)"] }) })
    save(join(base, FILE), saying({ deny: ["Mcp(c:*)"] }))
    save(join(home, "cursor/cli-config.json"), saying({ deny: ["Mcp(b:*)"] }))
    const { assess } = await run(NodeWorkspace.make({ root: at("app") }))
    const actions = [
      { _tag: "Delete", path: "dist/a" },
      ...["b", "c"].map((server) => ({ _tag: "Mcp", server, tool: "t" })),
    ]
    const assessments = await run(Effect.forEach(actions, assess))
    expect(assessments.map(({ denial }) => denial !== undefined)).toEqual([true, true, false])
  })

  it("reads a file with a BOM, CRLF, comments, stray spaces and other settings", async () => {
    const text = '\uFEFF{"version": 1, "permissions": {\r\n// "deny": [],\r\n"deny": [" shell( rm ) ",],}}\r\n'
    const { call } = await project({ [FILE]: text })
    expect((await call("assess", { _tag: "Shell", command: "rm x" })).denial).toContain("denied by")
  })

  it.each([
    ['{"permissions": {"deny": ["Shell(rm)"]}', /cli\.json:1:\d+: this is not valid JSON/],
    ['{"permissions": {"deny": [\n"Bash(rm)"]}}', /cli\.json:2:1: .*is not a rule/],
    ['{"permissions": {"deny": "Shell(rm)"}}', /permissions\.deny/],
    ['{"permissions": {"Deny": []}}', /Deny: this key is not read/],
    ['{"permission": {"deny": []}}', /permission: this key is not read/],
    ['{"deny": []}', /deny: this key is not read/],
    ['{"permissions": {"deny": ["Shell(rm)"], "deny": []}}', /"deny" twice/],
    [Buffer.from("\uFEFF{}", "utf16le"), /UTF-16/],
    [Buffer.from(saying({ deny: ["Read(café)"] }), "latin1"), /not UTF-8/],
  ])("does not open with the file %s, and an open one then does nothing", async (text, message) => {
    const { run, root, at, call, refusal } = await project({ a: "" }, { allow: ["write", "shell"] })
    save(at(FILE), text)
    await expect(run(NodeWorkspace.make({ root }))).rejects.toThrow(message)
    expect(await refusal("read", { path: "a" })).toMatch(message)
    expect((await call("assess", { _tag: "Shell", command: "ls" })).denial).toMatch(message)
  })
})

describe("trust", () => {
  const rules = saying({ allow: ["Shell(ls)"] })

  it("lets a project's allow rules count for that content and that place, until it is revoked", async () => {
    const { run, root, at, base, store, counting } = await project({ [FILE]: rules })
    const statuses = async (folder = root) => (await run(Trust.review(folder))).map(({ status }) => status)
    expect([await counting(), await statuses()]).toEqual([[], ["untrusted"]])
    const seen = await run(Trust.review(root))
    expect(seen).toMatchObject([{ path: at(FILE), grants: ["Shell(ls)"] }])
    await run(Trust.grant(seen))
    expect([await counting(), await statuses()]).toEqual([["Shell(ls)"], ["trusted"]])
    expect(statSync(store).mode & 0o777).toBe(0o600)

    cpSync(root, join(base, "copy"), { recursive: true })
    expect(await statuses(join(base, "copy"))).toEqual(["untrusted"])
    save(at(FILE), saying({ allow: ["Shell(*)"] }))
    await run(Trust.grant(seen))
    expect([await counting(), await statuses()]).toEqual([[], ["changed"]])
    save(at(FILE), rules)
    expect(await run(Trust.revoke(root))).toEqual([at(FILE)])
    expect(await counting()).toEqual([])
  })

  it("is not needed for the user's own file, whose unknown allow rules give a warning", async () => {
    const { run, home } = await project()
    save(join(home, "cursor/cli-config.json"), saying({ allow: ["Shell(ls)", "Dance(*)"] }))
    expect(await run(Permissions.load())).toMatchObject({
      allow: ["Shell(ls)"],
      warnings: [expect.stringContaining("Dance")],
    })
  })

  it("opens the store's first format, and keeps the entries of other projects", async () => {
    const { run, root, store, counting } = await project({ [FILE]: rules })
    const fixture = readFileSync(join(import.meta.dirname, "fixtures/trust-1.json"), "utf8")
    save(store, fixture.replace("/home/ann/shop", root))
    expect(await counting()).toEqual(["Shell(ls)"])
    await run(Trust.revoke(root))
    expect(Object.keys(JSON.parse(readFileSync(store, "utf8")).files)).toEqual(["/home/ann/blog/.cursor/cli.json"])
  })

  it.each([
    ['{"version": 2, "files": {}}', "newer caretwire"],
    ["{", "damaged"],
  ])("refuses the store %s, and leaves it as it is", async (text, message) => {
    const { run, root, store, counting } = await project({ [FILE]: rules })
    save(store, text)
    await expect(counting()).rejects.toThrow(message)
    await expect(run(Trust.revoke(root))).rejects.toThrow(message)
    expect(readFileSync(store, "utf8")).toBe(text)
  })
})
