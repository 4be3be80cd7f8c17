/** `caretwire mcp login` against the official SDK's authorization server and MCP server, installed in the folder given. */
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { readdirSync, statSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { join, resolve } from "node:path"

const folder = resolve(process.argv[2])
const require = createRequire(join(folder, "index.js"))
const sdk = (path: string) => require(`@modelcontextprotocol/sdk/${path}.js`)
const express = require("express")
const { InvalidGrantError, InvalidTokenError } = sdk("server/auth/errors")

const [authApp, mcpApp] = [express(), express()]
const listen = async (app: typeof authApp): Promise<string> => {
  const server = app.listen(0, "127.0.0.1")
  await once(server, "listening")
  return `http://127.0.0.1:${server.address().port}`
}
const [issuer, origin] = [await listen(authApp), await listen(mcpApp)]
const url = `${origin}/mcp`

// The SDK's demo provider has no refresh tokens. These work once, as those of many real servers do.
const provider = new (sdk("examples/server/demoInMemoryOAuthProvider").DemoInMemoryAuthProvider)(
  (resource?: URL) => resource?.href === url,
)
const refreshTokens = new Map<string, object>()
let renewals = 0
const withRefresh = (tokens: Record<string, unknown>): object => {
  const refresh_token = randomUUID()
  refreshTokens.set(refresh_token, provider.tokens.get(tokens["access_token"]))
  return { ...tokens, refresh_token }
}
const exchange = provider.exchangeAuthorizationCode.bind(provider)
provider.exchangeAuthorizationCode = async (...args: Array<unknown>) => withRefresh(await exchange(...args))
provider.exchangeRefreshToken = async (_: unknown, token: string, __: unknown, resource?: URL) => {
  const [grant, access_token] = [refreshTokens.get(token), randomUUID()]
  if (!refreshTokens.delete(token) || resource?.href !== url) throw new InvalidGrantError("Unknown refresh token")
  renewals++
  provider.tokens.set(access_token, grant)
  return withRefresh({ access_token, token_type: "bearer", expires_in: 3600 })
}
const secret = "a-secret-of-our-own-client"
provider.clientsStore.registerClient({
  client_id: "ours",
  client_secret: secret,
  redirect_uris: { includes: (uri: string) => uri.startsWith("http://127.0.0.1:"), some: () => true },
})

const { createOAuthMetadata, mcpAuthMetadataRouter, mcpAuthRouter } = sdk("server/auth/router")
const settings = { provider, issuerUrl: new URL(issuer) }
authApp.use(mcpAuthRouter(settings))
const oauthMetadata = createOAuthMetadata(settings)
mcpApp.use(mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl: new URL(url), scopesSupported: ["jars"] }))
const guard = sdk("server/auth/middleware/bearerAuth").requireBearerAuth({
  verifier: {
    verifyAccessToken: (token: string) =>
      provider.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError("Unknown token"))),
  },
  resourceMetadataUrl: `${origin}/.well-known/oauth-protected-resource/mcp`,
})
mcpApp.post("/mcp", guard, express.json(), async (request: { body: unknown }, response: unknown) => {
  const server = new (sdk("server/mcp").McpServer)({ name: "pantry", version: "1" })
  server.registerTool("count", {}, () => ({ content: [] }))
  const transport = new (sdk("server/streamableHttp").StreamableHTTPServerTransport)({})
  await server.connect(transport)
  await transport.handleRequest(request, response, request.body)
})

const [home, config] = [join(folder, "login-home"), join(folder, "login.json")]
const configure = (auth?: object): void =>
  writeFileSync(config, JSON.stringify({ mcpServers: { pantry: { url, auth } } }))

/** Plays the browser too, if a link is printed. */
const caretwire = async (...args: Array<string>): Promise<string> => {
  const child = spawn(process.execPath, [resolve("dist/cli/src/bin.js"), "mcp", ...args, "--mcp-config", config], {
    cwd: folder,
    env: { HOME: home, SECRET: secret },
    stdio: ["ignore", "pipe", "inherit"],
  })
  let output = ""
  child.stdout.on("data", (text) => {
    output += text
    if (output.startsWith(issuer) && output.endsWith("\n")) void fetch(output.trim())
  })
  assert.deepEqual(await once(child, "close"), [0, null])
  return output
}
const scopes = (): unknown => [...provider.tokens.values()].at(-1).scopes

configure()
assert.match(await caretwire("list"), /pantry +needs-login[^]*caretwire mcp login pantry/)
await caretwire("login", "pantry")
assert.deepEqual(scopes(), ["jars"])
const store = join(home, ".local/share/caretwire/mcp-logins")
assert.deepEqual(
  readdirSync(store).map((name) => statSync(join(store, name)).mode & 0o777),
  [0o600],
)

provider.tokens.clear()
for (const output of await Promise.all([caretwire("list"), caretwire("list")]))
  assert.match(output, /pantry +ready +1 tool/)
assert.equal(renewals, 1)
assert.match(await caretwire("logout", "pantry"), /was deleted/)
assert.deepEqual(readdirSync(store), [])

configure({ CLIENT_ID: "ours", CLIENT_SECRET: "${env:SECRET}", scopes: ["tins"] })
assert.match(await caretwire("login", "pantry"), /client_id=ours/)
assert.deepEqual(scopes(), ["tins"])
provider.tokens.clear()
assert.match(await caretwire("list"), /pantry +ready/)
provider.tokens.clear()
refreshTokens.clear()
assert.match(await caretwire("list"), /needs-login[^]*Its login has ended/)
console.log("The login, its renewal by two processes at once, and the logout work with the official SDK's servers.")
process.exit()
