/** The fake service: it routes each exchange, and chooses the reply for each Run. */
import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as Route from "@caretwire/protocol/shared/Route"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { RunLog } from "../RunLog.ts"
import type { Reply, Scenario } from "../Scenario.ts"
import type { Service as Observer } from "../Simulator.ts"
import { Accounts, bearerOf, NOT_LOGGED_IN } from "./Accounts.ts"
import { Appends } from "./Appends.ts"
import { Peer } from "./Peer.ts"
import { serveRun } from "./serveRun.ts"
import { type Head, type Listener, sendJson, type Wire, withBody } from "./wire.ts"

const KEPT_LOGS = 1000
const PROTO = { "content-type": "application/proto" }
const DEFAULT_MODELS = [
  "default",
  "composer-2.5",
  "composer-2.5-fast",
  "composer-2",
  "composer-2-fast",
  "claude-4.5-sonnet",
  "claude-4.5-sonnet-thinking",
  "gpt-5.4-low",
  "gpt-5.4-medium",
  "gpt-5.4-high",
  "gpt-5.4-high-fast",
]

export class Service {
  readonly #scenario: Scenario
  readonly #context: Context.Context<never>
  readonly #accounts: Accounts
  readonly #replies: Array<{ readonly reply: Reply; left: number }> = []
  readonly #appends = new Appends()
  readonly #logs: Array<RunLog> = []
  #openStreams = 0

  readonly observer: Observer = {
    runs: () => [...this.#logs],
    openStreams: () => this.#openStreams,
    exchanges: () => this.#accounts.exchanges,
    add: (...replies) => {
      for (const reply of replies)
        this.#replies.push({ reply, left: reply.times === "always" ? Infinity : (reply.times ?? 1) })
    },
  }

  /** Time comes from the context's `Clock`. */
  constructor(scenario: Scenario, context: Context.Context<never>) {
    const clock = Context.get(context, Clock.Clock)
    this.#scenario = scenario
    this.#context = context
    this.#accounts = new Accounts(scenario.auth, () => clock.currentTimeMillisUnsafe())
    for (const reply of scenario.replies ?? []) this.observer.add(reply)
  }

  accept(head: Head, wire: Wire): Listener {
    const { pathname } = head.url
    const isStream = pathname === Route.run || pathname === Route.runSse
    const reject = (status: number): Listener => {
      sendJson(wire, status, {})
      return { data: () => {}, end: () => {}, close: () => {} }
    }
    if (pathname === Route.run && head.version === "http1") return reject(464)
    if (isStream && head.headers["content-type"] !== "application/connect+proto") return reject(415)
    if (pathname === Route.run) return this.#run(head, wire).listener
    if (pathname === Route.runSse) return this.#runSse(head, wire)
    return withBody(wire, (body) => this.#unary(head, wire, body))
  }

  #unary(head: Head, wire: Wire, body: Buffer): void {
    const { pathname } = head.url
    const answer = this.#accounts.answer(head)
    if (answer !== undefined) return sendJson(wire, ...answer)
    if (pathname === Route.bidiAppend) {
      this.#appends.add(fromBinary(AiServerV1.BidiAppendRequestSchema, body))
      wire.respond(200, PROTO)
      return wire.end()
    }
    if (pathname !== Route.usableModels)
      return sendJson(wire, 404, { code: "unimplemented", message: "No such route." })
    if (!this.#accounts.accepts(bearerOf(head))) return sendJson(wire, 401, NOT_LOGGED_IN)
    const models = (this.#scenario.models ?? DEFAULT_MODELS).map((modelId) => ({ modelId, displayName: modelId }))
    wire.respond(200, PROTO)
    wire.end(toBinary(AgentV1.GetUsableModelsResponseSchema, create(AgentV1.GetUsableModelsResponseSchema, { models })))
  }

  #run(head: Head, wire: Wire): { listener: Listener; receive: (message: Uint8Array) => void } {
    const peer = new Peer(head)
    const token = bearerOf(head)
    if (this.#logs.push(peer.log) > KEPT_LOGS) this.#logs.shift()
    this.#openStreams++
    this.#accounts.runs++
    const fiber = Effect.runForkWith(this.#context)(
      serveRun(peer, wire, {
        models: this.#scenario.models,
        isAuthorised: this.#accounts.accepts(token),
        expireToken: () => this.#accounts.expire(token),
        takeReply: (prompt) => this.#takeReply(prompt),
      }),
    )
    const guarded = (read: () => void): void => {
      try {
        read()
      } catch (error) {
        peer.log.violations.push(`a message cannot be parsed: ${String(error)}`)
        wire.reset(1)
      }
    }
    const decoder = new Envelope.Decoder()
    const listener: Listener = {
      data: (chunk) =>
        guarded(() => decoder.push(chunk, (bytes, start, end) => peer.receive(bytes.subarray(start, end)))),
      end: () => {},
      close: () => {
        if (peer.log.isOpen) this.#openStreams--
        peer.log.isOpen = false
        fiber.interruptUnsafe()
      },
    }
    return { listener, receive: (message) => guarded(() => peer.receive(message)) }
  }

  #runSse(head: Head, wire: Wire): Listener {
    let close = (): void => {}
    const open = (body: Buffer): void => {
      const { requestId } = fromBinary(AgentV1.BidiRequestIdSchema, body.subarray(5))
      const { listener, receive } = this.#run(head, wire)
      close = () => {
        this.#appends.detach(requestId)
        listener.close()
      }
      this.#appends.attach(requestId, receive)
    }
    return withBody(wire, open, () => close())
  }

  #takeReply(prompt: string): Reply | undefined {
    const index = this.#replies.findIndex(({ reply }) => prompt.includes(reply.when ?? ""))
    const found = this.#replies[index]
    if (found !== undefined && --found.left === 0) this.#replies.splice(index, 1)
    return found?.reply
  }
}
