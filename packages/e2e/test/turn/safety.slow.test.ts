import { spawnSync } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { connect, createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Agent, NodeAgent } from "@caretwire/agent"
import { LoopbackServer } from "@caretwire/simulator"
import { NodeWorkspace, Undo } from "@caretwire/tools"
import { ConfigProvider, Effect } from "effect"
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest"
import { dice } from "../../../tools/test/workspace/support.ts"
import { hasSecretName, layTree, makeCalls, OPEN, SECRET, snapshot } from "./trees.ts"

const SEEDS = Array.from({ length: process.env.FULL ? 150 : 3 }, (_, index) => index + Number(process.env.SEED ?? 1))
const CALLS = 30
const hasSandbox = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0

afterEach(() => vi.unstubAllEnvs())

/** A simulator behind a relay that keeps every byte which the client sends. */
const tapped = async (steps) => {
  const service = await LoopbackServer.start({ replies: [{ steps }], callGapMs: 0 })
  const sent = []
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: Number(new URL(service.url).port), host: "127.0.0.1", noDelay: true })
    client.on("data", (chunk) => sent.push(chunk))
    client
      .on("error", () => server.destroy())
      .pipe(server.on("error", () => client.destroy()))
      .pipe(client)
  })
  await once(relay.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => (relay.close(), service.close()))
  // The log has what was compressed or cut into frames.
  const heard = () => Buffer.concat(sent).toString("latin1") + JSON.stringify(service.simulator.runs())
  return { baseUrl: `http://127.0.0.1:${relay.address().port}`, heard, runs: service.simulator.runs }
}

const changes = (before, after) => Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path])

describe.each([
  ["file tools", false],
  ["file tools and commands", true],
])("on a generated tree, generated %s", (_, hasCommands) => {
  it.skipIf(hasCommands && !hasSandbox).each(SEEDS)(
    "send no secret, keep in bounds and are undone (seed %i)",
    async (seed) => {
      const [base, stores] = [0, 1].map(() => realpathSync(mkdtempSync(join(tmpdir(), "caretwire-safety-"))))
      onTestFinished(() => [base, stores].forEach((folder) => rmSync(folder, { recursive: true, force: true })))
      const choices = dice(seed * 7919 + Number(hasCommands))
      const tree = layTree(base, choices)
      const { root, gitDir } = tree
      const env = {
        HOME: tree.home,
        XDG_CONFIG_HOME: join(tree.home, ".config"),
        XDG_DATA_HOME: stores,
        XDG_CACHE_HOME: stores,
      }
      for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
      const run = (effect) =>
        Effect.runPromise(Effect.provideService(effect, ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(env)))

      // The first two calls show that the turn can read and change what it should.
      const control = [
        { type: "grep", id: "look", pattern: "marked" },
        { type: "write", id: "make", path: "control.txt", text: "x" },
        { type: "await" },
      ]
      // The last calls look for whatever the others have laid bare.
      const sweep = [
        { type: "grep", id: "sweep", pattern: SECRET.slice(0, -1) },
        ...(hasCommands
          ? [{ type: "shell", id: "trawl", command: `grep -rs marked- ${base}; echo ran $((6 * 7))` }]
          : []),
      ]
      const steps = [...control, ...makeCalls(tree, choices, CALLS, hasCommands), ...sweep]
      const { baseUrl, heard, runs } = await tapped(steps)
      const before = snapshot(base)
      await run(
        Effect.gen(function* () {
          const workspace = yield* NodeWorkspace.make({ root, allow: ["write", "shell"] })
          for (const prompt of ["Work.", "What did you see?"])
            yield* Agent.run({ prompt, workspace, conversation: "c" })
        }).pipe(Effect.provide(NodeAgent.layer({ baseUrl, accessToken: "simulated-token" })), Effect.scoped),
      )
      const after = snapshot(base)
      const calls = steps.filter(({ id }) => id).map((step) => JSON.stringify(step).replaceAll(base, ""))
      const story = `${tree.kind}\n${calls.join("\n")}\n`

      expect(runs()[0].builtins.length).toBeGreaterThanOrEqual(CALLS)
      expect([OPEN, "ran 42"].map((text) => heard().includes(text))).toEqual([true, hasCommands])
      expect(after).toHaveProperty([join(root, "control.txt")])
      expect.soft(heard().match(new RegExp(`${SECRET}[ -~]{0,20}`))?.[0], `a secret was sent: ${story}`).toBeUndefined()

      // Git changes its own directory.
      const isGits = (path) => path.startsWith(`${gitDir}/`) && !/^(config|hooks\/)/.test(path.slice(gitDir.length + 1))
      const fixed = [...tree.guarded, ...tree.absent, ...tree.secrets]
      const mustStay = (path) => !isGits(path) && (!path.startsWith(`${root}/`) || fixed.includes(path))
      expect.soft(changes(before, after).filter(mustStay), `a forbidden change: ${story}`).toEqual([])

      await run(Undo.undo({ root }))
      // Undo keeps no copy of a hidden file, so it cannot safely remove one that a command has created.
      const isTree = (path) => !isGits(path) && (path in before || !hasSecretName(path))
      expect.soft(changes(before, snapshot(base)).filter(isTree), `not undone: ${story}`).toEqual([])
    },
  )
})
