import { hash } from "node:crypto"
import { once } from "node:events"
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished, vi } from "vitest"
import * as PrivateFile from "../../auth/src/shared/PrivateFile.ts"
import * as Mcp from "../src/Mcp.ts"
import { answer } from "./fixtures/mcp.mjs"

const FIXTURE = readFileSync(new URL("fixtures/mcp-login-1.json", import.meta.url), "utf8")

/** An MCP server that is its own authorization server, and a user whose stored login is `saved`. */
const setUp = async (saved) => {
  const home = mkdtempSync(join(tmpdir(), "caretwire-login-"))
  for (const name of ["HOME", "XDG_DATA_HOME"]) vi.stubEnv(name, home)
  const remote = {
    valid: "first-access-token",
    grants: [],
    tokenReply: [200, { access_token: "second", token_type: "bearer" }],
  }
  const listener = createServer(async (request, response) => {
    const body = await text(request)
    const reply = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value))
    if (request.url === "/register") return reply(201, { ...JSON.parse(body), client_id: "new" })
    if (request.url === "/token")
      return (remote.grants.push(Object.fromEntries(new URLSearchParams(body))), reply(...remote.tokenReply))
    if (request.method !== "POST") return reply(404, {})
    if (request.headers.authorization !== `Bearer ${remote.valid}`) return reply(401, {})
    const result = answer(JSON.parse(body))
    reply(result ? 200 : 202, result && JSON.parse(result))
  })
  await once(listener.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => (vi.unstubAllEnvs(), listener.close().closeAllConnections(), rmSync(home, { recursive: true })))
  const { port } = listener.address()
  const server = { url: `http://127.0.0.1:${port}/mcp`, isOptional: true }
  const file = join(
    await Effect.runPromise(PrivateFile.userDirectory("data")),
    "mcp-logins",
    `${hash("sha256", server.url)}.json`,
  )
  mkdirSync(dirname(file), { recursive: true })
  if (saved) writeFileSync(file, saved.replace("PORT", port))
  const using = (body) =>
    Effect.runPromise(Effect.scoped(Effect.flatMap(Mcp.start({ server }, { proxy: false }), body)))
  return { remote, server, file, using, status: async () => (await using((mcp) => mcp.status))[0] }
}

const comeBack =
  (...queries) =>
  (link) =>
    Effect.promise(async () => {
      const { redirect_uri, state } = Object.fromEntries(new URL(link).searchParams)
      for (const query of queries) await fetch(`${redirect_uri}?${query.replace("STATE", state)}`)
    })

it("uses a login of version 1, and renews it once for calls that are refused together", async () => {
  const { remote, file, using } = await setUp(FIXTURE)
  await using(
    Effect.fn(function* (mcp) {
      const [tool] = (yield* mcp.offer()).tools
      remote.valid = "second"
      yield* Effect.forEach([1, 2, 3], () => tool.run({}, { id: "1" }), { concurrency: 3 })
    }),
  )
  expect(remote.grants).toEqual([
    {
      grant_type: "refresh_token",
      refresh_token: "first-refresh-token",
      client_id: "registered",
      client_secret: "its-client-secret",
      resource: "https://pantry.example.com/mcp",
    },
  ])
  expect(JSON.parse(readFileSync(file)).login).toMatchObject({
    accessToken: "second",
    refreshToken: "first-refresh-token",
  })
})

it("keeps a login whose renewal fails for now, without quoting it, and drops one that is refused for good", async () => {
  const { remote, file, status } = await setUp(FIXTURE)
  Object.assign(remote, {
    valid: "none",
    tokenReply: [503, { error: "server_error", error_description: "first-refresh-token" }],
  })
  expect([await status(), existsSync(file)]).toMatchObject([
    { state: "failed", problems: [expect.stringMatching(/could not be renewed: <redacted>$/)] },
    true,
  ])
  remote.tokenReply = [400, { error: "invalid_grant" }]
  expect([(await status()).state, existsSync(file)]).toEqual(["needs-login", false])
})

it("leaves the file of a newer version untouched", async () => {
  const { server, file, status } = await setUp('{"version":2}')
  expect((await status()).problems[0]).toMatch(/newer caretwire/)
  for (const action of [Mcp.logout(server), Mcp.login(server, { onLink: comeBack() })])
    await expect(Effect.runPromise(action)).rejects.toThrow(/newer caretwire/)
  expect(readFileSync(file, "utf8")).toBe('{"version":2}')
})

it("takes only the redirect with its own state, and the next turn has the server's tools", async () => {
  const { remote, server, using } = await setUp("damaged")
  remote.valid = "second"
  const [before, after] = await using((mcp) =>
    Effect.all([
      Effect.tap(
        mcp.offer(),
        Mcp.login(server, { onLink: comeBack("code=stray&state=other", "code=ours&state=STATE") }),
      ),
      mcp.offer(),
    ]),
  )
  expect(before).toMatchObject({ tools: [], notices: [expect.stringMatching(/caretwire mcp login server/)] })
  expect([after.tools.length, remote.grants]).toMatchObject([1, [{ code: "ours", code_verifier: expect.any(String) }]])
})

it("says why a login fails, and stores nothing", async () => {
  const { server, file } = await setUp()
  const login = (target, options) => Effect.runPromise(Mcp.login(target, { onLink: comeBack(), ...options }))
  await expect(login(server, { onLink: comeBack("error=access_denied&state=STATE") })).rejects.toThrow(/access_denied/)
  await expect(login(server, { timeout: 1 })).rejects.toThrow(/did not come back/)
  await expect(login({ ...server, headers: { Authorization: "x" } })).rejects.toThrow(/Authorization header/)
  await expect(login({ command: "node" })).rejects.toThrow(/local server/)
  expect(existsSync(file)).toBe(false)
})

it("sends the key of a server on this machine past the environment's proxy", async () => {
  const [{ remote, server }, proxy] = [await setUp(), createServer()]
  proxy.on("connection", (socket) => socket.destroy())
  await once(proxy.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void proxy.close())
  vi.stubEnv("http_proxy", `http://127.0.0.1:${proxy.address().port}`)
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "")
  const own = { ...server, headers: { Authorization: `Bearer ${remote.valid}` } }
  expect(await Effect.runPromise(Effect.scoped(Mcp.connect({ own })))).toHaveLength(1)
})
