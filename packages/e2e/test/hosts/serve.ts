import * as NodeAgent from "@caretwire/agent/NodeAgent"
import * as NodeGateway from "@caretwire/gateway/NodeGateway"
import { Context, Layer, ManagedRuntime, Redacted } from "effect"

const Server = Context.Service<NodeGateway.Server>("test/Server")

/** An OpenAI server, until it is closed. */
export const serve = async (agent: NodeAgent.Options, options?: NodeGateway.Options) => {
  const runtime = ManagedRuntime.make(
    Layer.provide(Layer.effect(Server, NodeGateway.make(options)), NodeAgent.layer(agent)),
  )
  const { url, apiKey } = await runtime.runPromise(Server)
  return { url, apiKey: Redacted.value(apiKey), close: runtime.dispose }
}
