/** The public `Agent` API, on its default Layer. */
import { Agent, FileConversationStore, NodeAgent } from "caretwire/agent"
import { TokenStore } from "caretwire/auth"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Stream from "effect/Stream"
import { ECHO, SYSTEM, TOKEN } from "./request.js"

const echo = { ...ECHO, run: ({ text }) => Effect.succeed(text) }

export const connect = async ({ url, ca, directory }, conversations = FileConversationStore.layer({ directory })) => {
  const runtime = ManagedRuntime.make(
    NodeAgent.layer({
      baseUrl: url,
      accessToken: TOKEN,
      proxy: false,
      ca,
      httpVersion: "auto",
      modelCache: false,
      stores: Layer.merge(conversations, TokenStore.layerMemory()),
      // A retry would hide a fault in a figure.
      defaults: { model: "composer-2.5", retries: 0 },
    }),
  )
  const agent = await runtime.runPromise(Agent.Agent)
  return (prompt, listener, { hasTool = false, hasSystem = false, conversation, history, replaceHistory } = {}) =>
    runtime.runPromise(
      Stream.runForEachArray(
        agent.stream({
          prompt,
          conversation,
          history,
          replaceHistory,
          system: hasSystem ? SYSTEM : undefined,
          tools: hasTool ? [echo] : [],
        }),
        (events) => {
          for (const event of events) {
            if (event.type === "text" || event.type === "thinking") listener.add(event.text)
            else if (event.type === "finish") listener.tokens += event.usage.outputTokens
          }
          return Effect.void
        },
      ),
    )
}
