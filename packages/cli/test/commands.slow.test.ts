import { execFileSync } from "node:child_process"
import { mkdirSync, readFileSync, statSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { expect, it } from "vitest"
import { lines, TOKEN, until, user } from "./support.ts"

it("logs in with a warning, shows the account, and logs out", async () => {
  const { run } = await user({ auth: {} })
  const stored = { env: { CURSOR_ACCESS_TOKEN: "" } }
  expect((await run(["status"], stored)).code).toBe(3)
  expect(await run(["login", "--no-browser"], stored)).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^https:\/\/cursor\.com\/loginDeepControl\?challenge=/),
    stderr: expect.stringMatching(/simulators and published captures only[^]*banned[^]*Logged in/),
  })
  expect((await run(["status"], stored)).stdout).toMatch(/credentials +login\ntoken expires +20[^]*\d+ requests/)
  expect((await run(["run", "hi"], stored)).code).toBe(0)
  expect((await run(["logout"], stored)).stdout).toMatch(/was deleted/)
  expect(await run(["run", "hi"], stored)).toMatchObject({ code: 3, stderr: expect.stringMatching(/login/) })
})

it("neither uses nor replaces a login from another origin", async () => {
  const { run, write, home } = await user()
  const login = JSON.stringify({
    version: 1,
    accessToken: "real",
    refreshToken: "real",
    origin: "https://example.test",
  })
  mkdirSync(join(home, "caretwire"))
  const file = write("caretwire/login.json", login)
  const env = { CURSOR_ACCESS_TOKEN: "", XDG_CONFIG_HOME: home }
  const stderr = expect.stringContaining("is for https://example.test")
  expect(await run(["run", "hi"], { env })).toMatchObject({ code: 3, stderr })
  expect(await run(["login", "--no-browser"], { env })).toMatchObject({ code: 2, stderr })
  expect(readFileSync(join(home, file), "utf8")).toBe(login)
})

it("lists models by family, and says where the list is from", async () => {
  const { run } = await user({ models: ["gpt-9-low", "gpt-9-high-fast", "solo"] })
  expect(await run(["models"])).toMatchObject({
    stdout: expect.stringMatching(/gpt-9 +gpt-9-low +low.*\n +gpt-9-high-fast +high, fast.*\nsolo +solo/),
    stderr: expect.stringMatching(/^This list is live\. Context sizes and variants may be missing.*AvailableModels/),
  })
  expect((await run(["models"])).stderr).toMatch(/cached/)
  expect((await (await user()).run(["models"])).stderr).toBe("This list is live.\n")
})

it("lists an API key's cached models while the service cannot be reached", async () => {
  const { run, stopService } = await user()
  const source = async () =>
    lines((await run(["models", "--json"], { env: { CURSOR_ACCESS_TOKEN: "", CURSOR_API_KEY: "key" } })).stdout)[0]
      .source
  expect(await source()).toBe("live")
  await stopService()
  expect(await source()).toBe("cache")
})

it("prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"))
  expect((await (await user()).run(["--version"])).stdout).toBe(`${version}\n`)
})

it("exports into a named pipe without replacing it", async () => {
  const { run, home } = await user()
  const pipe = join(home, "pipe")
  execFileSync("mkfifo", [pipe])
  await run(["run", "--conversation", "c", "hi"])
  const [text] = await Promise.all([readFile(pipe, "utf8"), run(["conversations", "export", "c", pipe])])
  expect([JSON.parse(text).name, statSync(pipe).isFIFO()]).toEqual(["c", true])
})

it.each([
  [null, 0, {}],
  ["tcp", 5, { CURSOR_BASE_URL: "http://127.0.0.1:1" }],
  ["proxy", 5, { ALL_PROXY: "http://127.0.0.1:1" }],
  ["credentials", 3, { CURSOR_ACCESS_TOKEN: "" }],
  ["credentials", 3, { CURSOR_ACCESS_TOKEN: "wrong" }],
])("doctor finds that the first failing step is %s", async (failed, code, env) => {
  const { run } = await user({ auth: { accessTokens: [TOKEN] } })
  const outcome = await run(["doctor", "--json"], { env })
  const [report] = lines(outcome.stdout)
  expect([report.failed, outcome.code]).toEqual([failed, code])
  expect(report.steps.filter((step) => step.outcome === "failed" && !step.remedy)).toEqual([])
})

it.runIf(process.platform === "linux")("doctor says how to install a missing sandbox, and does not fail", async () => {
  const { run } = await user()
  const { code, stdout } = await run(["doctor"], { env: { PATH: "/nowhere" } })
  expect([code, stdout]).toEqual([0, expect.stringMatching(/warning +sandbox[^]*apt install bubblewrap/)])
})

it("lists, shows, exports, deletes and imports a conversation, which then goes on", async () => {
  const { run, home, write } = await user()
  const name = "../a trip"
  await run(["run", "--conversation", name, "Oslo"])
  expect(lines((await run(["conversations", "list", "--json"])).stdout)).toMatchObject([{ conversations: [{ name }] }])
  expect((await run(["conversations", "show", name])).stdout).toMatch(/^user:\n {2}Oslo\n\nassistant:/)
  await run(["conversations", "export", name, "trip.json"])
  write("trip.json", `\uFEFF// saved\n${readFileSync(join(home, "trip.json"), "utf8")}`.replaceAll("\n", "\r\n"))
  expect((await run(["conversations", "import", "trip.json"])).stderr).toMatch(/already is a conversation/)
  expect((await run(["conversations", "delete", name])).code).toBe(0)
  expect((await run(["conversations", "show", name])).code).toBe(2)
  expect((await run(["conversations", "import", "trip.json"])).code).toBe(0)
  expect((await run(["run", "--conversation", name, "again"])).stdout).toMatch(/in turn 2/)
})

it("records a turn, inspects it and serves it again", async () => {
  const { run, start, home } = await user({
    replies: [{ steps: [{ type: "unknown" }, { type: "text", text: "Private" }] }],
  })
  await run(["run", "--record", "turn.json", "hi"])
  expect(readFileSync(join(home, "turn.json"), "utf8")).not.toContain(TOKEN)
  const { stdout } = await run(["inspect", "turn.json"])
  expect(stdout).toMatch(/"xxxxxxx"[^]*Unknown to the schema:\n.*900/)
  const sim = start(["sim", "--recording", "turn.json"])
  await until(() => sim.output.stdout.endsWith("\n"))
  expect(await run(["run", "--base-url", sim.output.stdout.trim(), "hi"])).toMatchObject({
    code: 0,
    stdout: "xxxxxxx\n",
  })
})

it("serves OpenAI's routes behind the key that it prints", async () => {
  const { start } = await user()
  const { output } = start(["serve"])
  await until(() => output.stdout.endsWith("\n"))
  const [url, key] = output.stdout
    .trimEnd()
    .split("\n")
    .map((line) => line.slice(line.indexOf("=") + 1))
  const body = JSON.stringify({ model: "composer-2", messages: [{ role: "user", content: "hi" }] })
  const ask = (headers) => fetch(`${url}/chat/completions`, { method: "POST", body, headers })
  expect((await ask({})).status).toBe(401)
  expect((await (await ask({ authorization: `Bearer ${key}` })).json()).choices[0].message.content).toMatch(
    /You said: hi/,
  )
})
