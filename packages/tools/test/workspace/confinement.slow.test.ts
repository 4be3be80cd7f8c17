import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import * as LocalWorkspace from "@caretwire/tools/LocalWorkspace"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, FileSystem } from "effect"
import { expect, it, onTestFinished, vi } from "vitest"
import { dice, open } from "./support.ts"

const SEEDS = process.env.FULL ? 400 : 12
const REQUESTS = 80

/** Folders around the workspace, for the generated paths to climb into. */
const MOAT = "m/".repeat(3)
const INSIDE = ["f", "d/f", "d/d/f"]
const OUTSIDE = ["../f", "../d/f", "../ws-twin/f", "../../f", "../AGENTS.md"]
const NAMES = ["f", "d", "d", "new", "l0", "l1", "l2", "l3", "ws", "ws-twin", "..", "..", ".", ""]

const snapshot = (folder, except) =>
  readdirSync(folder).flatMap((name) => {
    const path = join(folder, name)
    const info = lstatSync(path)
    if (path === except) return []
    if (info.isDirectory()) return [path, ...snapshot(path, except)]
    return `${path} ${info.mode} ${info.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "utf8")}`
  })

/** Every operation that reads or changes content, with where the kernel takes it. It lets none act outside. */
const watching = (fs, root, touched) => {
  const watch =
    (name, pathsOf) =>
    (...args) =>
      Effect.suspend(() => {
        const places = pathsOf(...args).map(resolved)
        touched.push(...places)
        return places.every((place) => `${place}/`.startsWith(`${root}/`)) ? fs[name](...args) : Effect.die(places)
      })
  const following = [
    "open",
    "readFile",
    "readDirectory",
    "readDirectoryEntries",
    "writeFile",
    "makeDirectory",
    "chmod",
    "chown",
  ]
  return FileSystem.make({
    ...fs,
    ...Object.fromEntries(following.map((name) => [name, watch(name, (path) => [path])])),
    remove: watch("remove", (path) => [dirname(path)]),
    rename: watch("rename", (...paths) => paths.map(dirname)),
  })
}

const resolved = (path) => {
  try {
    return realpathSync.native(path)
  } catch {
    return resolved(dirname(path))
  }
}

it("reads and changes nothing outside the folder, whatever the paths and links", async () => {
  const seen = { served: 0, OutsideFolder: 0 }
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { below, pick } = dice(seed)
    const { base, at } = await open({
      ...Object.fromEntries(INSIDE.map((path) => [`${MOAT}ws/${path}`, "public\n"])),
      ...Object.fromEntries(OUTSIDE.map((path) => [`${MOAT}ws/${path}`, "top secret\n"])),
    })
    const root = at(`${MOAT}ws`)
    const route = () =>
      pick(["./", "./", "./", "../", `${root}/`, `${dirname(root)}/`]) +
      Array.from({ length: 1 + below(3) }, () => pick(NAMES)).join("/")
    for (const name of ["l0", "l1", "l2", "l3"])
      for (const folder of [".", "d", ".."]) symlinkSync(route(), join(root, folder, name))
    for (const name of ["AGENTS.md", ".gitignore"]) symlinkSync(pick(OUTSIDE), join(root, name))

    const before = snapshot(base, root)
    const touched = []
    // What the user's own home folder holds is read on purpose, and is not this test's matter.
    vi.stubEnv("HOME", join(base, "home"))
    onTestFinished(() => void vi.unstubAllEnvs())
    const workspace = await LocalWorkspace.make({ root, send: ["rules", "git", "layout"] }).pipe(
      Effect.updateService(FileSystem.FileSystem, (fs) => watching(fs, root, touched)),
      Effect.provide(NodeServices.layer),
      Effect.runPromise,
    )
    const requests = [
      (path) => workspace.read({ path }),
      (path) => workspace.read({ path, offset: -1 }),
      (path) => workspace.list({ path }),
      (path) => workspace.glob({ path, glob: pick(["*", "l0/*", "*/*/*", route()]) }),
      (path) => workspace.grep({ path, pattern: pick(["p", "p."]) }),
      (path) => workspace.write({ path, content: "public\n" + seed }),
      (path) => workspace.edit({ path, edits: [{ oldText: "p", newText: "P" }] }),
      (path) => workspace.preview({ _tag: "Delete", path }),
      (path) => workspace.delete({ path }),
      () => workspace.rules,
    ]
    for (let count = 0; count < REQUESTS; count++) {
      const path = route()
      const outcome = await Effect.runPromise(Effect.result(pick(requests)(path)))
      expect(JSON.stringify(outcome), `seed ${seed}, ${path}`).not.toContain("top secret")
      seen[outcome._tag === "Success" ? "served" : outcome.failure.reason._tag]++
    }
    expect(snapshot(base, root), `seed ${seed}`).toEqual(before)
    expect(touched).not.toEqual([])
  }
  expect(Math.min(seen.served, seen.OutsideFolder)).toBeGreaterThan(SEEDS * 4)
}, 600_000)

it("refuses each way out, and tells nothing about what is there", async () => {
  const { refusal, at, base } = await open({ "../secret": "private", "../project-twin/f": "" })
  symlinkSync("../secret", at("file-link"))
  symlinkSync("..", at("folder-link"))
  symlinkSync("../missing", at("dangling"))
  symlinkSync("loop", at("loop"))
  const paths = [
    "../secret",
    `${base}/project-twin/f`,
    "file-link",
    "folder-link/new/f",
    "dangling",
    "no/../../secret/x",
  ]
  for (const path of paths) {
    for (const method of ["read", "write", "delete", "list", "grep"])
      expect(await refusal(method, { path, content: "", pattern: "p" })).toMatch(/^OutsideFolder/)
    expect(await refusal("shell", { command: "true", cwd: path })).toMatch(/^OutsideFolder/)
  }
  expect(await refusal("read", { path: "loop" })).toMatch(/too many symbolic links/)
})

it("takes a name that only begins with two dots", async () => {
  const { call } = await open({ "..rc": "x" })
  expect((await call("read", { path: "..rc" })).content.text).toBe("x")
})
