import * as EffectAi from "@caretwire/adapters/EffectAi"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import { Effect, Layer, ManagedRuntime, Predicate, Schema, Stream } from "effect"
import { AiError, LanguageModel, Prompt, Tool, Toolkit } from "effect/ai"
import type { Entry, Open } from "./Driver.ts"

const Tools = Toolkit.make(Tool.make("lookup", { parameters: Schema.Struct({ key: Schema.String }) }))

const contentOf = ({ text, png }: { readonly text: string; readonly png?: Buffer }) => [
  Prompt.makePart("text", { text }),
  ...(png ? [Prompt.makePart("file", { mediaType: "image/png", data: png })] : []),
]

const toMessage = (entry: Entry): Prompt.Message => {
  if (entry.role === "user") return Prompt.makeMessage("user", { content: contentOf(entry) })
  if (entry.role === "tool") {
    const result = { id: entry.id, name: "lookup", result: entry.text, isFailure: false, providerExecuted: false }
    const part = Prompt.makePart("tool-result", { ...result, modelOutput: entry.png && contentOf(entry) })
    return Prompt.makeMessage("tool", { content: [part] })
  }
  const calls = entry.calls.map(({ id, name, args }) =>
    Prompt.makePart("tool-call", { id, name, params: args, providerExecuted: false }),
  )
  return Prompt.makeMessage("assistant", { content: [...contentOf(entry), ...calls] })
}

export const open: Open = async (options, isPlain) => {
  const runtime = ManagedRuntime.make(Layer.provide(EffectAi.layer(), NodeAgent.layer(options)))
  return {
    step: async (chat, { system = "", hasNoTools, signal, onText } = {}) => {
      const request = {
        prompt: Prompt.setSystem(Prompt.fromMessages(chat.map(toMessage)), system),
        toolkit: Tools,
        toolChoice: hasNoTools ? "none" : "auto",
        disableToolCallResolution: true,
      } as const
      const streamed = LanguageModel.streamText(request).pipe(
        Stream.tap((part) => Effect.sync(() => part.type === "text-delta" && onText?.(part.delta))),
        Stream.runCollect,
      )
      const parts = isPlain
        ? (await runtime.runPromise(Effect.provide(LanguageModel.generateText(request), handlers), { signal })).content
        : await runtime.runPromise(Effect.provide(streamed, handlers), { signal })
      const joined = (block: string): string =>
        parts
          .filter(({ type }) => type.startsWith(block))
          .map((part) => ("delta" in part ? part.delta : "text" in part ? part.text : ""))
          .join("")
      const finish = parts.find((part) => part.type === "finish")
      return {
        role: "assistant",
        text: joined("text"),
        thinking: joined("reasoning"),
        calls: parts.flatMap((part) =>
          part.type === "tool-call" ? { id: part.id, name: part.name, args: part.params } : [],
        ),
        wantsResults: finish?.reason === "tool-calls",
        usage: { input: finish?.usage.inputTokens.total, output: finish?.usage.outputTokens.total },
      }
    },
    reasonOf: (error) => {
      const facts = AiError.isAiError(error) && "metadata" in error.reason && error.reason.metadata["cursor"]
      return Predicate.hasProperty(facts, "reason") && facts.reason
    },
    close: runtime.dispose,
  }
}

const handlers = Tools.toLayer({ lookup: () => Effect.die("The suite gives the results.") })
