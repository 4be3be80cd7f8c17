/**
 * Turns go on from what a release stored. `v1-turns` is what 0.1.0 left of a finished turn and a cancelled one. `v2-turns`
 * adds the finished turn "ask" and the suspended turn "book". Never edit these fixtures.
 */
import { cpSync, readFileSync } from "node:fs"
import {
  Agent,
  ConversationFile,
  ConversationStore,
  FileConversationStore,
  Message,
  NodeAgent,
  Policy,
} from "@caretwire/agent"
import { PostgresStores } from "@caretwire/postgres"
import { Simulator } from "@caretwire/simulator"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { scratchFolder } from "../../../agent/test/support/stores.ts"
import { databaseUrl, scratchSchema } from "../../../postgres/test/support.ts"

const at = (path: string) => new URL(`fixtures/${path}`, import.meta.url)

/** Each gives the Layer of a store that holds a fixture. */
const kinds = {
  file: (fixture: string) =>
    Effect.map(scratchFolder, (directory) => {
      cpSync(at(fixture), directory, { recursive: true })
      return FileConversationStore.layer({ directory })
    }),
  PostgreSQL: Effect.fnUntraced(function* (fixture: string) {
    const { sql, url } = yield* scratchSchema
    for (const statement of readFileSync(at(`${fixture}/postgres.sql`), "utf8")
      .trim()
      .split(";\n"))
      yield* sql.unsafe(statement)
    return PostgresStores.layer({ url })
  }),
}

const on = (storage, body) =>
  Effect.flatMap(storage, (store) => {
    const service = Simulator.layer({ replies: [{ steps: [{ type: "text", text: "Done." }] }] })
    const below = Layer.merge(Layer.provideMerge(NodeAgent.layerMemory(), service), store)
    return Effect.provide(Effect.gen(body), Layer.provideMerge(Layer.fresh(Agent.layer()), below))
  })

const runs = Simulator.Simulator.useSync((simulator) => simulator.runs())

function* takesANamedTurn() {
  const store = yield* ConversationStore.ConversationStore
  const before = (yield* store.read("oslo")).messages
  expect(before.map(Message.textOf).join()).toMatch(/weather.*rain.*It rains.*hotel.*Booking.*interrupted/)
  const job = Agent.run({ conversation: "oslo", turn: "job", prompt: "Thanks." })
  expect([(yield* job).text, (yield* job).text, yield* runs]).toMatchObject(["Done.", "Done.", [{ violations: [] }]])
  expect((yield* store.read("oslo")).messages.slice(0, -2)).toEqual(before)
  expect(yield* store.turn("oslo", "job")).toMatchObject({ status: "finished", span: { from: before.length } })
}

function* knowsItsTurns() {
  const store = yield* ConversationStore.ConversationStore
  expect(yield* store.unfinished(["suspended"])).toEqual([{ conversation: "oslo", id: "book", status: "suspended" }])
  const asked = yield* Agent.run({ conversation: "oslo", turn: "ask", prompt: "Did that work?" })
  expect([asked.text, yield* runs]).toEqual(["No hotel was booked.", []])
  const booked = []
  const tools = [{ name: "book", needsApproval: true, run: (args) => Effect.sync(() => String(booked.push(args))) }]
  const { text } = yield* Agent.run({ conversation: "oslo", turn: "book", tools, decisions: { call_3: Policy.allow } })
  expect([text, booked, yield* store.unfinished(["suspended"])]).toEqual(["Done.", [{ city: "Oslo" }], []])
}

for (const [kind, holding] of Object.entries(kinds))
  describe.skipIf(kind === "PostgreSQL" && databaseUrl === "")(kind, () => {
    it.live("version 1 keeps its messages, and takes a named turn", () => on(holding("v1-turns"), takesANamedTurn))
    it.live("version 2 repeats a result, and runs a call that waited", () => on(holding("v2-turns"), knowsItsTurns))
  })

it.live("an export of version 2 repeats a result, and runs a call that waited", () =>
  on(Effect.succeed(ConversationStore.layerMemory()), function* () {
    yield* ConversationFile.importText(readFileSync(at("v2-turns/export.json"), "utf8"))
    // An imported call is put to the policy anew.
    const [tools, policy] = [[{ name: "book", run: Effect.die }], () => Effect.succeed(Policy.suspend)]
    yield* Effect.flip(Agent.run({ conversation: "oslo", turn: "book", tools, policy }))
    yield* knowsItsTurns()
  }),
)
