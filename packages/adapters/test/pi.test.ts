import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import extension, { createExtension } from "@caretwire/adapters/Pi"
import * as Catalog from "@caretwire/agent/Catalog"
import type { Scenario } from "@caretwire/simulator/Scenario"
import type * as Pi from "@earendil-works/pi-ai"
import type { ExtensionFactory } from "@earendil-works/pi-coding-agent"
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest"
import { call, isOldNode, LOOKUP, say, simulate } from "./support.ts"

extension satisfies ExtensionFactory

const GO: Pi.Message = { role: "user", content: "go", timestamp: 0 }

/** The extension in pi's own model runtime, with nothing on disk. */
const start = async (scenario: Scenario = {}, { isLoggedIn = true, defaults = { retries: 0 } } = {}) => {
  const [ai, { ModelRuntime }] = await Promise.all([
    import("@earendil-works/pi-ai"),
    import("@earendil-works/pi-coding-agent"),
  ])
  const service = await simulate(scenario)
  const credentials = new ai.InMemoryCredentialStore()
  const runtime = await ModelRuntime.create({ credentials, modelsPath: null, allowModelNetwork: false })
  let shutDown = async (): Promise<unknown> => undefined
  createExtension({ ...service.options, defaults })({
    registerProvider: runtime.registerProvider.bind(runtime),
    on: (event: string, handler: (...args: Array<never>) => unknown) => {
      if (event === "session_shutdown") shutDown = async () => handler()
    },
  })
  onTestFinished(async () => void (await shutDown()))
  if (isLoggedIn) await runtime.setRuntimeApiKey("cursor", "test-token")
  const model = (id = "composer-2.5") => runtime.getModel("cursor", id) ?? expect.unreachable(`${id} is not listed`)
  const ask = (messages: Array<Pi.Message> = [GO], options: Pi.SimpleStreamOptions = {}, id?: string) =>
    runtime.streamSimple(model(id), { messages }, options).result()
  const listLive = async () => {
    await runtime.refresh({ providers: ["cursor"], allowNetwork: true })
    return runtime.getModels("cursor").map(({ id }) => id)
  }
  return { ai, service, runtime, credentials, model, ask, listLive, shutDown: () => shutDown() }
}

describe.skipIf(isOldNode)("pi", () => {
  beforeEach(() => {
    const folder = mkdtempSync(join(tmpdir(), "caretwire-pi-"))
    vi.stubEnv("PI_OFFLINE", "1").stubEnv("PI_CODING_AGENT_DIR", folder).stubEnv("CURSOR_ACCESS_TOKEN", undefined)
    return () => {
      vi.unstubAllEnvs()
      rmSync(folder, { recursive: true })
    }
  })

  it("starts with the bundled models and no connection, then lists the live ones", async () => {
    const { service, model, listLive } = await start({ models: ["composer-9"] })
    expect(model().cost).toEqual({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 })
    expect(service.connections()).toBe(0)
    expect(await listLive()).toEqual(["composer-9"])
  })

  it("logs in though the catalog is empty, and refreshes a token that has run out", async () => {
    const { service, runtime, ask, listLive } = await start(
      { models: [], auth: { tokenLifeMs: 1 } },
      { isLoggedIn: false },
    )
    const events: Array<unknown> = []
    await runtime.login("cursor", "oauth", { notify: (event) => events.push(event), prompt: async () => "" })
    expect(events).toMatchObject([{ type: "auth_url", instructions: expect.stringContaining("unofficial") }])
    expect(await listLive()).toContain("composer-2.5")
    await ask()
    expect(service.exchanges()).toBeGreaterThan(0)
  })

  it("maps thinking levels to the efforts that a family has", async () => {
    const { ai, service, model, ask } = await start({ models: Catalog.bundled.models.map(({ id }) => id) })
    expect(ai.getSupportedThinkingLevels(model("gpt-5.4-low"))).toEqual(["off", "low", "medium", "high", "xhigh"])
    expect(ai.getSupportedThinkingLevels(model())).toEqual(["off"])
    await ask([GO], { reasoning: "high" }, "gpt-5.4-low")
    await ask([GO], {}, "gpt-5.4-low")
    expect(ai.clampThinkingLevel(model("gpt-5.3-codex"), "medium")).toBe("medium")
    await ask([GO], { reasoning: "medium" }, "gpt-5.3-codex")
    expect(service.runs().map((run) => run.parameters)).toEqual([{ reasoning: "high" }, { reasoning: "low" }, {}])
  })

  it("reads the prompt and the tools from system messages as pi does", async () => {
    const { ai, service, ask } = await start()
    const other = { ...LOOKUP, name: "other" }
    const messages: Array<Pi.Message> = [
      { role: "system", content: "Base", sections: { a: "Old", b: "Gone" }, toolsAdded: [LOOKUP], timestamp: 0 },
      {
        role: "system",
        content: "More",
        sections: { a: "New", b: null },
        toolsAdded: [other],
        toolsRemoved: [LOOKUP],
        timestamp: 1,
      },
      GO,
    ]
    await ask(messages)
    expect(service.runs()[0]?.rules.join()).toContain(ai.getCurrentSystemPrompt(messages))
    expect(service.runs()[0]?.tools).toMatchObject([{ name: "other" }])
  })

  it("gives a later system message to the open Run", async () => {
    const { service, ask } = await start({ replies: [{ steps: [call("a"), say("Got {{a}}")] }] })
    const chat: Array<Pi.Message> = [{ role: "system", content: "Base", toolsAdded: [LOOKUP], timestamp: 0 }, GO]
    chat.push(await ask(chat))
    chat.push({ role: "toolResult", toolCallId: "a", toolName: "lookup", content: [], isError: false, timestamp: 0 })
    chat.push({ role: "system", content: "More", sections: { plan: "New" }, timestamp: 1 })
    expect((await ask(chat)).content).toMatchObject([{ text: expect.stringMatching(/More[^]*"plan"[^]*New/) }])
    expect(service.runs()).toHaveLength(1)
  })

  it("reports the context's size, learns the window, and lets no billing total look like an overflow", async () => {
    const steps = [
      say("Hello"),
      { type: "end-turn", inputTokens: 4_000_000, cacheReadTokens: 3_900_000 },
      { type: "checkpoint", usedTokens: 150_000, maxTokens: 272_000 },
    ] as const
    const { ai, model, ask } = await start({ replies: [{ steps }] })
    const message = await ask()
    expect([message.usage.totalTokens, model().contextWindow]).toEqual([150_000, 272_000])
    expect(ai.isContextOverflow(message, model().contextWindow)).toBe(false)
  })

  it.each([
    [
      { code: "invalid_argument", kind: "CONVERSATION_TOO_LONG" },
      { compacts: true, retries: false },
    ],
    [
      { code: "resource_exhausted", kind: "PRO_USER_USAGE_LIMIT" },
      { compacts: false, retries: false },
    ],
    [
      { code: "resource_exhausted", kind: "RATE_LIMITED" },
      { compacts: false, retries: true },
    ],
    [
      {
        code: "resource_exhausted",
        kind: "PROVIDER_ERROR",
        isRetryable: false,
        additionalInfo: { providerStatusCode: "500" },
      },
      { compacts: false, retries: false },
    ],
    [{ code: "unavailable" }, { compacts: false, retries: true }],
  ] as const)("words %o so that pi does %o", async (error, expected) => {
    const { ai, ask } = await start({ replies: [{ steps: [{ type: "error", ...error }] }] })
    const message = await ask()
    expect(message).toMatchObject({ stopReason: "error", content: [] })
    expect({ compacts: ai.isContextOverflow(message), retries: ai.isRetryableAssistantError(message) }).toEqual(
      expected,
    )
  })

  it.each([
    [{}, 300_000, false],
    [{ maxMode: true }, 1_000_000, true],
  ])("lists each model's context size, image support and max mode, with %j", async (defaults, contextWindow, isMax) => {
    const variants = [false, true].map((isMaxMode) => ({ id: "big", parameters: {}, isMaxMode }))
    const families = [
      { name: "big", contextTokens: 300_000, maxModeContextTokens: 1_000_000, supportsImages: false, variants },
    ]
    const { model, listLive } = await start({ models: ["big"], families }, { defaults })
    await listLive()
    expect(model("big")).toMatchObject({ contextWindow, input: ["text"] })
    expect(model("big").name.endsWith("(max mode)")).toBe(isMax)
  })

  it("applies pi's maxRetries and timeoutMs", async () => {
    const replies = [{ steps: [{ type: "error", code: "unavailable" }] }, { steps: [{ type: "stall" }] }] as const
    const { service, ask } = await start({ replies }, { defaults: {} })
    expect((await ask([GO], { maxRetries: 0 })).stopReason).toBe("error")
    expect(service.runs()).toHaveLength(1)
    expect((await ask([GO], { maxRetries: 0, timeoutMs: 50 })).errorMessage).toContain("timed out after 50 ms")
  })

  it("reads its settings and its proxy from pi's env", async () => {
    const service = await simulate()
    const { baseUrl } = service.options
    const { config, emit } = (await import("../../e2e/test/hosts/drivers/pi.ts")).load(
      { baseUrl, modelCache: false },
      "",
    )
    onTestFinished(() => emit("session_shutdown"))
    const ask = (given) => {
      const env = { CURSOR_ACCESS_TOKEN: "test-token", NO_PROXY: "*", ...given }
      return config()
        .streamSimple({ id: "composer-2.5" }, { messages: [GO] }, { env })
        .result()
    }
    await ask({ CARETWIRE_HTTP_VERSION: "http1" })
    await ask({})
    expect(service.runs()).toMatchObject([{ httpVersion: "http1" }, { httpVersion: "http2" }])
    const { errorMessage } = await ask({ HTTP_PROXY: baseUrl.replace("http", "socks5"), NO_PROXY: "none" })
    expect(errorMessage).toContain("SOCKS")
  })

  it("calls pi's hooks, and sends a replaced payload", async () => {
    const { service, ask } = await start()
    const seen = new Set<string>()
    await ask([GO], {
      onPayload: (payload) => Object.assign({}, payload, { system: "Replaced" }),
      onResponse: () => void seen.add("response"),
      onProviderStreamEvent: () => void seen.add("event"),
    })
    expect([...seen]).toEqual(["response", "event"])
    expect(service.runs()[0]?.rules.join()).toContain("Replaced")
  })

  it("does not give one account's parked turn to another", async () => {
    const { service, ask } = await start({ replies: [{ times: 2, steps: [call("a"), say("Got {{a}}")] }] })
    const chat: Array<Pi.Message> = [{ role: "system", content: "", toolsAdded: [LOOKUP], timestamp: 0 }, GO]
    chat.push(await ask(chat, { apiKey: "one" }))
    chat.push({ role: "toolResult", toolCallId: "a", toolName: "lookup", content: [], isError: false, timestamp: 0 })
    await ask(chat, { apiKey: "two" })
    expect(service.runs()).toMatchObject([{ isOpen: true, results: [] }, { isResume: true }])
  })

  it("releases parked turns and connections at shutdown", async () => {
    const { service, ask, shutDown } = await start({ replies: [{ steps: [call("a")] }] })
    const message = await ask([{ role: "system", content: "", toolsAdded: [LOOKUP], timestamp: 0 }, GO])
    expect([message.stopReason, service.openStreams()]).toEqual(["toolUse", 1])
    await shutDown()
    await expect.poll(service.connections, { timeout: 5000 }).toBe(0)
  })

  it("finds the live models in the background for a host without refreshModels", async () => {
    // The extension honours this too. No pi runs here.
    vi.stubEnv("PI_OFFLINE", undefined)
    const service = await simulate({ models: ["composer-9"] })
    const { config, emit } = (await import("../../e2e/test/hosts/drivers/pi.ts")).load(service.options, "test-token")
    onTestFinished(() => emit("session_shutdown"))
    await emit("session_start")
    await expect.poll(() => config()?.models, { timeout: 5000 }).toMatchObject([{ id: "composer-9" }])
  })
})
