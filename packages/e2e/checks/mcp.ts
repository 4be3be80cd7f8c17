/** One turn of the built command line with the reference MCP servers, which are installed in the folder given. */
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { execute } from "./execute.ts"

const folder = resolve(process.argv[2])
const program = (name: string): string => join(folder, "node_modules/.bin", `mcp-server-${name}`)
const save = (name: string, value: unknown): string => {
  writeFileSync(join(folder, name), JSON.stringify(value))
  return join(folder, name)
}

/** The server would listen on every interface, and would not say which port it got. */
const ON_LOOPBACK = `data:text/javascript,
  import { Server } from "node:net";
  const { listen } = Server.prototype;
  Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port)) }`

const serve = async (transport: string, path: string): Promise<{ url: string }> => {
  const child = spawn(process.execPath, ["--import", ON_LOOPBACK, program("everything"), transport], {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  })
  process.on("exit", () => child.kill("SIGKILL"))
  const [port] = await once(child, "message")
  return { url: `http://127.0.0.1:${port}${path}` }
}

const [http, sse] = await Promise.all([serve("streamableHttp", "/mcp"), serve("sse", "/sse")])
mkdirSync(join(folder, ".vscode"))
const config = save(".vscode/mcp.json", {
  servers: {
    stdio: { type: "stdio", command: program("everything"), env: { SHELF: "${env:PANTRY}" } },
    files: { type: "stdio", command: program("filesystem"), args: ["${workspaceFolder}"] },
    http,
    sse,
  },
})

const note = join(folder, "note.txt")
const cases: Array<[tool: string, args: object, wanted: RegExp, isError?: true]> = [
  ...["stdio", "http", "sse"].flatMap((server): typeof cases => [
    [`${server}_get-sum`, { a: 2, b: 3 }, /is 5/],
    [`${server}_get-sum`, { a: "two" }, /invalid/i, true],
    [`${server}_get-tiny-image`, {}, /<image\/png>/],
    [`${server}_get-resource-reference`, { resourceType: "Blob", resourceId: 2 }, /This is a base64 blob/],
    [`${server}_get-resource-links`, { count: 1 }, /\[Link to .*demo:/],
    [`${server}_get-structured-content`, { location: "Chicago" }, /"temperature"/],
    [`${server}_trigger-long-running-operation`, { duration: 0.2, steps: 2 }, /completed/],
    ["list", { server }, /demo:\/\/resource\/static/],
    ["read", { server, uri: "demo://resource/dynamic/blob/2" }, /This is a base64 blob/],
    ["read", { server, uri: "demo://none" }, /has no resource/, true],
  ]),
  ["stdio_get-env", {}, /^(?![^]*CURSOR_)[^]*"SHELF": "cellar"/],
  ["write_file", { path: note, content: "plüm jam" }, /wrote/],
  // The server says that this tool is destructive too, and no rule allows it.
  ["edit_file", { path: note, edits: [{ oldText: "jam", newText: "pie" }] }, /approval/, true],
  ["read_text_file", { path: note }, /^plüm jam$/],
  ["read_text_file", { path: join(folder, "missing.txt") }, /ENOENT/, true],
]
const RESOURCE_CALLS: Readonly<Record<string, object>> = {
  list: { type: "builtin", tool: "list_mcp_resources_tool_call", exec: "list_mcp_resources_exec" },
  read: { type: "builtin", tool: "read_mcp_resource_tool_call", exec: "read_mcp_resource_exec" },
}
const steps = cases.flatMap(([name, args], index) => [
  { ...(RESOURCE_CALLS[name] ?? { type: "call", name }), id: `c${index}`, args },
  { type: "await" },
])
const scenario = save("scenario.json", { replies: [{ steps: [...steps, { type: "text", text: "Done." }] }] })

const { stdout } = await execute(
  process.execPath,
  [
    resolve("dist/cli/src/bin.js"),
    "run",
    "--sim",
    "--scenario",
    scenario,
    "--json",
    "--mcp-config",
    config,
    "--allow",
    "Mcp(files:write_file)",
    "Go",
  ],
  {
    env: { PATH: process.env["PATH"], HOME: join(folder, "home"), PANTRY: "cellar", CURSOR_API_KEY: "never-passed-on" },
  },
)
const events = stdout
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line))
const results = events.filter(({ type }) => type === "tool-result")
assert.equal(events.filter(({ type, text }) => type === "tool-progress" && text === "2 of 2").length, 3)
assert.equal(results.length, cases.length)
for (const [index, [tool, , wanted, isError = false]] of cases.entries()) {
  const parts: Array<{ text?: string; mediaType?: string }> = results[index].content
  const text = parts.map((part) => part.text ?? `<${part.mediaType}>`).join("\n")
  assert.match(text, wanted, `${tool} gave ${text}`)
  assert.equal(results[index].isError, isError, `${tool} gave ${text}`)
}
assert.equal(readFileSync(note, "utf8"), "plüm jam")
console.log(`${cases.length} calls to the reference servers gave the right results.`)
process.exit()
