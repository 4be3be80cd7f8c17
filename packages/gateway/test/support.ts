import * as NodeAgent from "@caretwire/agent/NodeAgent"
import * as NodeGateway from "@caretwire/gateway/NodeGateway"
import type { Scenario, Step } from "@caretwire/simulator/Scenario"
import * as Simulator from "@caretwire/simulator/Simulator"
import { Context, Effect, Exit, Layer, Redacted, Scope } from "effect"
import { expect, onTestFinished } from "vitest"

export const KEY = "test-key"
export const MODEL = "composer-2.5"
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

export const say = (text: string): Step => ({ type: "text", text })
export const think = (text: string): Step => ({ type: "thinking", text })
export const call = (id: string, name = "lookup", args = {}): Step => ({ type: "call", id, name, args })
export const always = (...steps: ReadonlyArray<Step>): Scenario => ({ replies: [{ times: "always", steps }] })
export const FULL: Step = { type: "error", code: "invalid_argument", kind: "CONVERSATION_TOO_LONG" }

/** The data of each event. An event that has a name must have it as its type too. */
export const eventsOf = (text: string) =>
  [...text.matchAll(/^(?:event: (.*)\n)?data: (\{.*)\n\n/gm)].map(([, name, data]) => {
    const event = JSON.parse(data)
    expect(event.type).toBe(name)
    return event
  })

/** A gateway on a port, with the simulator in memory behind it. The simulator outlives a restart. */
export const start = async (scenario: Scenario = {}, options: NodeGateway.Options = {}) => {
  const scope = Scope.makeUnsafe()
  const backend = await Effect.runPromise(Layer.buildWithScope(Simulator.layer(scenario), scope))
  const service = Context.get(backend, Simulator.Simulator)
  onTestFinished(async () => {
    await Effect.runPromise(Scope.close(scope, Exit.void))
    expect(service.runs().flatMap((run) => run.violations)).toEqual([])
  })

  const listen = async () => {
    const own = Scope.forkUnsafe(scope)
    const { url } = await Layer.build(NodeAgent.layerMemory({ defaults: { retries: 0 }, batchWindow: 10 })).pipe(
      Effect.flatMap((agent) =>
        Effect.provideContext(NodeGateway.make({ apiKey: Redacted.make(KEY), ...options }), agent),
      ),
      Effect.provideContext(backend),
      Scope.provide(own),
      Effect.runPromise,
    )
    return { url, close: () => Effect.runPromise(Scope.close(own, Exit.void)) }
  }
  let server = await listen()

  const open = (path: string, body?: object, { headers, ...init }: RequestInit = {}) =>
    fetch(server.url + path, {
      headers: { authorization: `Bearer ${KEY}`, ...headers },
      ...(body && { method: "POST", body: JSON.stringify({ model: MODEL, ...body }) }),
      ...init,
    })
  const send = async (...args: Parameters<typeof open>) => {
    const response = await open(...args)
    const text = await response.text()
    const isStream = response.headers.get("content-type") === "text/event-stream"
    const headers = Object.fromEntries(response.headers)
    return { status: response.status, headers, body: isStream ? eventsOf(text) : JSON.parse(text) }
  }
  const restart = async () => {
    await server.close()
    server = await listen()
  }
  return { service, open, send, restart, url: () => server.url, close: () => server.close() }
}
