import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { describe, expect, it } from "@effect/vitest"
import { Play, server } from "./support/machine.ts"

const variants = (schema) => schema.oneofs[0].fields
const emptyValue = (field) => (field.fieldKind === "message" ? {} : new Uint8Array())

describe("the service's own requests", () => {
  const builtIns = variants(AgentV1.ExecServerMessageSchema).filter(({ name }) => name !== "mcp_args")

  it.each(builtIns.map((field) => [field.name, field]))(
    "%s gets a result of its own kind, or a throw, and one close",
    (_, field) => {
      const value =
        field.name === "execute_hook_args"
          ? { request: { request: { case: "stop", value: new Uint8Array() } } }
          : emptyValue(field)
      const { sentKinds, commands } = new Play().receive(server.exec(5, field.localName, value))
      const resultNumber =
        field.number === 52 ? 55 : field.number >= 45 && field.number <= 51 ? field.number + 1 : field.number
      const result = variants(AgentV1.ExecClientMessageSchema).find(({ number }) => number === resultNumber).localName
      const expected = { git_diff_request: ["throw"], shell_stream_args: [result, result, result, "shellResult"] }[
        field.name
      ] ?? [result]
      expect(sentKinds).toEqual([...expected, "streamClose"])
      expect(commands.every(({ _tag }) => _tag === "Send")).toBe(true)
    },
  )

  it("an exec of an unknown kind gets a throw", () => {
    expect(new Play().receive(server.exec(0, undefined)).sentKinds).toEqual(["throw", "streamClose"])
  })

  it("a refusal echoes the path, names only the tools on offer, and is no model text", () => {
    const play = new Play().receive(server.exec(1, "readArgs", { path: "/etc/hosts" }), server.text("on"))
    expect(play.sent[0].value.message.value.result.value).toEqual({
      path: "/etc/hosts",
      reason: expect.stringMatching(/instead: lookup\.$/),
    })
    expect(play.events.map(({ type }) => type)).toEqual(["notice", "text"])
  })

  it.each([...variants(AgentV1.InteractionQuerySchema), { name: "unknown" }].map((field) => [field.name, field]))(
    "the query %s is declined at once",
    (_, field) => {
      const { sent, state } = new Play().receive(server.query(9, field.localName, emptyValue(field)))
      expect(sent.map(({ value }) => value.id)).toEqual([9])
      expect(JSON.stringify(sent)).not.toMatch(/approved|success/)
      expect(state._tag).toBe("Streaming")
    },
  )

  it("a fetch is the caller's to approve, if it has a policy", () => {
    const play = new Play({ canApprove: true }).receive(
      server.query(9, "webFetchRequestQuery", { args: { url: "https://example.com" } }),
    )
    expect(play.commands).toEqual([
      { _tag: "DecideQuery", id: 9, query: { kind: "web-fetch", subject: "https://example.com" } },
    ])
    expect(play.input("QueryDecided", { id: 9, isApproved: true }).sent[0].value.result.value.result.case).toBe(
      "approved",
    )
  })

  it("blob requests are served while a tool runs, unknown kinds too", () => {
    const blobId = Uint8Array.of(1)
    const play = new Play().receive(server.call(1, "a"))
    play.receive(
      server.blob(1, "setBlobArgs", { blobId, blobData: blobId }),
      server.blob(2, "getBlobArgs", { blobId }),
      server.blob(3, undefined),
    )
    expect(play.commands.map(({ _tag, id, message }) => [_tag, id ?? message?.value.id])).toEqual([
      ["KeepBlob", undefined],
      ["Send", 1],
      ["SendBlob", 2],
      ["Send", 3],
    ])
  })

  it("a checkpoint is kept without what is rebuilt or pending", () => {
    const id = Uint8Array.of(1)
    const play = new Play().receive(
      server.checkpoint({ turns: [id], rootPromptMessagesJson: [id], pendingToolCalls: ["a"], readPaths: ["kept"] }),
    )
    expect(play.commands[0].checkpoint).toMatchObject({
      turns: [],
      rootPromptMessagesJson: [],
      pendingToolCalls: [],
      readPaths: ["kept"],
    })
  })
})
