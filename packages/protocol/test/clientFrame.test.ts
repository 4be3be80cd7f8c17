import { create, toBinary } from "@bufbuild/protobuf"
import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { AgentClientMessageSchema } from "../src/AgentV1.ts"
import * as ClientFrame from "../src/shared/ClientFrame.ts"

const upTo = (maximum) => Schema.Int.check(Schema.isBetween({ minimum: 0, maximum }))

it.prop(
  "the fast paths give the same bytes as the generated encoder",
  [Schema.Union([upTo(300), upTo(2 ** 32 - 1)]), Schema.String, Schema.Array(Schema.String), upTo(300), Schema.Boolean],
  ([id, execId, texts, padding, isError]) => {
    const item = (text) => ({ content: { case: "text", value: { text } } })
    const answer = (content) => {
      const result = { case: "success", value: { content, isError } }
      return { case: "execClientMessage", value: { id, execId, message: { case: "mcpResult", value: { result } } } }
    }
    const close = { case: "execClientControlMessage", value: { message: { case: "streamClose", value: { id } } } }
    const blob = (kind, value) => ({ case: "kvClientMessage", value: { id, message: { case: kind, value } } })
    for (const message of [
      close,
      answer(texts.map(item)),
      answer([item(texts.join("") + "é".repeat(padding))]),
      blob("setBlobResult", isError ? { error: { message: execId } } : {}),
      blob("getBlobResult", isError ? {} : { blobData: Buffer.alloc(padding * texts.length ** 2, 7) }),
    ]) {
      const generated = toBinary(AgentClientMessageSchema, create(AgentClientMessageSchema, { message }))
      expect(Buffer.from(ClientFrame.encode(message)).toString("hex")).toBe(Buffer.from(generated).toString("hex"))
    }
  },
  { arbitrary: { runs: 300, seed: 1 } },
)
