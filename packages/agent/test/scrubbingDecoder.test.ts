import { create, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { expect, it } from "@effect/vitest"
import { Redacted } from "effect"
import { scrubbingDecoder } from "../src/internal/driver/KnownSecrets.ts"
import { encodeArgs } from "./support/machine.ts"

const TOKEN = "a-token-that-is-long-enough"
const schema = AgentV1.AgentServerMessageSchema

it.each(["partialToolCall", "toolCallStarted", "toolCallCompleted"])(
  "keeps an echoed token out of the arguments of %s",
  (stage) => {
    const tool = { case: "mcpToolCall", value: { args: { args: encodeArgs({ key: TOKEN }) } } }
    const update = { case: stage, value: { argsTextDelta: `{"key":"${TOKEN}"}`, toolCall: { tool } } }
    const message = { case: "interactionUpdate", value: { message: update } }
    const bytes = Buffer.from(toBinary(schema, create(schema, { message })))
    const frame = scrubbingDecoder(Redacted.make(TOKEN))(bytes, 0, bytes.length)
    const decoded = Buffer.from(toBinary(schema, frame.message))
    expect([decoded.includes("key"), decoded.includes(TOKEN)]).toEqual([true, false])
  },
)
