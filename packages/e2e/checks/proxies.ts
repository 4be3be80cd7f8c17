/** The built command line through a real tinyproxy, and through a real nginx over both HTTP versions. */
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { type AddressInfo, connect, createServer } from "node:net"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"
import { execute } from "./execute.ts"

const BIN = resolve("dist/cli/src/bin.js")
const [CERT, KEY] = ["crt", "key"].map((type) => resolve(`packages/transport/test/fixtures/loopback.${type}`))
const home = mkdtempSync(join(tmpdir(), "caretwire-proxies-"))
process.on("exit", () => rmSync(home, { recursive: true, force: true }))
// Started as root, nginx's workers run as another user.
chmodSync(home, 0o755)
const save = (name: string, text: string): string => (writeFileSync(join(home, name), text), join(home, name))

const freePort = async (): Promise<number> => {
  await using server = createServer()
  await once(server.listen(0, "127.0.0.1"), "listening")
  return (server.address() as AddressInfo).port
}

const serve = async (
  port: number,
  program: string,
  ...args: ReadonlyArray<string>
): Promise<() => Promise<unknown>> => {
  const child = spawn(program, args, { stdio: "inherit" })
  process.on("exit", () => child.kill())
  for (let isUp = false; !isUp; await sleep(50)) {
    assert.equal(child.exitCode, null, `${program} did not start`)
    const socket = connect(port, "127.0.0.1")
    isUp = await once(socket, "connect").then(
      () => true,
      () => false,
    )
    socket.destroy()
  }
  return () => (child.kill(), once(child, "exit"))
}

const steps = [
  { type: "call", id: "a", name: "whoami" },
  { type: "blob", bytes: 3_000_000 },
  { type: "call", id: "b", name: "whoami" },
  { type: "text", text: "{{a}} and {{b}}" },
] as const
await using service = await LoopbackServer.start({ replies: [{ steps, times: "always" }], auth: {} })
const upstream = new URL(service.url).host
const [proxyPort, http2Port, http1Port] = [await freePort(), await freePort(), await freePort()]

const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
  (kind) => `${kind}_temp_path ${home}/${kind};`,
)
const nginxConfig = `daemon off; pid ${home}/nginx.pid; events {}
  http {
    access_log off; ${temporary.join(" ")}
    ssl_certificate ${CERT}; ssl_certificate_key ${KEY}; client_max_body_size 0;
    server { listen 127.0.0.1:${http2Port} ssl http2; location / { grpc_pass grpc://${upstream}; } }
    server {
      listen 127.0.0.1:${http1Port} ssl;
      location / { proxy_pass http://${upstream}; proxy_http_version 1.1; proxy_buffering off; }
    }
  }`
const stopNginx = await serve(http1Port, "nginx", "-e", join(home, "nginx.log"), "-c", save("nginx.conf", nginxConfig))
const proxyConfig = `Listen 127.0.0.1\nPort ${proxyPort}\nBasicAuth ann hunter-two\nLogLevel Connect\nLogFile "${home}/proxy.log"\n`
const stopProxy = await serve(proxyPort, "tinyproxy", "-d", "-c", save("tinyproxy.conf", proxyConfig))
const tunnels = (): number => readFileSync(join(home, "proxy.log"), "utf8").match(/: CONNECT /g)?.length ?? 0

const caretwire = (url: string, variables: Record<string, string>, ...args: ReadonlyArray<string>) =>
  execute(process.execPath, [BIN, ...args, "--base-url", url, "--ca", CERT], {
    env: { PATH: process.env.PATH, HOME: home, ...variables },
  })
const tool = { command: process.execPath, args: [resolve("packages/cli/test/fixtures/mcp.mjs")], env: { NAME: "me" } }
const turn = ["run", "--retries", "0", "--mcp-config", save("mcp.json", JSON.stringify({ mcpServers: { tool } })), "hi"]

const proxy = `http://ann:hunter-two@127.0.0.1:${proxyPort}`
const [http2, http1] = [http2Port, http1Port].map((port) => `https://127.0.0.1:${port}`)
for (const [name, url, variables, version, isProxied] of [
  ["tinyproxy and nginx with HTTP/2", http2, { HTTPS_PROXY: proxy }, "http2", true],
  ["tinyproxy and nginx without HTTP/2", http1, { https_proxy: proxy }, "http1", true],
  ["nginx with HTTP/2", http2, {}, "http2", false],
  ["nginx without HTTP/2", http1, {}, "http1", false],
  ["tinyproxy", service.url, { all_proxy: proxy }, "http2", true],
  ["NO_PROXY", http2, { HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1" }, "http2", false],
] as const) {
  const commands = [
    [["login", "--no-browser"], /^https:/],
    [["models", "--refresh", "--json"], /"source":"live"/],
    [["doctor"], /No step fails/],
    [turn, /^me\/undefined and me\/undefined\n$/],
  ] as const
  // The routes through both programs come first, and leave a login for the others.
  const tried = process.env.FULL || name.startsWith("tinyproxy and nginx") ? commands : commands.slice(-1)
  for (const [args, expected] of tried) {
    const before = tunnels()
    assert.match((await caretwire(url, variables, ...args)).stdout, expected, `${args[0]} through ${name}`)
    assert.equal(tunnels() > before, isProxied, `${args[0]} through ${name}`)
  }
  assert.partialDeepStrictEqual(service.simulator.runs().at(-1), { httpVersion: version, violations: [] })
  console.log(`Through ${name}: ${tried.map(([args]) => args[0]).join(", ")}.`)
}

const runs = service.simulator.runs().length
const refusal = { code: 5, stderr: /^(?![^]*wrong-word)[^]*proxy/ }
await assert.rejects(caretwire(http2, { HTTPS_PROXY: proxy.replace("hunter-two", "wrong-word") }, ...turn), refusal)
await stopProxy()
await assert.rejects(caretwire(http2, { HTTPS_PROXY: proxy }, ...turn), refusal)
await assert.rejects(caretwire(http1, { CARETWIRE_HTTP_VERSION: "http2" }, ...turn), { code: 5, stderr: /HTTP\/2/ })
assert.equal(service.simulator.runs().length, runs)
console.log("A proxy that refuses or is down is never bypassed, and forced HTTP/2 does not fall back.")
await stopNginx()
