/** One task for each SDK, written as that SDK's users write it. Every request is streamed. */
import Anthropic from "@anthropic-ai/sdk"
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod"
import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents"
import OpenAI from "openai"
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod"
import { z } from "zod"

export interface Task {
  readonly prompt: string
  /** In base64. */
  readonly png?: string
  readonly wantsFruit?: boolean
  readonly signal?: AbortSignal
  readonly onText?: (delta: string) => void
}

/** Gives the answer's text, or the fruit as the SDK has parsed it. */
type Driver = (task: Task) => Promise<unknown>

const model = "composer-2.5"
const Fruit = z.object({ fruit: z.string() })
const Key = z.object({ key: z.string() })
const lookup = { name: "lookup", description: "Looks a key up", parameters: Key }
const lookUp = (args: unknown): string => Key.parse(args).key.toUpperCase()
const dataUrl = (png: string): string => `data:image/png;base64,${png}`

const chat: Driver = async ({ prompt, png, wantsFruit, signal, onText = () => {} }) => {
  const images = png ? [{ type: "image_url", image_url: { url: dataUrl(png) } } as const] : []
  const runner = new OpenAI().chat.completions.runTools(
    {
      model,
      stream: true,
      messages: [{ role: "user", content: [{ type: "text", text: prompt }, ...images] }],
      tools: [zodFunction({ ...lookup, function: lookUp })],
      ...(wantsFruit && { response_format: zodResponseFormat(Fruit, "fruit") }),
    },
    { signal },
  )
  const message = (await runner.on("content", onText).finalChatCompletion()).choices[0]?.message
  return wantsFruit ? message?.parsed : message?.content
}

/** It sends only what is new, and names the previous response. */
const responses: Driver = async ({ prompt, png, wantsFruit, signal, onText }) => {
  const images = png ? [{ type: "input_image", image_url: dataUrl(png), detail: "auto" } as const] : []
  let input: OpenAI.Responses.ResponseInput = [
    { role: "user", content: [{ type: "input_text", text: prompt }, ...images] },
  ]
  for (let previous_response_id: string | null = null; ;) {
    const tools = [zodResponsesFunction(lookup)]
    const text = wantsFruit ? { format: zodTextFormat(Fruit, "fruit") } : {}
    const response: OpenAI.Responses.Response & { output_parsed: unknown } = await new OpenAI().responses
      .stream({ model, input, previous_response_id, tools, text }, { signal })
      .on("response.output_text.delta", ({ delta }) => onText?.(delta))
      .finalResponse()
    input = response.output
      .filter((item) => item.type === "function_call")
      .map((item) => ({
        type: "function_call_output",
        call_id: item.call_id,
        output: lookUp(JSON.parse(item.arguments)),
      }))
    if (input.length === 0) return wantsFruit ? response.output_parsed : response.output_text
    previous_response_id = response.id
  }
}

const agents: Driver = async ({ prompt, png, wantsFruit, signal, onText }) => {
  const tools = [tool({ ...lookup, execute: lookUp })]
  const agent = new Agent({ name: "clerk", model, tools, outputType: wantsFruit ? Fruit : "text" })
  const images = png ? [{ type: "input_image", image: dataUrl(png) } as const] : []
  const run = await new Runner({ modelProvider: new OpenAIProvider() }).run(
    agent,
    [{ role: "user", content: [{ type: "input_text", text: prompt }, ...images] }],
    { stream: true, ...(signal && { signal }) },
  )
  for await (const delta of run.toTextStream()) onText?.(delta)
  await run.completed
  // This SDK ends an aborted run quietly.
  signal?.throwIfAborted()
  return run.finalOutput
}

const anthropic: Driver = async ({ prompt, png, wantsFruit, signal, onText = () => {} }) => {
  const images = png ? [{ type: "image", source: { type: "base64", media_type: "image/png", data: png } } as const] : []
  const messages: Array<Anthropic.MessageParam> = [
    { role: "user", content: [{ type: "text", text: prompt }, ...images] },
  ]
  for (;;) {
    const { content, parsed_output } = await new Anthropic().messages
      .stream(
        {
          model: "claude-for-the-alias",
          max_tokens: 1024,
          thinking: { type: "adaptive" },
          messages,
          tools: [{ name: lookup.name, input_schema: { type: "object", properties: { key: { type: "string" } } } }],
          output_config: wantsFruit ? { format: zodOutputFormat(Fruit) } : {},
        },
        { signal },
      )
      .on("text", onText)
      .finalMessage()
    const results = content
      .filter((block) => block.type === "tool_use")
      .map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: lookUp(input) }) as const)
    if (results.length === 0) return wantsFruit ? parsed_output : content.find((block) => block.type === "text")?.text
    messages.push({ role: "assistant", content }, { role: "user", content: results })
  }
}

export const drivers = {
  openai: { "openai, Chat Completions": chat, "openai, Responses": responses, "@openai/agents": agents },
  anthropic: { "@anthropic-ai/sdk": anthropic },
}
