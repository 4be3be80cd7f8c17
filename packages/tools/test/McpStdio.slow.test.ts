import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished, vi } from "vitest"
import * as Mcp from "../src/Mcp.ts"

const FIXTURE = fileURLToPath(new URL("fixtures/mcp.mjs", import.meta.url))
const local = (...args) => ({ command: process.execPath, args: [FIXTURE, ...args] })

const using = (server, body, options) =>
  Mcp.connect({ local: server }, options).pipe(
    Effect.flatMap(([tool]) =>
      Effect.promise(() =>
        body(async (args = {}) => (await Effect.runPromise(tool.run(args, { id: "1" }))).content[0].text),
      ),
    ),
    Effect.scoped,
    Effect.runPromise,
  )

it("gives a server its own variables and none of ours, and installs no handler on the process", async () => {
  onTestFinished(() => vi.unstubAllEnvs())
  vi.stubEnv("CURSOR_API_KEY", "secret")
  for (const name of ["https_proxy", "NO_PROXY", "SSL_CERT_FILE"]) vi.stubEnv(name, "ours")
  const handlers = () => process.eventNames().map((name) => [name, process.listenerCount(name)])
  const before = handlers()
  await using({ ...local(), env: { OWN: "1", HTTPS_PROXY: "own" } }, async (call) => {
    const { env } = JSON.parse(await call())
    expect([env.OWN, env.PATH, env.CURSOR_API_KEY]).toEqual(["1", process.env.PATH, undefined])
    expect([env.NO_PROXY, env.SSL_CERT_FILE, env.HTTPS_PROXY, env.https_proxy]).toEqual([
      "ours",
      "ours",
      "own",
      undefined,
    ])
    expect(handlers()).toEqual(before)
  })
})

it("speaks to a server that knows only MCP 2026-07-28", async () => {
  expect(await using(local("modern"), (call) => call({ bytes: 2 }))).toBe("xx")
})

it("takes 11 MiB, and fails only the call whose answer is past the limit", () =>
  using(local(), async (call) => {
    expect(await call({ bytes: 11 * 2 ** 20 })).toHaveLength(11 * 2 ** 20)
    await expect(call({ bytes: 33 * 2 ** 20 })).rejects.toMatch(/the limit is 32 MiB/)
    const other = call({ bytes: 1, hold: true })
    await expect(call({ bytes: 33 * 2 ** 20 })).rejects.toMatch(/the limit is 32 MiB/)
    expect(await other).toBe("x")
  }))

it("fails a call whose answer is malformed, or whose server dies, and starts the server again", () =>
  using(local(), async (call) => {
    await expect(call({ malformed: true })).rejects.toMatch(/not valid JSON-RPC/)
    await expect(call({ exit: true })).rejects.toMatch(/closed/)
    expect(await call({ bytes: 1 })).toBe("x")
  }))

it("ends a server behind a shell that ignores both the end of its input and SIGTERM", async () => {
  const { command, args } = local("stubborn")
  const { pid } = JSON.parse(
    await using({ command: "sh", args: ["-c", '"$@"; true', "sh", command, ...args] }, (call) => call()),
  )
  // An orphan that has ended stays a zombie where nothing reaps it.
  expect(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout).toMatch(/^(Z|$)/)
})

it.each([
  [
    { command: "no-such-program", args: ["--key", "hidden"] },
    /did not start: no-such-program cannot be used \(NotFound\)\.$/,
  ],
  [{ ...local(), cwd: "/no/such/folder" }, /\/no\/such\/folder cannot be used/],
  [{ command: "sh", args: ["-c", "echo bad key $KEY >&2"], env: { KEY: "0123456789" } }, /\nbad key <redacted>$/],
  [{ ...local(), env: { KEY: "a\0" } }, /holds a NUL character/],
  [local("silent"), /timed out after 300ms/, { startTimeout: 300 }],
])("says why server %# does not start", async (server, message, options) => {
  await expect(using(server, async () => {}, options)).rejects.toThrow(message)
})

it("keeps a renamed tool's server and hints, and a destructive tool needs approval", async () => {
  const tools = await Effect.runPromise(Effect.scoped(Mcp.connect({ a: local(), b: local("destructive") })))
  expect(tools).toMatchObject([
    { name: "a_echo", needsApproval: false, mcp: { server: "a", tool: "echo", hints: {} } },
    { name: "b_echo", needsApproval: true, mcp: { server: "b", tool: "echo", hints: { destructiveHint: true } } },
  ])
})

it("keeps the keys among a server's arguments out of the error that quotes it", async () => {
  const args = [
    ["--api-key", "hidden-one"],
    ["--token=hidden-two", "--header", "Authorization: Bearer hidden-three"],
    ["postgres://me:hidden-four@db/shop", "https://example.com/s/hidden-five-0123456789/mcp?k=hidden-six"],
    ["some-package"],
  ].flat()
  const starting = using({ command: "sh", args: ["-c", 'echo "$@" >&2', "sh", ...args] }, async () => {})
  const { message } = await starting.catch((error) => error)
  expect(message).toMatch(/--api-key <redacted> .*@db\/shop.* some-package$/)
  expect(message).not.toContain("hidden")
})
