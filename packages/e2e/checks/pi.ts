/**
 * Installs the given tarball in an empty project, where no host library is at hand. Each adapter must load there, and load
 * no other. Then the real pi command, on the `node` in PATH, runs its own tools through the extension against a simulator.
 */
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"

const PI = fileURLToPath(new URL("bundle/cli.js", import.meta.resolve("@earendil-works/pi-coding-agent")))
const ADAPTERS = {
  "effect-ai": "EffectAi",
  promise: "PromiseClient",
  "ai-sdk": "AiSdk",
  pi: "Pi",
  acp: "Acp",
}

const tarball = resolve(process.argv[2] ?? assert.fail("Give the tarball's path."))
const project = mkdtempSync(join(tmpdir(), "caretwire-pi-"))
process.on("exit", () => rmSync(project, { recursive: true, force: true }))

await using service = await LoopbackServer.start({
  replies: [
    {
      when: "notes",
      steps: [
        { type: "call", id: "one", name: "read", args: { path: "one.txt" } },
        { type: "call", id: "two", name: "read", args: { path: "two.txt" } },
        { type: "text", text: "The notes say {{one}} and {{two}}." },
      ],
    },
    { when: "break", steps: [{ type: "error", code: "permission_denied", message: "Not for you" }] },
    { when: "park", times: "always", steps: [{ type: "call", id: "never", name: "wait" }] },
  ],
})

/** No credential or proxy of the machine's reaches a child. */
const env = {
  PATH: process.env.PATH,
  HOME: project,
  PI_OFFLINE: "1",
  PI_CODING_AGENT_DIR: join(project, "pi"),
  CURSOR_BASE_URL: service.url,
  CURSOR_ACCESS_TOKEN: "simulated",
}

const node = async (...args: ReadonlyArray<string>): Promise<string> => {
  const running = promisify(execFile)("node", args, { cwd: project, env, timeout: 60_000 })
  // pi reads its standard input to the end before it starts.
  running.child.stdin?.end()
  return (await running).stdout
}

const script = (source: string): Promise<string> => node("--input-type=module", "--eval", source)

writeFileSync(join(project, "package.json"), "{}")
await promisify(execFile)("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", tarball], { cwd: project })
for (const library of [
  "ai",
  "@ai-sdk/provider",
  "openai",
  "@earendil-works/pi-ai",
  "@earendil-works/pi-coding-agent",
]) {
  assert.ok(!existsSync(join(project, "node_modules", library)), `${library} was installed`)
}

for (const [subpath, module] of Object.entries(ADAPTERS)) {
  const loaded = await script(`
    import { registerHooks } from "node:module"
    registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) })
    await import("caretwire/${subpath}")`)
  const adapters = Object.values(ADAPTERS).filter((name) => loaded.includes(`/${name}.js\n`))
  assert.deepEqual(adapters, [module])
}
console.log("Each adapter loads alone, without its host's library.")

const extension = join(project, "node_modules", "caretwire")
const pi = (...args: ReadonlyArray<string>): Promise<string> =>
  node(PI, "--offline", "--no-session", "--extension", extension, ...args)

assert.match(await pi("--list-models", "cursor"), /cursor\s+composer-2\.5\s/)
assert.equal(service.connections(), 0)

writeFileSync(join(project, "one.txt"), "apples")
writeFileSync(join(project, "two.txt"), "pears")
const answer = await pi("--model", "cursor/gpt-5.4-low", "--thinking", "high", "--print", "Read the notes")
assert.equal(answer.trim(), "The notes say apples and pears.")
assert.partialDeepStrictEqual(service.simulator.runs(), [{ parameters: { reasoning: "high" }, violations: [] }])
assert.equal(service.simulator.runs().length, 1)
console.log(`pi ran two tools on one Run stream: ${answer.trim()}`)

await assert.rejects(pi("--model", "cursor/composer-2.5", "--print", "Now break"), {
  stdout: "",
  stderr: /Not for you/,
})
console.log("pi reports a failed turn as a failure.")

const endings = ["http2", "http1"].flatMap((version) => ["", "await cursor.close()"].map((end) => [version, end]))
for (const [httpVersion, ending] of endings) {
  const reason = await script(`
    import { createCursor } from "caretwire/ai-sdk"
    const cursor = createCursor({ httpVersion: "${httpVersion}" })
    const { finishReason } = await cursor("composer-2.5").doGenerate({
      prompt: [{ role: "user", content: [{ type: "text", text: "Now park" }] }],
      tools: [{ type: "function", name: "wait", inputSchema: { type: "object" } }],
    })
    ${ending}
    console.log(finishReason.unified)`)
  assert.equal(reason.trim(), "tool-calls")
}
console.log("A program exits while its turn is parked, whether or not it closes the provider.")

await using other = await LoopbackServer.start()
await script(`
  import { createOpencodeProvider } from "caretwire"
  import extension from "caretwire/pi"
  const model = createOpencodeProvider({ baseURL: "${other.url}" }).languageModel("composer-2.5")
  await model.doGenerate({ prompt: [{ role: "user", content: [{ type: "text", text: "From opencode" }] }] })
  let provider
  extension({ registerProvider: (_, config) => (provider = config), on: () => {} })
  const context = { messages: [{ role: "user", content: "From pi" }] }
  await provider.streamSimple({ id: "composer-2.5" }, context, { env: { CURSOR_BASE_URL: "${other.url}" } }).result()`)
assert.deepEqual(
  other.simulator.runs().map(({ prompt }) => prompt),
  ["From opencode", "From pi"],
)
console.log("opencode's baseURL and pi's env outrank the process's CURSOR_BASE_URL.")
