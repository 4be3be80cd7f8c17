import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Undo from "@caretwire/tools/Undo"
import { ConfigProvider, Effect, Exit, Scope } from "effect"
import { onTestFinished } from "vitest"

/** Every path below a folder, with its mode and its bytes or target. */
export const treeOf = (root, folder = Buffer.from(root)) =>
  Object.assign(
    {},
    ...fs.readdirSync(folder, "buffer").map((name) => {
      const path = Buffer.concat([folder, Buffer.from("/"), name])
      const stats = fs.lstatSync(path)
      if (String(name) === ".git") return {}
      const content = stats.isFile()
        ? fs.readFileSync(path, "latin1")
        : stats.isSymbolicLink()
          ? fs.readlinkSync(path, "latin1")
          : ""
      const own = { [path.toString("latin1", Buffer.byteLength(root) + 1)]: `${stats.mode.toString(8)} ${content}` }
      return stats.isDirectory() ? { ...own, ...treeOf(root, path) } : own
    }),
  )

/** A folder and a home for its store. A turn's "commands" are functions, so that no process is needed. */
export const project = (files = {}) => {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "caretwire-undo-")))
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true }))
  const [root, home] = [join(base, "project"), join(base, "home")]
  const env = { HOME: home, USERPROFILE: home, XDG_DATA_HOME: join(home, "data") }
  const run = (effect) =>
    Effect.runPromise(Effect.provideService(effect, ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(env)))
  const at = (path) => join(root, path)
  const lay = (more) => {
    for (const [path, content] of Object.entries(more)) {
      fs.mkdirSync(dirname(at(path)), { recursive: true })
      fs.writeFileSync(at(path), content)
    }
  }
  fs.mkdirSync(root)
  lay(files)
  let turns = 0
  const begin = async ({ resumes, ...options } = {}) => {
    const real = await run(NodeWorkspace.make({ root, ...options }))
    const scope = await run(Scope.make())
    const shell = ({ command }) => Effect.promise(async () => (await command(), { exit: { _tag: "Exited", code: 0 } }))
    const identity = { id: `turn-${++turns}`, conversation: "jam", prompt: "Make jam.", ...resumes }
    const { workspace, changedFiles, warnings } = await run(
      Scope.provide(real.openTurn(identity, { ...real, shell }), scope),
    )
    return {
      workspace,
      write: (path, content) => run(workspace.write({ path, content })),
      remove: (path) => run(workspace.delete({ path })),
      command: (command) => run(workspace.shell({ command })),
      warnings: () => run(warnings),
      end: async () => {
        const changed = await run(changedFiles)
        await run(Scope.close(scope, Exit.void))
        return changed.map(({ change, path }) => `${change} ${path}`)
      },
    }
  }
  const stores = join(env.XDG_DATA_HOME, "caretwire/undo")
  return {
    base,
    root,
    home,
    env,
    at,
    lay,
    run,
    begin,
    /** Plays a turn, and gives its changed files. */
    turn: async (play, options) => {
      const turn = await begin(options)
      await play(turn)
      return turn.end()
    },
    tree: () => treeOf(root),
    saved: (path) => fs.readFileSync(at(path), "utf8"),
    store: () =>
      join(
        stores,
        fs.readdirSync(stores).find((name) => /^[0-9a-f]{32}$/.test(name)),
      ),
    undo: (options) => run(Undo.undo({ root, ...options })),
    redo: (options) => run(Undo.redo({ root, ...options })),
    diff: (options) => run(Undo.diff({ root, ...options })),
    list: () => run(Undo.list({ root })),
  }
}

export const skips = ({ skipped }) => skipped.map(({ reason, path }) => `${reason} ${path}`)
