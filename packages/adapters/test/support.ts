import type * as NodeAgent from "@caretwire/agent/NodeAgent"
import * as LoopbackServer from "@caretwire/simulator/LoopbackServer"
import type { Scenario, Step } from "@caretwire/simulator/Scenario"
import { expect, onTestFinished } from "vitest"

/** `ai`, `openai` and pi ask for Node 22. */
export const isOldNode = Number.parseInt(process.versions.node) < 22

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
)

export const LOOKUP = {
  name: "lookup",
  description: "Looks a key up",
  parameters: { type: "object" as const, properties: { key: { type: "string" as const } }, required: ["key"] },
}

export const say = (text: string): Step => ({ type: "text", text })

export const call = (id: string): Step => ({ type: "call", id, name: "lookup", args: { key: id } })

/** A simulator for this test, which fails the test if the client broke the protocol, and the options that reach it. */
export const simulate = async (scenario: Scenario = {}) => {
  const { url, simulator, connections, close } = await LoopbackServer.start(scenario)
  onTestFinished(async () => {
    await close()
    expect(simulator.runs().flatMap((run) => run.violations)).toEqual([])
  })
  const options = {
    baseUrl: url,
    accessToken: "test-token",
    proxy: false,
    modelCache: false,
  } satisfies NodeAgent.Options
  const allClosed = () => expect.poll(simulator.openStreams, { timeout: 5000 }).toBe(0)
  return { ...simulator, options, connections, allClosed }
}
