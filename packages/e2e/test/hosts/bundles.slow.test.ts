/** Users bundle the library. */
import { execFileSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { build } from "esbuild"
import { expect, it } from "vitest"

const bundle = async (contents, platform) => {
  const stdin = { contents, resolveDir: fileURLToPath(new URL(".", import.meta.url)) }
  const { outputFiles } = await build({ stdin, platform, bundle: true, format: "esm", write: false })
  return execFileSync(process.execPath, ["--input-type=module"], { input: outputFiles[0].text, encoding: "utf8" })
}

it("serves from an ES module bundle of the gateway", async () => {
  const program = `
    import { NodeAgent } from "caretwire/agent"
    import { NodeGateway } from "caretwire/gateway"
    import { Effect } from "effect"
    await NodeGateway.make().pipe(
      Effect.flatMap(({ url }) => Effect.promise(() => fetch(url + "/models"))),
      Effect.map(({ status }) => console.log(String(status))),
      Effect.scoped,
      Effect.provide(NodeAgent.layer({ baseUrl: "http://127.0.0.1:9", accessToken: "unused", modelCache: false })),
      Effect.runPromise,
    )`
  expect(await bundle(program, "node")).toBe("401\n")
})

it("bundles the error and the events for a browser", async () => {
  const program = `
    import { AgentError } from "caretwire/agent/AgentError"
    import "caretwire/agent/AgentEvent"
    console.log(typeof AgentError)`
  expect(await bundle(program, "browser")).toBe("function\n")
})
