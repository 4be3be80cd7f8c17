/** One conversation in each protocol's words, and each protocol's reply in one form. */
import { PNG } from "./support.ts"

const schema = { type: "object", properties: { key: { type: "string" } } }
const lookup = { name: "lookup", description: "Looks a key up" }
const url = `data:image/png;base64,${PNG}`
const image = { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }
const when = (condition, ...items) => (condition ? items : [])
const joined = (items, read) => items.map((item) => read(item) ?? "").join("")

export const user = (text, hasImage = false) => ({ role: "user", text, hasImage })
export const system = (text) => ({ role: "system", text })
export const assistant = (text, calls = [], thinking = "") => ({ role: "assistant", text, calls, thinking })
export const result = (id, text, hasImage = false) => ({ role: "tool", id, text, hasImage })

const chat = {
  name: "Chat Completions",
  path: "/chat/completions",
  body: (entries, { system, choice, isSerial, effort, json, vendorTool } = {}) => ({
    messages: [
      ...when(system, { role: "system", content: system }),
      ...entries.map(({ role, text, hasImage, id, calls, thinking }) => ({
        role,
        tool_call_id: id,
        content: [
          ...when(thinking, { type: "reasoning", text: thinking }),
          ...when(text, { type: "text", text }),
          ...when(hasImage, { type: "image_url", image_url: { url } }),
        ],
        tool_calls: calls?.map(({ id, name, args }) => ({ id, function: { name, arguments: JSON.stringify(args) } })),
      })),
    ],
    tools: [
      { type: "function", function: { ...lookup, parameters: schema } },
      ...when(vendorTool, { type: vendorTool }),
    ],
    tool_choice: choice === "lookup" ? { type: "function", function: { name: choice } } : choice,
    parallel_tool_calls: !isSerial,
    reasoning_effort: effort,
    response_format: json && { type: "json_schema", json_schema: { name: "answer", schema: json } },
    stream_options: { include_usage: true },
  }),
  collect: (events) => {
    const deltas = events.flatMap(({ choices }) => choices.map(({ delta }) => delta))
    const message = {
      content: joined(deltas, (delta) => delta.content),
      reasoning_content: joined(deltas, (delta) => delta.reasoning_content),
      tool_calls: deltas.flatMap((delta) => delta.tool_calls ?? []),
    }
    return { ...events.at(-2), ...events.at(-1), choices: [{ message }] }
  },
  read: ({ choices: [{ message }], usage }) => ({
    text: message.content ?? "",
    thinking: message.reasoning_content ?? "",
    calls: (message.tool_calls ?? []).map(({ id, function: f }) => ({
      id,
      name: f.name,
      args: JSON.parse(f.arguments),
    })),
    promptTokens: usage.prompt_tokens,
  }),
}

const responses = {
  name: "Responses",
  path: "/responses",
  body: (entries, { system, choice, isSerial, effort, json, vendorTool } = {}) => ({
    instructions: system,
    input: entries.flatMap(({ role, text, hasImage, id, calls, thinking }) => {
      const content = [{ type: "input_text", text }, ...when(hasImage, { type: "input_image", image_url: url })]
      if (role === "user" || role === "system") return { role, content }
      if (role === "tool") return { type: "function_call_output", call_id: id, output: content }
      return [
        ...when(thinking, { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: thinking }] }),
        ...when(text, { type: "message", role, content: [{ type: "output_text", text }] }),
        ...calls.map(({ id, name, args }) => ({
          type: "function_call",
          call_id: id,
          name,
          arguments: JSON.stringify(args),
        })),
      ]
    }),
    tools: [{ type: "function", ...lookup, parameters: schema }, ...when(vendorTool, { type: vendorTool })],
    tool_choice: choice === "lookup" ? { type: "function", name: choice } : choice,
    parallel_tool_calls: !isSerial,
    reasoning: { effort },
    text: { format: json && { type: "json_schema", name: "answer", schema: json } },
  }),
  collect: (events) => events.at(-1).response,
  read: ({ output, usage }) => ({
    text: joined(output, (item) => item.content?.[0].text),
    thinking: joined(output, (item) => item.summary?.[0].text),
    calls: output.flatMap((item) =>
      item.call_id ? { id: item.call_id, name: item.name, args: JSON.parse(item.arguments) } : [],
    ),
    promptTokens: usage.input_tokens,
  }),
}

const messages = {
  name: "Messages",
  path: "/messages",
  body: (entries, { system, choice = "auto", isSerial, effort, json, vendorTool } = {}) => ({
    system: system && [{ type: "text", text: system, cache_control: { type: "ephemeral" } }],
    messages: entries.map(({ role, text, hasImage, id, calls = [], thinking }) => {
      const content = [
        ...when(thinking, { type: "thinking", thinking, signature: "x" }),
        ...when(text, { type: "text", text }),
        ...when(hasImage, image),
        ...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
      ]
      return role === "tool"
        ? { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] }
        : { role, content }
    }),
    tools: [{ ...lookup, input_schema: schema }, ...when(vendorTool, { type: vendorTool, name: "search" })],
    tool_choice: {
      ...(choice === "lookup" ? { type: "tool", name: choice } : { type: choice === "required" ? "any" : choice }),
      disable_parallel_tool_use: isSerial,
    },
    thinking: { type: "adaptive" },
    output_config: { effort, format: json && { type: "json_schema", schema: json } },
  }),
  collect: (events) => {
    const content = events.flatMap(({ content_block: block, index }) => {
      const deltas = events.filter((event) => event.index === index && event.delta).map(({ delta }) => delta)
      const whole = (field) => joined(deltas, (delta) => delta[field])
      const input = JSON.parse(whole("partial_json") || "null")
      return block ? { ...block, text: whole("text"), thinking: whole("thinking"), input } : []
    })
    return { ...events.at(-2), content }
  },
  read: ({ content, usage }) => ({
    text: joined(content, (block) => block.text),
    thinking: joined(content, (block) => block.thinking),
    calls: content.flatMap(({ type, id, name, input }) => (type === "tool_use" ? { id, name, args: input } : [])),
    promptTokens: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
  }),
}

export const protocols = [chat, responses, messages]

/** Sends one step, and gives its reply as an entry of the conversation. */
export const step = async ({ send }, protocol, entries, { stream, model, ...settings } = {}) => {
  const { status, headers, body } = await send(protocol.path, {
    ...protocol.body(entries, settings),
    stream,
    ...(model && { model }),
  })
  if (status !== 200) throw new Error(JSON.stringify(body))
  const whole = stream ? protocol.collect(body) : body
  return { role: "assistant", ...protocol.read(whole), cursor: whole.cursor, headers }
}
