import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { homedir, tmpdir } from "node:os"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import * as Mcp from "../src/Mcp.ts"

const env = {
  "api-key": "dash",
  PANTRY: "cellar",
  EMPTY: "",
  NESTED: "${PANTRY}",
  MCP_INPUT_API_KEY: "k",
  CURSOR_API_KEY: "secret",
}
const parse = (config, file = "mcp.json") => Effect.runPromise(Mcp.parseConfig(JSON.stringify(config), file, { env }))

it.each([
  ["${PANTRY}/${env:PANTRY}", "cellar/cellar"],
  ["${EMPTY}|${EMPTY:-a}|${UNSET:-b}|${PANTRY:-c}", "|a|b|cellar"],
  ["${env:api-key} ${env:no-such:-x} ${a-b}", "dash x ${a-b}"],
  ["${NESTED}", "${PANTRY}"],
  ["${workspaceFolder}${/}${workspaceFolderBasename}", "/work/app/app"],
  ["${userHome}", homedir()],
  ["${input:api-key} ${input:region}", "k north"],
  ["$PANTRY ${1} ${file%.*} ${OWN}", "$PANTRY ${1} ${file%.*} ${OWN}"],
])("expands %s", async (text, expanded) => {
  const inputs = [
    { id: "api-key", type: "promptString" },
    { id: "region", default: "north" },
  ]
  const a = { type: "stdio", command: "node", args: [text], env: { OWN: 1, GONE: null } }
  expect(await parse({ inputs, servers: { a } }, "/work/app/.vscode/mcp.json")).toEqual({
    a: {
      command: "node",
      args: [expanded],
      env: { OWN: "1" },
      cwd: "/work/app",
      sources: ["/work/app/.vscode/mcp.json"],
    },
  })
})

it.each([
  ["${UNSET}", /^mcp\.json: in the MCP server "a", the variable UNSET is not set\.$/],
  ["${env:toString}", /toString is not set/],
  ["${input:pass}", /Set the variable MCP_INPUT_PASS/],
  ["${command:pick}", /only the editor knows/],
  ["${CURSOR_API_KEY}", /is a secret of caretwire's/],
])("refuses %s, unless its server is disabled", async (value, message) => {
  const a = { url: "https://example.test", headers: { key: value } }
  expect(await parse({ mcpServers: { a, b: { command: "node" } } })).toMatchObject({
    a: { state: "invalid", problem: expect.stringMatching(message) },
    b: { command: "node" },
  })
  expect(await parse({ mcpServers: { a: { ...a, enabled: false } } })).toEqual({})
  expect(await parse({ mcpServers: { a: { ...a, disabled: true } } })).toEqual({})
})

it("finds the servers in VS Code's settings, and says so when a file has none", async () => {
  const servers = { a: { type: "sse", url: "https://${PANTRY}.test" } }
  expect(await parse({ "editor.fontSize": 12, mcp: { servers } })).toEqual({
    a: { type: "sse", url: "https://cellar.test", headers: {}, sources: ["mcp.json"] },
  })
  await expect(parse({ mcpservers: servers })).rejects.toThrow(/^mcp\.json:1:1: Expected "mcpServers" or "servers"/)
})

it("reads a config and its envFile with a BOM, CRLF and comments, and refuses a huge file", async () => {
  const folder = mkdtempSync(join(tmpdir(), "caretwire-mcp-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const read = (text) => {
    writeFileSync(join(folder, "mcp.json"), text)
    return Effect.runPromise(Mcp.readConfig(join(folder, "mcp.json"), { workspaceFolder: folder }))
  }
  writeFileSync(join(folder, ".env"), '\uFEFFA=1\r\n  \r\n  # mine\r\nE= \r\nexport B="two words"\r\n  C = 3 \r\nD=4')
  const a = '{ "command": " node ", "envFile": ".env", "env": { "D": "own" }, }'
  expect(await read(`\uFEFF{\r\n// mine\r\n"mcpServers": { "a": ${a} } }`)).toEqual({
    a: {
      command: "node",
      args: [],
      env: { A: "1", B: "two words", C: "3", E: "", D: "own" },
      sources: [join(folder, "mcp.json"), join(folder, ".env")],
    },
  })
  await expect(read(" ".repeat(2 ** 20 + 1))).rejects.toThrow(/the limit is 1 MiB/)
})

it.each([
  ["npx  -y 'a b' --dir=\"c d\"", ["npx", "-y", "a b", "--dir=c d", "last"]],
  ["node ${workspaceFolder}/server.js", ["node", "/my app/server.js", "last"]],
  ["${workspaceFolder}/server", ["/my app/server", "last"]],
  [`${process.execPath} server.js`, [process.execPath, "server.js", "last"]],
])("reads the command %s", async (command, words) => {
  const { a } = await parse({ mcpServers: { a: { command, args: ["last"] } } }, "/my app/.cursor/mcp.json")
  expect([a.command, ...a.args]).toEqual(words)
})

it("expands auth, and gives the place of a mistake in one entry", async () => {
  const auth = { CLIENT_ID: 7, CLIENT_SECRET: "${env:PANTRY}", scopes: ["read"] }
  expect(
    await parse({ mcpServers: { a: { command: "x", disabledTools: "rm" }, b: { url: "https://b.test", auth } } }),
  ).toMatchObject({
    a: { problem: expect.stringMatching(/^mcp\.json:1:51: mcpServers\.a\.disabledTools: /) },
    b: { auth: { clientId: "7", clientSecret: "cellar", scopes: ["read"] } },
  })
})
