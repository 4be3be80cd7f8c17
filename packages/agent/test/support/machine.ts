import { create, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as ServerFrame from "@caretwire/protocol/shared/ServerFrame"
import * as Value from "@caretwire/protocol/Value"
import { TransportError } from "@caretwire/transport/TransportError"
import { fromTransport } from "../../src/internal/errors/classify.ts"
import { byEveryName } from "../../src/internal/callerTools/toolNames.ts"
import * as TurnMachine from "../../src/shared/TurnMachine.ts"

export const facts = {
  model: "composer-2.5",
  modelAsSent: "composer-2.5",
  hasDerivedParameters: false,
  isMaxMode: false,
  isThirdParty: false,
  isResume: false,
  hasRichSteps: false,
  entries: 3,
  bytes: 200,
  isPastCeiling: false,
  toolSuspicions: [],
  hasWorked: false,
  canRenewToken: false,
}

/** Goes through the wire, so that a test sees what the decoder would give. */
const frame = (message) => {
  const bytes = Buffer.from(
    toBinary(AgentV1.AgentServerMessageSchema, create(AgentV1.AgentServerMessageSchema, { message })),
  )
  return ServerFrame.decode(bytes, 0, bytes.length)
}
const variant = (name, value = {}) => ({ case: name, value })
export const encodeArgs = (args) =>
  Object.fromEntries(
    Object.entries(args).map(([key, value]) => [key, value instanceof Uint8Array ? value : Value.encode(value)]),
  )

export const server = {
  update: (name, value) => frame(variant("interactionUpdate", { message: variant(name, value) })),
  text: (text) => server.update("textDelta", { text }),
  thinking: (text) => server.update("thinkingDelta", { text }),
  exec: (id, name, value) =>
    frame(variant("execServerMessage", { id, execId: `exec-${id}`, message: variant(name, value) })),
  call: (id, toolCallId, args = {}, more = {}) =>
    server.exec(id, "mcpArgs", { toolName: "lookup", toolCallId, args: encodeArgs(args), ...more }),
  abort: (id) => frame(variant("execServerControlMessage", { message: variant("abort", { id }) })),
  query: (id, name, value) => frame(variant("interactionQuery", { id, query: variant(name, value) })),
  blob: (id, name, value) => frame(variant("kvServerMessage", { id, message: variant(name, value) })),
  checkpoint: (state) => frame(variant("conversationCheckpointUpdate", state)),
}

export const serviceError = (service, known = { request: facts }) =>
  fromTransport(
    new TransportError({
      reason: { _tag: "Service", service: { message: "Error", ...service } },
      message: "failed",
      code: service.code,
      isRetryable: false,
    }),
    known,
  )

export const lostConnection = fromTransport(
  new TransportError({
    reason: { _tag: "Reset" },
    message: "The connection was lost.",
    code: "unavailable",
    isRetryable: true,
  }),
)

/** A turn with an open stream, stepped by hand. `events` and `commands` hold those of the last input. */
export class Play {
  now = 0
  /** All that the turn has added to its transcript. */
  recorded = []

  constructor({ request = {}, parameters = undefined, results = [], limits = {}, deadlines = {}, ...config } = {}) {
    this.request = { ...facts, ...request }
    const defaults = {
      model: "composer-2.5",
      isDefaultModel: false,
      tools: byEveryName([{ name: "lookup", parameters }], new Map()),
      workspaceAllows: undefined,
      servesTasks: false,
      hasResources: false,
      spent: { outputTokens: 0 },
      limits: {
        tokens: Infinity,
        callsPerTurn: Infinity,
        equalCalls: 25,
        concurrentCalls: Infinity,
        callTimeout: Infinity,
        resultBytes: Infinity,
        ...limits,
      },
      context: create(AgentV1.RequestContextSchema, { tools: [{ name: "lookup" }] }),
      deadlines: { idle: 1000, turn: 600_000, ...deadlines },
      startedAt: 0,
      retries: 4,
      maxValueDepth: 100,
      canApprove: false,
      hasPolicy: false,
      canAssess: false,
      canAsk: false,
      canPropose: false,
      mode: "agent",
      todos: [],
      compacts: "never",
      reportsBatches: false,
      isSubagent: false,
      decided: [],
      turn: undefined,
      runId: "run",
      seed: 0.5,
    }
    this.state = TurnMachine.start({ ...defaults, ...config }, results, 0).state
    this.input("Opened", { request: this.request })
  }

  input(_tag, fields = {}) {
    const before = Object.freeze(this.state)
    for (const part of [before.turn, before.run]) Object.freeze(part)
    Object.assign(this, TurnMachine.transition(before, { _tag, ...fields }, this.now))
    this.recorded.push(...this.of("Record").map(({ message }) => message))
    return this
  }

  receive(...frames) {
    return this.input("Received", { frames })
  }

  settle(id, text = "found", more = {}) {
    return this.input("CallSettled", { id, settlement: { content: [{ type: "text", text }], isError: false, ...more } })
  }

  /** The ending that the machine has chosen, or else its state. */
  get ending() {
    return this.state.ending ?? this.state
  }

  conclude(conclusion = {}) {
    return this.input("Concluded", { messages: [], requestId: "r", hasRenewedToken: false, ...conclusion })
  }

  break(error = lostConnection) {
    return this.input("Broke", { error })
  }

  /** Moves on to the next moment at which the machine wants a tick. */
  wake() {
    this.now = TurnMachine.wakeAt(this.state)
    return this.input("Tick")
  }

  reconnect() {
    return this.wake().input("Opened", { request: this.request })
  }

  of(tag) {
    return this.commands.filter((command) => command._tag === tag)
  }

  get sent() {
    return this.of("Send").map(({ message }) => message)
  }

  /** Each message sent, as its innermost variant's name. */
  get sentKinds() {
    return this.sent.map((message) => (message.value.message ?? message.value.result ?? message).case)
  }

  get mcpResults() {
    return this.sent
      .filter(({ value }) => value.message?.case === "mcpResult")
      .map(({ value }) => ({ id: value.id, ...value.message.value.result }))
  }
}
