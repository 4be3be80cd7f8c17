import { existsSync } from "node:fs"
import { join } from "node:path"
import * as LocalWorkspace from "@caretwire/tools/LocalWorkspace"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Deferred, Effect, Fiber, FileSystem, Option, Path, PlatformError, Stream } from "effect"
import { ChildProcessSpawner } from "effect/process"
import { TestClock } from "effect/testing"
import { open } from "./support.ts"

/** One folder, `/w`, whose files are the entries of a map. */
const inMemory = (files) => {
  const missing = Effect.fail(PlatformError.systemError({ _tag: "NotFound", module: "FileSystem", method: "stat" }))
  const stat = (path) =>
    path === "/w" || files.has(path)
      ? Effect.succeed({
          type: path === "/w" ? "Directory" : "File",
          size: BigInt(files.get(path)?.length ?? 0),
          mode: 0o644,
          uid: Option.none(),
          gid: Option.none(),
          dev: 0n,
          nlink: Option.none(),
          ino: Option.none(),
          mtime: Option.none(),
        })
      : missing
  const handle = (path, at = 0) => ({
    read: (buffer) => Effect.sync(() => -at + (at += files.get(path).copy(buffer, 0, at))),
    writeAll: (data) => Effect.sync(() => files.set(path, data)),
    sync: Effect.void,
  })
  return FileSystem.makeNoop({
    stat,
    lstat: stat,
    access: stat,
    realPath: Effect.succeed,
    chmod: () => Effect.void,
    open: (path) => Effect.succeed(handle(path)),
    readFile: (path) => Effect.succeed(files.get(path)),
    readDirectoryEntries: () =>
      Effect.succeed([...files.keys()].map((path) => ({ name: path.slice(3), type: "File" }))),
    rename: (from, to) => Effect.sync(() => files.set(to, files.get(from)).delete(from)),
  })
}

it.effect("runs on the caller's own file system and spawner", () =>
  Effect.gen(function* () {
    const files = new Map([["/w/a.txt", Buffer.from("plum\n")]])
    const log = []
    const sandbox = ChildProcessSpawner.make(({ command, options }) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          log.push(`${options.shell} runs ${command} in ${options.cwd}`)
          const stdout = Stream.make(Buffer.from("so far"))
          return { stdout, stderr: Stream.empty, exitStatus: Effect.never, kill: () => Effect.void }
        }),
        () => Effect.sync(() => log.push("released")),
      ),
    )
    const workspace = yield* LocalWorkspace.make({ root: "/w", shell: "sh", allow: ["unconfined"] }).pipe(
      Effect.provideService(FileSystem.FileSystem, inMemory(files)),
      Effect.provideService(ChildProcessSpawner.ChildProcessSpawner, sandbox),
      Effect.provide(Path.layer),
    )

    yield* workspace.edit({ path: "a.txt", edits: [{ oldText: "plum", newText: "pear" }] })
    expect([...files].join()).toBe("/w/a.txt,pear\n")
    expect((yield* workspace.grep({ pattern: "pear" })).files).toMatchObject([{ path: "a.txt", count: 1 }])

    const running = yield* Effect.forkChild(workspace.shell({ command: "work" }))
    yield* TestClock.adjust("10 minutes")
    const exit = { _tag: "TimedOut", afterMs: 600_000 }
    expect(yield* Fiber.join(running)).toMatchObject({ exit, output: [{ text: "so far" }] })
    expect(log).toEqual(["sh runs work in /w", "released"])
  }),
)

it("keeps nothing of files in memory on the disk", async () => {
  const { base } = await open()
  const files = new Map([["/w/a.txt", Buffer.from("plum\n")]])
  await LocalWorkspace.make({ root: "/w" }).pipe(
    Effect.flatMap((workspace) => workspace.write({ path: "a.txt", content: "fig" })),
    Effect.provideService(FileSystem.FileSystem, inMemory(files)),
    Effect.provideService(
      ChildProcessSpawner.ChildProcessSpawner,
      ChildProcessSpawner.make(() => Effect.never),
    ),
    Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown({ HOME: join(base, "home") })),
    Effect.provide(Path.layer),
    Effect.runPromise,
  )
  expect([[...files].join(), existsSync(join(base, "home"))]).toEqual(["/w/a.txt,fig", false])
})

it.effect("sorts the files that it has found when the rest take too long", () =>
  Effect.gen(function* () {
    const fs = inMemory(new Map(["/w/a", "/w/bb", "/w/stuck"].map((path) => [path, Buffer.from("x")])))
    const isStuck = yield* Deferred.make()
    const lstat = (path) =>
      path === "/w/stuck"
        ? Effect.andThen(Deferred.succeed(isStuck, undefined), Effect.never)
        : Effect.map(fs.lstat(path), (info) => ({ ...info, mtime: Option.some(new Date(path.length)) }))
    const workspace = yield* LocalWorkspace.make({ root: "/w" }).pipe(
      Effect.provideService(FileSystem.FileSystem, { ...fs, lstat }),
      Effect.provideService(
        ChildProcessSpawner.ChildProcessSpawner,
        ChildProcessSpawner.make(() => Effect.never),
      ),
      Effect.provide(Path.layer),
    )
    const search = yield* Effect.forkChild(workspace.glob({ glob: "*", sort: "modified", descending: true }))
    yield* Deferred.await(isStuck)
    yield* TestClock.adjust("15 seconds")
    expect(yield* Fiber.join(search)).toEqual({
      files: ["bb", "a"],
      isTruncated: true,
      gaps: [expect.stringMatching(/out of time/)],
    })
  }),
)
