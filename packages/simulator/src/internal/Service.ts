/** The fake service: it routes each exchange, and keeps what lasts longer than one Run. */
import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as Route from "@caretwire/protocol/shared/Route"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { LRUCache } from "lru-cache"
import type { RunLog } from "../RunLog.ts"
import type { Reply, Scenario } from "../Scenario.ts"
import { Accounts, bearerOf, NOT_LOGGED_IN } from "./Accounts.ts"
import { Appends } from "./Appends.ts"
import { availableModels, usableModels } from "./models.ts"
import { Peer } from "./Peer.ts"
import { Replies } from "./Replies.ts"
import { type Memory, serveRun } from "./serveRun.ts"
import { type Head, type Listener, sendJson, type Wire, withBody } from "./wire.ts"

const KEPT_LOGS = 1000
const KEPT_CONVERSATIONS = 1000

/** Hears what the service does, as it happens. */
export interface Reporter {
  readonly onRun?: ((run: RunLog) => void) | undefined
  readonly onRefusal?: ((route: string, why: string) => void) | undefined
}

const IGNORED: Listener = { data: () => {}, end: () => {}, close: () => {} }

const sendProto = (wire: Wire, body?: Uint8Array): void => {
  wire.respond(200, { "content-type": "application/proto" })
  wire.end(body)
}

export class Service {
  readonly #scenario: Scenario
  readonly #context: Context.Context<never>
  readonly #reporter: Reporter
  readonly #accounts: Accounts
  readonly #replies = new Replies()
  readonly #appends = new Appends()
  readonly #memories = new LRUCache<string, Memory>({
    maxSize: KEPT_CONVERSATIONS,
    sizeCalculation: () => 1,
    memoMethod: () => ({
      blobs: new Map(),
      shells: new Map(),
      injected: new Set(),
      latestRun: undefined,
    }),
  })
  readonly #logs: Array<RunLog> = []
  #openStreams = 0

  readonly runs = (): ReadonlyArray<RunLog> => [...this.#logs]
  readonly openStreams = (): number => this.#openStreams
  readonly exchanges = (): number => this.#accounts.exchanges
  readonly unused = (): ReadonlyArray<Reply> => this.#replies.unused()
  readonly add = (...replies: ReadonlyArray<Reply>): void => replies.forEach((reply) => this.#replies.add(reply))

  /** Time comes from the context's `Clock`. */
  constructor(scenario: Scenario, context: Context.Context<never>, reporter: Reporter = {}) {
    const clock = Context.get(context, Clock.Clock)
    this.#scenario = scenario
    this.#context = context
    this.#reporter = reporter
    this.#accounts = new Accounts(scenario, () => clock.currentTimeMillisUnsafe())
    for (const reply of scenario.replies ?? []) this.#replies.add(reply)
  }

  accept(head: Head, wire: Wire): Listener {
    const { pathname } = head.url
    const isStream = pathname === Route.run || pathname === Route.runSse
    const [, failing] =
      Object.entries(this.#scenario.failingRoutes ?? {}).find(([end]) => pathname.endsWith(`/${end}`)) ?? []
    if (failing !== undefined) return this.#refuse(head, wire, failing, "the scenario makes this route fail")
    if (pathname === Route.run && head.version === "http1")
      return this.#refuse(head, wire, 464, "Run needs HTTP/2; over HTTP/1.1, use RunSSE and BidiAppend")
    if (isStream && head.headers["content-type"] !== "application/connect+proto")
      return this.#refuse(head, wire, 415, "the content-type is not application/connect+proto")
    if (pathname === Route.run) return this.#run(head, wire).listener
    if (pathname === Route.runSse) return this.#runSse(head, wire)
    return this.#withBody(head, wire, (body) => this.#unary(head, wire, body))
  }

  #refuse(head: Head, wire: Wire, status: number, why: string, body: unknown = {}): Listener {
    this.#reporter.onRefusal?.(`${head.method} ${head.url.pathname}`, `${why} (HTTP ${status})`)
    sendJson(wire, status, body)
    return IGNORED
  }

  #withBody(head: Head, wire: Wire, handle: (body: Buffer) => void, close?: () => void): Listener {
    const guarded = (body: Buffer): void => {
      try {
        handle(body)
      } catch (error) {
        const problem = `cannot be parsed: ${String(error)}`
        this.#refuse(head, wire, 400, `it ${problem}`, { code: "invalid_argument", message: `The request ${problem}` })
      }
    }
    return withBody(wire, guarded, close)
  }

  #unary(head: Head, wire: Wire, body: Buffer): void {
    const { pathname } = head.url
    const refuseToken = (json: unknown): void =>
      void this.#refuse(head, wire, 401, "the token or key is missing, unknown or expired", json)
    const answer = this.#accounts.answer(head)
    if (answer !== undefined) return answer[0] === 401 ? refuseToken(answer[1]) : sendJson(wire, ...answer)
    if (pathname === Route.bidiAppend) {
      this.#appends.add(fromBinary(AiServerV1.BidiAppendRequestSchema, body))
      return sendProto(wire)
    }
    if (pathname !== Route.usableModels && pathname !== Route.availableModels)
      return void this.#refuse(head, wire, 404, "there is no such route", {
        code: "unimplemented",
        message: "No such route.",
      })
    if (!this.#accounts.accepts(bearerOf(head))) return refuseToken(NOT_LOGGED_IN)
    if (pathname === Route.usableModels) return sendProto(wire, usableModels(this.#scenario))
    sendProto(wire, availableModels(this.#scenario, fromBinary(AiServerV1.AvailableModelsRequestSchema, body)))
  }

  #run(head: Head, wire: Wire): { listener: Listener; receive: (message: Uint8Array) => void } {
    const peer = new Peer(head)
    const token = bearerOf(head)
    if (this.#logs.push(peer.log) > KEPT_LOGS) this.#logs.shift()
    this.#openStreams++
    this.#accounts.runs++
    const fiber = Effect.runForkWith(this.#context)(
      serveRun(peer, {
        head,
        wire,
        scenario: this.#scenario,
        replies: this.#replies,
        isAuthorised: this.#accounts.accepts(token),
        expireToken: () => this.#accounts.expire(token),
        memoryOf: (conversationId) => this.#memories.memo(conversationId),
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
        if (!peer.log.isOpen) return
        this.#openStreams--
        peer.log.isOpen = false
        fiber.interruptUnsafe()
        this.#reporter.onRun?.(peer.log)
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
    return this.#withBody(head, wire, open, () => close())
  }
}
