import * as OpenAiServer from "@caretwire/adapters/OpenAiServer"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import { Context, Layer, ManagedRuntime, Redacted } from "effect"

const Server = Context.Service<OpenAiServer.OpenAiServer>("test/Server")

/** An OpenAI server, until it is closed. */
export const serve = async (agent: NodeAgent.Options, options?: OpenAiServer.Options) => {
  const runtime = ManagedRuntime.make(
    Layer.provide(Layer.effect(Server, OpenAiServer.make(options)), NodeAgent.layer(agent)),
  )
  const { url, apiKey } = await runtime.runPromise(Server)
  return { url, apiKey: Redacted.value(apiKey), close: runtime.dispose }
}
