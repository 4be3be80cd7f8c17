/** One Run stream: it connects, feeds what it reads to the machine, and writes what the machine sends. */
import { randomUUID } from "node:crypto"
import type { AccessToken } from "@caretwire/auth/Credentials"
import { encode } from "@caretwire/protocol/shared/ClientFrame"
import * as Route from "@caretwire/protocol/shared/Route"
import type { ServerFrame } from "@caretwire/protocol/shared/ServerFrame"
import type { Duplex } from "@caretwire/transport/Transport"
import type { TransportError } from "@caretwire/transport/TransportError"
import * as Cause from "effect/Cause"
import * as Channel from "effect/Channel"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import type * as Pull from "effect/Pull"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import { compact } from "../compaction/compact.ts"
import { fromTransport } from "../errors/classify.ts"
import type { RequestChanges, RequestFacts } from "../errors/facts.ts"
import { merge } from "../history/repair.ts"
import { sizeOf } from "../history/view.ts"
import type { Input, Outgoing, TurnState } from "../machine/types.ts"
import { hex } from "../text/digest.ts"
import { prepare, type Prepared } from "../turn/prepare.ts"
import * as telemetry from "../turn/telemetry.ts"
import type { DriverHandle } from "./DriverHandle.ts"
import { scrubbingDecoder } from "./KnownSecrets.ts"

/** How long a cancel action may hold up the reset. */
const CANCEL_GRACE = "1 second"
/** Answers are encoded a batch at a time, so a server that asks and never reads cannot make us copy every blob. */
const WRITE_BATCH_BYTES = 1024 * 1024

type Send = Duplex<ServerFrame>["send"]

const blobAnswer = (id: number, blobData: Uint8Array | undefined): Outgoing => ({
  case: "kvClientMessage",
  value: { id, message: { case: "getBlobResult", value: blobData ? { blobData } : {} } },
})

export class Attempt {
  readonly requestId: string
  token: AccessToken | undefined

  readonly #driver: DriverHandle
  readonly #scope = Scope.makeUnsafe()
  #fibers: ReadonlyArray<Fiber.Fiber<unknown, AgentError>> = []
  #span: telemetry.Span
  /** Set while the stream is open. */
  #send: Send | undefined
  #findBlob: Prepared["findBlob"] | undefined
  #facts: RequestFacts | undefined
  /** The length of the transcript when the request was built. */
  #sentMessages = 0
  /** A function stands for a large answer, which is made only when its turn comes. */
  #outbox: Array<Outgoing | (() => Outgoing)> = []
  #writer: Fiber.Fiber<unknown, AgentError> | undefined
  #isWriting = false
  #isClosed = false
  #hasMissedBlob = false

  constructor(driver: DriverHandle) {
    const { attempt, config } = driver.state.turn
    this.#driver = driver
    this.requestId = attempt === 1 ? config.runId : randomUUID()
  }

  start(changes: RequestChanges, lastToken: AccessToken | undefined): void {
    // A handler holds on to the effect that it wraps. Suspended, the steps of opening are freed once they have run.
    const run = Effect.suspend(() => this.#run(this.#driver.state.turn, changes, lastToken))
    this.own(Effect.onExit(run, (exit) => Effect.map(this.#release(exit), () => this.#reportEnd(exit))))
  }

  /** Runs an effect that is of no use once this stream is closed. */
  own(effect: Effect.Effect<unknown, AgentError>): void {
    const fiber = this.#driver.fork(effect)
    this.#fibers = this.#fibers.concat([fiber])
  }

  #run(turn: TurnState, changes: RequestChanges, lastToken: AccessToken | undefined): Effect.Effect<void, AgentError> {
    const { model, options } = this.#driver.plan
    const span = telemetry.attemptSpan(model, options.conversation, turn.attempt, this.requestId)
    return (changes.compactsFor ? Effect.andThen(this.#compact(changes.compactsFor), span) : span).pipe(
      Effect.flatMap((span) =>
        prepare(this.#driver, turn, changes, lastToken).pipe(
          Effect.flatMap((prepared) => this.#open(prepared)),
          Scope.provide(this.#scope),
          telemetry.under((this.#span = span)),
        ),
      ),
      Effect.flatMap((duplex) => Channel.toPullScoped(Stream.toChannel(duplex.messages), this.#scope)),
      Effect.flatMap((pull) => this.#read(pull)),
    )
  }

  #compact(overflow: AgentError): Effect.Effect<void, AgentError> {
    const { children, services } = this.#driver
    const work = compact(this.#driver, overflow)
    return Effect.map(
      // A host takes a step's counts for the size of its context.
      services.reportsBatches ? work : children.payingFor(work),
      (report) => report && this.#report({ _tag: "Compacted", report }),
    )
  }

  #open({ token, opening, findBlob, facts }: Prepared): Effect.Effect<Duplex<ServerFrame>, AgentError, Scope.Scope> {
    const { services, plan, context, state } = this.#driver
    const { deadlines, steering } = plan.options
    this.token = token
    this.#findBlob = findBlob
    this.#facts = facts
    this.#sentMessages = this.#driver.journal.transcript.length
    const opened = services.transport.duplex({
      path: Route.run,
      opening,
      decode: scrubbingDecoder(token.value),
      token: token.value,
      requestId: this.requestId,
      headers: {
        "x-cursor-agent-allowed-tools": plan.offer.allowedTools,
        ...((steering ?? plan.workspace) && { "x-original-request-id": state.turn.config.runId }),
      },
      // Progress is judged by the machine alone: to the transport, heartbeats and slow tools look alike.
      deadlines: { connect: deadlines.connect, write: deadlines.write, idle: Infinity, call: Infinity },
      isBackground: services.isBackground,
    })
    return Effect.mapBoth(opened, {
      onFailure: (error) => this.#classify(error),
      onSuccess: (duplex) => {
        this.#send = duplex.send
        telemetry.openStreams.modifyUnsafe(1, context)
        this.#report({ _tag: "Opened", request: facts })
        return duplex
      },
    })
  }

  #read(pull: Pull.Pull<ReadonlyArray<ServerFrame>, TransportError>): Effect.Effect<void, AgentError> {
    const { buffer } = this.#driver
    const next = Effect.flatMap(pull, (frames): Effect.Effect<never, TransportError | Cause.Done> => {
      this.#report({ _tag: "Received", frames })
      if (!buffer.isFull) return next
      this.#report({ _tag: "Pressure", isPaused: true })
      return Effect.flatMap(buffer.awaitRoom(), () => {
        this.#report({ _tag: "Pressure", isPaused: false })
        return next
      })
    })
    return Effect.catch(next, (error) => (Cause.isDone(error) ? Effect.void : Effect.fail(this.#classify(error))))
  }

  #release(exit: Exit.Exit<void, AgentError>): Effect.Effect<void> {
    const { clock, context } = this.#driver
    if (this.#send !== undefined) telemetry.openStreams.modifyUnsafe(-1, context)
    this.#send = undefined
    return Effect.ensuring(
      Scope.close(this.#scope, exit),
      Effect.sync(() => telemetry.endSpan(this.#span, clock, telemetry.errorTypeOf(exit))),
    )
  }

  #classify(error: TransportError): AgentError {
    const { services, journal, state } = this.#driver
    const size = journal.checkpoint?.tokenDetails
    // The history has grown since the request, by what the model said and by the results that it was sent.
    const [facts, since] = [this.#facts, sizeOf(merge(journal.transcript.slice(this.#sentMessages)))]
    return fromTransport(error, {
      request: facts && { ...facts, entries: facts.entries + since.entries, bytes: facts.bytes + since.bytes },
      clientVersion: services.transport.endpoint.clientVersion,
      contextTokens: size?.usedTokens,
      contextLimit: size?.maxTokens || undefined,
      hasOutput: state.turn.hasOutput,
      hasMissedBlob: this.#hasMissedBlob,
    })
  }

  /** A defect is the driver's to deal with, and an interruption was its wish. */
  #reportEnd(exit: Exit.Exit<void, AgentError>): void {
    const error = Option.getOrUndefined(Exit.findErrorOption(exit))
    if (Exit.isSuccess(exit)) this.#report({ _tag: "Closed" })
    else if (error !== undefined) this.#report({ _tag: "Broke", error })
  }

  #report(input: Input): void {
    if (!this.#isClosed) this.#driver.dispatch(input)
  }

  /** Queues a message until {@link flush}. */
  send(message: Outgoing): void {
    this.#outbox.push(message)
  }

  sendBlob(id: number, blobId: Uint8Array): void {
    const key = hex(blobId)
    const kept = this.#driver.journal.blob(key)
    const blob = kept?.length ? kept : (this.#findBlob?.(key) ?? kept)
    if (blob === undefined) this.#hasMissedBlob = true
    this.#outbox.push(typeof blob === "function" ? () => blobAnswer(id, blob()) : blobAnswer(id, blob))
  }

  flush(): void {
    if (this.#isWriting || this.#outbox.length === 0 || this.#send === undefined) return
    this.#isWriting = true
    // A failed write also ends the reading, which reports it after whatever the server had sent.
    const writer = this.#driver.fork(Effect.ignore(this.#write(this.#send)))
    if (this.#isWriting) this.#writer = writer
  }

  #write(send: Send): Effect.Effect<void, TransportError> {
    const batch: Array<Uint8Array> = []
    let size = 0
    for (const message of this.#outbox) {
      if (size >= WRITE_BATCH_BYTES) break
      const bytes = encode(typeof message === "function" ? message() : message)
      size += bytes.length
      batch.push(bytes)
    }
    this.#outbox = this.#outbox.slice(batch.length)
    return Effect.flatMap(send(batch), () => {
      if (this.#outbox.length > 0) return this.#write(send)
      this.#isWriting = false
      this.#writer = undefined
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
      this.#send?.([encode({ case: "conversationAction", value: { action: { case: "cancelAction", value: {} } } })])
    this.#driver.fork(cancel ? Effect.ensuring(Effect.ignore(Effect.timeout(cancel, CANCEL_GRACE)), stop) : stop)
  }
}
