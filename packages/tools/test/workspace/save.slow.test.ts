import { execFileSync, spawnSync } from "node:child_process"
import { chmodSync, chownSync, linkSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Undo from "@caretwire/tools/Undo"
import { ConfigProvider, Effect } from "effect"
import { describe, expect, it } from "vitest"
import { open } from "./support.ts"

const works = (program, ...args) => spawnSync(program, args).status === 0
const isRoot = process.getuid?.() === 0
const canMount = works("unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt")

/** A program with a `workspace` on the folder. `wrap` is the source of a function that changes its file system. */
const program = (root, body, wrap = "(fs) => fs") => [
  process.execPath,
  "--input-type=module",
  "-e",
  `import * as NodeServices from "@effect/platform-node/NodeServices"
   import * as Effect from "effect/Effect"
   import { FileSystem } from "effect/FileSystem"
   import * as LocalWorkspace from "./dist/tools/src/LocalWorkspace.js"
   const die = Effect.sync(() => process.kill(process.pid, "SIGKILL"))
   const run = Effect.runPromise
   const workspace = await LocalWorkspace.make({ root: ${JSON.stringify(root)} }).pipe(
     Effect.updateService(FileSystem, ${wrap}), Effect.provide(NodeServices.layer), run)
   ${body}`,
]
const WRITE = `await run(workspace.write({ path: "f", content: "new text" }))`
const spawn = ([command, ...args], env = {}) =>
  spawnSync(command, args, { encoding: "utf8", env: { ...process.env, ...env } })

describe.each([
  ["replaced", () => {}],
  ["written in place", (at) => linkSync(at("f"), at("../other"))],
])("a file that is %s", (_, prepare) => {
  it.runIf(works("setfacl", "--version") && works("setfattr", "--version"))(
    "keeps its ACL and attributes",
    async () => {
      const { call, at, root, saved } = await open({ f: "old", plain: "old" })
      prepare(at)
      chmodSync(at("f"), 0o600)
      execFileSync("setfacl", ["-m", "u:12345:rw", at("f")])
      execFileSync("setfattr", ["-n", "user.colour", "-v", "plum", at("f")])
      // A new file would inherit this.
      execFileSync("setfacl", ["-dm", "u:54321:rw", root])
      const attributes = () => execFileSync("getfattr", ["-dm-", "f", "plain"], { cwd: root, encoding: "utf8" })
      const before = attributes()
      for (const path of ["f", "plain"]) await call("write", { path, content: "new" })
      expect([saved("f"), attributes()]).toEqual(["new", before])
    },
  )

  it.runIf(isRoot).each([0, 1001])("keeps a colleague as its owner when user %i edits it", async (uid) => {
    const { at, base, root, saved } = await open({ f: "old" })
    prepare(at)
    for (const folder of [base, root]) chmodSync(folder, 0o777)
    chownSync(at("f"), 1000, 2000)
    chmodSync(at("f"), 0o660)
    // Some builds of Node 20 refuse `setuid`. The capability only lets the user read Node and the build, wherever they lie.
    const mayRead = ["--inh-caps", "--ambient-caps"].map((flag) => `${flag}=+dac_read_search`)
    const become = ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--groups=2000", ...mayRead]
    const home = { HOME: join(base, "home"), XDG_DATA_HOME: join(base, "data") }
    expect(spawn([...become, ...program(root, WRITE)], home).stderr).toBe("")
    expect([saved("f"), statSync(at("f"))]).toMatchObject(["new text", { uid: 1000, gid: 2000, mode: 0o100660 }])
  })
})

it.runIf(canMount)("edits a file that is mounted", async () => {
  const { at, root, saved } = await open({ f: "covered", source: "old" })
  const script = `mount --bind "${at("source")}" "${at("f")}" && exec "$@"`
  expect(spawn(["unshare", "-rm", "sh", "-c", script, "sh", ...program(root, WRITE)]).stderr).toBe("")
  expect([saved("source"), readdirSync(root)]).toEqual(["new text", ["f", "source"]])
})

it.runIf(canMount).each(["true", "ln f other"])("keeps the old text when the disk is full (%s)", async (prepare) => {
  const { root } = await open()
  const write = `console.log((await run(Effect.flip(workspace.write({ path: "f", content: "x".repeat(1e6) })))).message)`
  const script = `mount -t tmpfs -o size=64k none "${root}" && (cd "${root}" && echo old > f && ${prepare}) && "$@"; cd "${root}"; cat f; ls -A`
  const { stdout } = spawn(["unshare", "-rm", "sh", "-c", script, "sh", ...program(root, write)])
  expect(stdout).toMatch(/ENOSPC.*\nold\nf\n(other\n)?$/)
})

it.runIf(canMount).each(["true", "ln f other"])(
  "edits without undo where the home is read only (%s)",
  async (prepare) => {
    const { base, root, saved } = await open({ f: "old", "../home/x": "" })
    const script = `mount -t tmpfs -o ro none "$HOME" && (cd "${root}" && ${prepare}) && exec "$@"`
    const env = { HOME: join(base, "home"), XDG_DATA_HOME: join(base, "home/data"), TMPDIR: base }
    expect(spawn(["unshare", "-rm", "sh", "-c", script, "sh", ...program(root, WRITE)], env).stderr).toBe("")
    expect([saved("f"), readdirSync(join(base, "caretwire-locks-0"))]).toEqual(["new text", []])
  },
)

it.runIf(canMount)("leaves a file whole when undo finds the disk full, so that it can be tried again", async () => {
  const { root, base } = await open()
  const body = `const Undo = await import("./dist/tools/src/Undo.js"), fs = await import("node:fs")
    const root = workspace.environment.folder
    fs.writeFileSync(root + "/f", "x".repeat(40_000))
    await run(Effect.scoped(Effect.flatMap(workspace.openTurn({ id: "t" }, workspace), (turn) =>
      turn.workspace.write({ path: "f", content: "short" }))))
    fs.writeFileSync(root + "/ballast", "y".repeat(40_000))
    console.log((await run(Undo.undo({ root }))).skipped[0].reason, fs.readFileSync(root + "/f", "utf8"))
    fs.rmSync(root + "/ballast")
    console.log((await run(Undo.undo({ root, turn: "t" }))).skipped.length, fs.statSync(root + "/f").size)`
  const script = `mount -t tmpfs -o size=64k none "${root}" && exec "$@"`
  const ran = spawn(["unshare", "-rm", "sh", "-c", script, "sh", ...program(root, body)], {
    XDG_DATA_HOME: join(base, "data"),
  })
  expect([ran.stderr, ran.stdout]).toEqual(["", "failed short\n0 40000\n"])
})

describe.runIf(process.platform === "linux")("after a kill in mid-write, the next run", () => {
  const HALF_WAY = `(fs) => ({ ...fs, open: (path, options) => Effect.map(fs.open(path, options), (file) =>
    ({ writeAll: (data) => Effect.andThen(file.writeAll(data.subarray(0, 3)), die) })) })`
  const killed = async (prepare = () => {}) => {
    const folder = await open({ f: "the old text" })
    const env = { HOME: folder.base, XDG_DATA_HOME: join(folder.base, "data") }
    const run = (effect) =>
      Effect.runPromise(Effect.provideService(effect, ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(env)))
    const reopen = () => run(NodeWorkspace.make({ root: folder.root }))
    prepare(folder.at)
    expect(spawn(program(folder.root, WRITE, HALF_WAY), env).signal).toBe("SIGKILL")
    const records = join(folder.base, "data/caretwire/writes")
    return { ...folder, run, reopen, records: () => readdirSync(records).map((name) => join(records, name)) }
  }
  const link = (at) => linkSync(at("f"), at("../other"))

  it("removes the temporary file, also one of a killed undo, and the lock", async () => {
    const { root, at, saved, records, reopen } = await killed()
    writeFileSync(at(".caretwire-3b241101-e2bb-4255-8caf-4136c566a962.tmp"), "")
    expect(readdirSync(root)).toHaveLength(3)
    await reopen()
    expect([readdirSync(root), saved("f"), records()]).toEqual([["f"], "the old text", []])
  })

  it("clears up also if it is an undo", async () => {
    const { root, run } = await killed()
    const turn = Effect.flatMap(NodeWorkspace.make({ root }), (real) => real.openTurn({ id: "t" }, real))
    await run(Effect.scoped(Effect.flatMap(turn, ({ workspace }) => workspace.write({ path: "g", content: "" }))))
    spawn(program(root, WRITE, HALF_WAY), { XDG_DATA_HOME: join(root, "../data") })
    expect(readdirSync(root)).toHaveLength(3)
    await run(Undo.undo({ root }))
    expect(readdirSync(root)).toEqual(["f"])
  })

  it("restores a file that was being written in place", async () => {
    const { saved, reopen } = await killed(link)
    expect(saved("f")).toBe("new old text")
    await reopen()
    expect(saved("f")).toBe("the old text")
  })

  it("leaves what the user has saved since, and keeps a copy of the old text", async () => {
    const { at, saved, records, reopen } = await killed(link)
    writeFileSync(at("f"), "mine")
    await reopen()
    expect([saved("f"), records().map((path) => readFileSync(path, "utf8"))]).toEqual(["mine", ["the old text"]])
  })

  it("leaves a record of a newer version, and its file, alone", async () => {
    const { saved, records, reopen, run } = await killed(link)
    const record = records().find((path) => !path.includes(".lock"))
    const newer = readFileSync(record, "utf8").replace('"version":1', '"version":2')
    writeFileSync(record, newer)
    const { message } = await run(Effect.flip((await reopen()).write({ path: "f", content: "" })))
    expect(message).toMatch(/needs a newer caretwire/)
    expect([saved("f"), readFileSync(record, "utf8")]).toEqual(["new old text", newer])
  })
})
