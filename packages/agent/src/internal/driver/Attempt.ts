/** One Run stream: it connects, feeds what it reads to the machine, and writes what the machine sends. */
import { randomUUID } from "node:crypto"
import { create, toBinary } from "@bufbuild/protobuf"
import type { AccessToken } from "@caretwire/auth/Credentials"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Route from "@caretwire/protocol/Route"
import type { ServerFrame } from "@caretwire/protocol/ServerFrame"
import type { Duplex } from "@caretwire/transport/Transport"
import type { TransportError } from "@caretwire/transport/TransportError"
import type * as Clock from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type * as Tracer from "effect/Tracer"
import type { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import { fromTransport } from "../classify.ts"
import { hex } from "../digest.ts"
import type { Input, Outgoing, Turn } from "../machine/types.ts"
import type { RequestFacts } from "../request/facts.ts"
import { allowedTools } from "../request/offer.ts"
import * as telemetry from "../telemetry.ts"
import type { EventBuffer } from "./EventBuffer.ts"
import { prepare, type Prepared, type Setting } from "./prepare.ts"
import { scrubbingDecoder } from "./scrubbingDecoder.ts"

/** How long a cancel action may hold up the reset. */
const CANCEL_GRACE = "1 second"
/** Answers are encoded a batch at a time, so a server that asks and never reads cannot make us copy every blob. */
const WRITE_BATCH_BYTES = 1024 * 1024

/** The driver, as an attempt sees it. */
export interface Host extends Setting {
  readonly buffer: EventBuffer
  readonly clock: Clock.Clock
  readonly context: Context.Context<never>
  dispatch(input: Input): void
  fork(effect: Effect.Effect<unknown>): Fiber.Fiber<unknown>
}

const encode = (message: Outgoing): Uint8Array =>
  toBinary(AgentV1.AgentClientMessageSchema, create(AgentV1.AgentClientMessageSchema, { message }))

export class Attempt {
  readonly requestId = randomUUID()
  token: AccessToken | undefined

  readonly #host: Host
  readonly #fibers: Array<Fiber.Fiber<unknown>> = []
  #duplex: Duplex<ServerFrame> | undefined
  #blobs: ReadonlyMap<string, Uint8Array> | undefined
  #facts: RequestFacts | undefined
  #outbox: Array<Outgoing> = []
  #writer: Fiber.Fiber<unknown> | undefined
  #isWriting = false
  #isClosed = false
  #hasMissedBlob = false

  constructor(host: Host) {
    this.#host = host
  }

  start(turn: Turn, remedy: Remedy | undefined, lastToken: AccessToken | undefined): void {
    const { plan, clock } = this.#host
    const run = (span: Tracer.Span): Effect.Effect<void> =>
      prepare(this.#host, turn, remedy, lastToken).pipe(
        Effect.flatMap((prepared) => this.#open(prepared)),
        Effect.withParentSpan(span),
        Effect.flatMap((duplex) => this.#read(duplex)),
        Effect.scoped,
        Effect.onExit((exit) => Effect.sync(() => telemetry.endSpan(span, clock, telemetry.errorTypeOf(exit)))),
        Effect.match({
          onSuccess: () => this.#report({ _tag: "Closed" }),
          onFailure: (error) => this.#report({ _tag: "Broke", error }),
        }),
      )
    this.own(Effect.flatMap(telemetry.attemptSpan(plan.model, turn.attempt, this.requestId), run))
  }

  /** Runs an effect that is of no use once this stream is closed. */
  own(effect: Effect.Effect<unknown>): void {
    this.#fibers.push(this.#host.fork(effect))
  }

  #open({ token, opening, blobs, facts }: Prepared): Effect.Effect<Duplex<ServerFrame>, AgentError, Scope.Scope> {
    const { services, plan, context } = this.#host
    const { deadlines, approve } = plan.options
    this.token = token
    this.#blobs = blobs
    this.#facts = facts
    const opened = services.transport.duplex({
      path: Route.run,
      opening,
      decode: scrubbingDecoder(token.value),
      token: token.value,
      requestId: this.requestId,
      headers: { "x-cursor-agent-allowed-tools": allowedTools(approve !== undefined) },
      // Progress is judged by the machine alone: to the transport, heartbeats and slow tools look alike.
      deadlines: { connect: deadlines?.connect, write: deadlines?.write, idle: Infinity, call: Infinity },
      isBackground: services.isBackground,
    })
    return Effect.mapError(opened, (error) => this.#classify(error)).pipe(
      Effect.tap((duplex) =>
        Effect.acquireRelease(
          Effect.sync(() => {
            this.#duplex = duplex
            telemetry.openStreams.modifyUnsafe(1, context)
          }),
          () =>
            Effect.sync(() => {
              this.#duplex = undefined
              telemetry.openStreams.modifyUnsafe(-1, context)
            }),
        ),
      ),
      Effect.tap(() => Effect.sync(() => this.#report({ _tag: "Opened", request: facts }))),
    )
  }

  #read(duplex: Duplex<ServerFrame>): Effect.Effect<void, AgentError> {
    const { buffer } = this.#host
    return Stream.runForEachArray(duplex.messages, (frames) => {
      this.#report({ _tag: "Received", frames })
      if (!buffer.isFull) return Effect.void
      this.#report({ _tag: "Pressure", isPaused: true })
      return Effect.map(buffer.awaitRoom(), () => this.#report({ _tag: "Pressure", isPaused: false }))
    }).pipe(Effect.mapError((error) => this.#classify(error)))
  }

  #classify(error: TransportError): AgentError {
    const { services, journal } = this.#host
    const size = journal.checkpoint?.tokenDetails
    return fromTransport(error, {
      request: this.#facts,
      clientVersion: services.transport.endpoint.clientVersion,
      contextTokens: size?.usedTokens,
      contextLimit: size?.maxTokens || undefined,
      hasMissedBlob: this.#hasMissedBlob,
    })
  }

  #report(input: Input): void {
    if (!this.#isClosed) this.#host.dispatch(input)
  }

  /** Queues a message until {@link flush}. */
  send(message: Outgoing): void {
    this.#outbox.push(message)
  }

  sendBlob(id: number, blobId: Uint8Array): void {
    const key = hex(blobId)
    const blobData = this.#host.journal.blob(key) ?? this.#blobs?.get(key)
    if (blobData === undefined) this.#hasMissedBlob = true
    this.send({
      case: "kvClientMessage",
      value: { id, message: { case: "getBlobResult", value: blobData ? { blobData } : {} } },
    })
  }

  flush(): void {
    if (this.#isWriting || this.#outbox.length === 0 || this.#duplex === undefined) return
    this.#isWriting = true
    // A failed write also ends the reading, which reports it after whatever the server had sent.
    this.#writer = this.#host.fork(Effect.ignore(this.#write(this.#duplex)))
  }

  #write(duplex: Duplex<ServerFrame>): Effect.Effect<void, TransportError> {
    const batch: Array<Uint8Array> = []
    let size = 0
    for (const message of this.#outbox) {
      if (size >= WRITE_BATCH_BYTES) break
      const bytes = encode(message)
      size += bytes.length
      batch.push(bytes)
    }
    this.#outbox = this.#outbox.slice(batch.length)
    return Effect.flatMap(duplex.send(batch), () => {
      if (this.#outbox.length > 0) return this.#write(duplex)
      this.#isWriting = false
      this.#report({ _tag: "Written" })
      return Effect.void
    })
  }

  close(sendsCancel: boolean): void {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#outbox = []
    const stop = Effect.sync(() => [...this.#fibers, this.#writer].forEach((fiber) => fiber?.interruptUnsafe()))
    const cancel =
      sendsCancel &&
      this.#duplex?.send([
        encode({ case: "conversationAction", value: { action: { case: "cancelAction", value: {} } } }),
      ])
    this.#host.fork(cancel ? Effect.ensuring(Effect.ignore(Effect.timeout(cancel, CANCEL_GRACE)), stop) : stop)
  }
}
