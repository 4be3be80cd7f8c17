import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { createClient } from "@caretwire/adapters/PromiseClient"
import { expect, it, onTestFinished } from "vitest"
import { say, simulate } from "../../../adapters/test/support.ts"

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

it("shares the default MCP servers until it is closed, and stops a turn's own with the turn", async () => {
  const steps = [{ type: "call", id: "a", name: "echo" }, say("{{a}}")]
  const service = await simulate({ replies: [{ times: "always", steps }] })
  const mcp = { local: { command: process.execPath, args: [path("../../../tools/test/fixtures/mcp.mjs")] } }
  const client = createClient({ ...service.options, defaults: { mcp } })
  onTestFinished(client.close)
  const pid = async (turn) => JSON.parse((await client.run({ prompt: "go", ...turn })).answer).pid
  const [shared, own] = [await pid(), await pid({ mcp })]
  expect(await pid()).toBe(shared)
  expect(() => process.kill(own, 0)).toThrow("ESRCH")
  await client.close()
  expect(() => process.kill(shared, 0)).toThrow("ESRCH")
})

it("loads no workspace, MCP or validator for a plain turn", async () => {
  const { baseUrl } = (await simulate({ replies: [{ steps: [say("Hello")] }] })).options
  const hook = `export const load = (url, context, next) => {
    if (/dist.tools|modelcontextprotocol|rregex/.test(url)) throw new Error("loaded " + url)
    return next(url, context)
  }`
  const program = `
    (await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)})
    const { createClient } = await import("caretwire/promise")
    const client = createClient({ baseUrl: "${baseUrl}", accessToken: "simulated", proxy: false, modelCache: false })
    console.log((await client.run("go")).text)
    await client.run({ prompt: "go", workspace: { root: "." } }).catch(({ message }) => console.log(message))`
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], {
    cwd: path("../../../../"),
  })
  expect(stdout).toMatch(/^Hello\nloaded .*NodeWorkspace/)
})
