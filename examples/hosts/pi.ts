// A pi session with the extension and a tool of its own, offline and in a scratch folder. Node 22 or later.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Pi from "@earendil-works/pi-coding-agent"
import { createExtension } from "caretwire/pi"
import { LoopbackServer } from "caretwire/simulator"

const folder = mkdtempSync(join(tmpdir(), "caretwire-pi-"))
Object.assign(process.env, { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: folder, CURSOR_ACCESS_TOKEN: "simulated" })

const simulator = await LoopbackServer.start()
const cursor = createExtension({ baseUrl: simulator.url, proxy: false, modelCache: false })

const add: Pi.ExtensionFactory = (pi) =>
  pi.registerTool({
    name: "add",
    label: "Add",
    description: "Adds two numbers",
    parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } } as const,
    execute: async (_, { a, b }) => ({ content: [{ type: "text", text: String(Number(a) + Number(b)) }], details: {} }),
  })

const services = await Pi.createAgentSessionServices({
  cwd: folder,
  resourceLoaderOptions: { extensionFactories: [cursor, add] },
})
const model = services.modelRuntime.getModel("cursor", "composer-2.5")
if (model === undefined) throw new Error("The extension did not register its models.")

const sessionManager = Pi.SessionManager.inMemory(folder)
const { session } = await Pi.createAgentSessionFromServices({ services, sessionManager, model, tools: ["add"] })
await session.prompt("Please add 2 and 3")
console.log(session.getLastAssistantText())

session.dispose()
await simulator.close()
rmSync(folder, { recursive: true })
