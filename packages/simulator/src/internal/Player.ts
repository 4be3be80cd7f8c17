/** Plays the steps of one reply. */
import { hash } from "node:crypto"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as Effect from "effect/Effect"
import type { Reply, Step } from "../Scenario.ts"
import { toolOf } from "./builtins/exchanges.ts"
import { broken } from "./builtins/outcomes.ts"
import { playTodos } from "./builtins/planning.ts"
import type { Questions } from "./builtins/Questions.ts"
import { Calls } from "./Calls.ts"
import type { Result } from "./history.ts"
import { byNumbers, exec, frame, setBlob, update } from "./messages.ts"
import { fetchBlobs } from "./opening.ts"
import { rawRequest } from "./rawRequests.ts"
import { type Refusal, refusal } from "./refusals.ts"
import { type Call, type Line, type Script, scriptOf } from "./script.ts"
import { type Stage, stampOf } from "./Stage.ts"
import type { Steering } from "./Steering.ts"
import { advertisedName, checkLookup } from "./tools.ts"
import type { Wire } from "./wire.ts"

const HEARTBEAT_MS = 1000
const UNKNOWN_FIELD = 900
const CHARACTERS_PER_TOKEN = 4
const DEFAULT_THINKING_STYLE = 1
const QUOTED_LENGTH = 300

/** The parts of a Run that exist before its reply is chosen. */
export interface Props {
  readonly wire: Wire
  readonly steering: Steering
  readonly questions: Questions
  readonly providers: ReadonlyMap<string, string>
  readonly expireToken: () => void
  readonly isStrict: boolean
  /** The blobs of the todo list, as the request's checkpoint names them. */
  readonly todoIds: ReadonlyArray<Uint8Array>
}

const heartbeat = update({ case: "heartbeat", value: {} })

const tokensIn = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN)

const unmet = (why: string): Effect.Effect<never, Refusal> =>
  Effect.fail(refusal(why, "failed_precondition", `In the simulator, ${why}.`))

export class Player {
  readonly #stage: Stage
  readonly #props: Props
  readonly #reply: Reply
  readonly #script: Script
  readonly #calls: Calls
  readonly #inputTokens: number
  /** While a `steer` step is still to come, steering messages wait for it. */
  #steersLeft: number
  #lastBlobId: Uint8Array | undefined
  #todoIds: ReadonlyArray<Uint8Array>
  #batches = 0

  constructor(stage: Stage, props: Props, reply: Reply) {
    const { history, prompt } = stage.peer.log
    this.#stage = stage
    this.#props = props
    this.#reply = reply
    this.#todoIds = props.todoIds
    this.#script = scriptOf(reply, stage.turn, stage.style.hasLongIds)
    this.#calls = new Calls(stage, this.#script.lines, props.questions, props.providers)
    this.#inputTokens = tokensIn(JSON.stringify(history) + prompt)
    this.#steersLeft = this.#script.lines.filter(({ type }) => type === "steer").length
  }

  play(): Effect.Effect<never, Refusal> {
    const { lines } = this.#script
    return Effect.gen({ self: this }, function* () {
      this.#writeState()
      for (const [index, line] of lines.entries()) {
        yield* this.#line(line)
        if (line.type === "thinking" && lines[index + 1]?.type !== "thinking" && !this.#stage.style.isPlain)
          yield* this.#stage.outlet.write(update({ case: "thinkingCompleted", value: {} }))
      }
      return yield* this.#finish()
    })
  }

  #finish(): Effect.Effect<never, Refusal> {
    return Effect.gen({ self: this }, function* () {
      if (!this.#stage.peer.log.hasEndedTurn) {
        yield* this.#line({ type: "end-turn" })
        yield* this.#line({ type: "checkpoint" })
      }
      return yield* this.#stage.outlet.end()
    })
  }

  #line(step: Line): Effect.Effect<unknown, Refusal> {
    const { peer, outlet, style } = this.#stage
    const { wire, expireToken } = this.#props
    const { log } = peer
    log.played.push(step.type === "tool" ? step.step.type : step.type)
    switch (step.type) {
      case "text":
        return Effect.flatMap(this.#settle(), () => this.#say(step.text))
      case "thinking": {
        const value = style.isPlain ? { text: step.text } : { text: step.text, thinkingStyle: DEFAULT_THINKING_STYLE }
        return Effect.flatMap(this.#settle(), () =>
          outlet.write(update({ case: "thinkingDelta", value }, stampOf(this.#stage))),
        )
      }
      case "notice":
        return outlet.write(update({ case: "textDelta", value: { text: step.text, isServerNotice: true } }))
      case "tool":
        return "shell" in step.step ? Effect.flatMap(this.#settle(), () => this.#call(step)) : this.#call(step)
      case "todos":
        return Effect.flatMap(this.#settle(), () => playTodos(this.#stage, step, this.#todoIds)).pipe(
          Effect.map((ids) => (this.#todoIds = ids)),
        )
      case "withdraw":
        return this.#calls.withdraw(step.id)
      case "steer":
        return this.#steer(step)
      case "expect":
        return Effect.flatMap(this.#settleAll(), () => this.#expect(step))
      case "lookup": {
        const id = peer.expect("exec", (answer) => checkLookup(log, answer, true))
        return Effect.andThen(outlet.write(exec(id, { case: "mcpStateExecArgs", value: {} })), peer.settled)
      }
      case "exec":
      case "query":
        return outlet.write(rawRequest(peer, step))
      case "blob":
        return this.#blob(step.bytes)
      case "checkpoint":
        return outlet.write(this.#checkpoint(step))
      case "tokens":
        return outlet.write(update({ case: "tokenDelta", value: { tokens: step.count } }))
      case "heartbeat":
        return outlet.write(heartbeat)
      case "unknown":
        return outlet.write(byNumbers(step.field ?? UNKNOWN_FIELD, 1, UNKNOWN_FIELD))
      case "frame":
        if (step.expects !== undefined) peer.expectNamed(step.expects)
        return outlet.write(Envelope.encode([Buffer.from(step.base64, "base64")], step.flags))
      case "bytes":
        return outlet.write(Buffer.from(step.base64, "base64"))
      case "delay":
        return Effect.sleep(step.ms)
      case "await":
        return this.#settleAll()
      case "expire-token":
        return Effect.sync(expireToken)
      case "goaway":
        wire.goAway(step.code ?? 0)
        return step.code ? outlet.finish("silence") : Effect.void
      case "end-turn":
        return Effect.flatMap(step.isImpatient ? Effect.void : this.#answered(), () => this.#endTurn(step))
      case "close":
        return outlet.end()
      case "error":
        return outlet.end(step)
      case "reset":
        return outlet.finish("reset", step.code)
      case "truncate":
      case "drop":
        return outlet.finish(step.type)
      case "stall":
        return Effect.forever(Effect.andThen(outlet.write(heartbeat), Effect.sleep(step.heartbeatMs ?? HEARTBEAT_MS)))
    }
  }

  /** Waits for the open answers, and then does what the service does before it calls the model again. */
  #settle(): Effect.Effect<void> {
    const { peer, outlet } = this.#stage
    return Effect.flatMap(peer.settled, () => {
      const frames = this.#calls.takeCompletions()
      if (frames.length > 0) this.#writeState()
      const outcome = this.#reply.steering ?? "delivered"
      const hasSteered = this.#steersLeft === 0 && this.#props.steering.takeAll(outcome)
      if (hasSteered && outcome === "delivered") frames.push(this.#checkpoint({}))
      return frames.length > 0 || hasSteered ? outlet.write(Buffer.concat(frames)) : Effect.void
    })
  }

  /** Waits for the open answers, and for those that were promised for later. */
  #answered(): Effect.Effect<void> {
    return Effect.andThen(this.#stage.peer.settled, this.#props.questions.answered)
  }

  #settleAll(): Effect.Effect<void> {
    return Effect.andThen(this.#answered(), this.#settle())
  }

  /** The service stores its own state with the client, at the start and after each batch of results. */
  #writeState(): void {
    const { peer, outlet, style } = this.#stage
    if (!style.writesBlobs) return
    const data = Buffer.from(`The simulator's state after ${this.#batches++} batches`)
    outlet.post(setBlob(peer.expectAside("blob"), hash("sha256", data, "buffer"), data, true))
  }

  #resultOf(id: string): Result | undefined {
    return this.#stage.results.get(id) ?? this.#script.earlier(id)
  }

  #call(call: Call): Effect.Effect<void, Refusal> {
    const [{ peer }, { step }] = [this.#stage, call]
    // A bare reply never learns which tools the client has.
    if (!this.#props.isStrict || step.isForced || this.#reply.isBare) return this.#calls.send(call)
    if (step.type === "call" && advertisedName(peer.log, step.name) === undefined) {
      const offered = peer.log.tools.map(({ name }) => name).join(", ") || "none"
      return unmet(`the strict scenario calls ${step.name}, which the client does not offer (tools: ${offered})`)
    }
    return peer.allows(toolOf(step))
      ? this.#calls.send(call)
      : unmet(`the strict scenario has a ${step.type} step, but the client does not allow ${toolOf(step)}`)
  }

  #say(template: string): Effect.Effect<void, Refusal> {
    const { peer, outlet, style } = this.#stage
    // Other text in double braces, such as JSX, is not taken for a misspelt id.
    const names = this.#props.isStrict ? (template.match(/(?<=\{\{)[\w.-]+(?=\}\})/g) ?? []) : []
    const unknown = names.find((name) => this.#resultOf(name) === undefined)
    if (unknown !== undefined)
      return unmet(`the strict scenario says {{${unknown}}}, but no call with that id has a result`)
    const text = template.replace(/\{\{([^{}]*)\}\}/g, (whole, id: string) => this.#resultOf(id)?.text ?? whole)
    return Effect.flatMap(outlet.write(update({ case: "textDelta", value: { text } }, stampOf(this.#stage))), () => {
      // The deltas add up to the count in turn_ended.
      const before = tokensIn(peer.log.said)
      const tokens = tokensIn((peer.log.said += text)) - before
      return style.sendsTokenDeltas && tokens > 0
        ? outlet.write(update({ case: "tokenDelta", value: { tokens } }))
        : Effect.void
    })
  }

  #steer({ id, outcome = "delivered", hasCheckpoint = true }: Extract<Step, { type: "steer" }>): Effect.Effect<void> {
    return Effect.flatMap(this.#props.steering.take(outcome), (text) => {
      this.#steersLeft--
      if (id !== undefined) this.#stage.results.set(id, { text, isError: outcome !== "delivered" })
      return this.#stage.outlet.write(
        outcome === "delivered" && hasCheckpoint ? this.#checkpoint({}) : new Uint8Array(),
      )
    })
  }

  #expect({
    id,
    contains = "",
    lacks,
    isError,
    otherwise,
  }: Extract<Step, { type: "expect" }>): Effect.Effect<void, Refusal> {
    const result = this.#resultOf(id)
    const [fault] =
      result === undefined
        ? ["exist"]
        : broken({
            [`contain ${JSON.stringify(contains)}`]: !result.text.includes(contains),
            [`lack ${JSON.stringify(lacks)}`]: lacks !== undefined && result.text.includes(lacks),
            [isError ? "be an error" : "be a success"]: isError !== undefined && result.isError !== isError,
          })
    if (fault === undefined) return Effect.void
    if (otherwise !== undefined) return Effect.andThen(this.#say(otherwise), this.#finish())
    const found = result === undefined ? "" : `, but it is ${JSON.stringify(result.text.slice(0, QUOTED_LENGTH))}`
    return unmet(`the scenario expects the result of ${id} to ${fault}${found}`)
  }

  #blob(bytes: number): Effect.Effect<unknown, Refusal> {
    const { peer, outlet } = this.#stage
    // Blobs are binary, so this one is not valid UTF-8.
    const blobData = Buffer.alloc(bytes, `blob ${peer.log.played.length} \xff\0`, "latin1")
    const blobId = hash("sha256", blobData, "buffer")
    this.#lastBlobId = blobId
    return outlet.write(setBlob(peer.expect("blob"), blobId, blobData)).pipe(
      Effect.andThen(fetchBlobs(peer, outlet, [blobId])),
      Effect.map(
        ([fetched = new Uint8Array()]) =>
          blobData.equals(fetched) || peer.log.violations.push("a blob came back changed"),
      ),
    )
  }

  #checkpoint({ usedTokens, maxTokens = 200_000 }: Omit<Extract<Step, { type: "checkpoint" }>, "type">): Buffer {
    const tokenDetails = {
      usedTokens: usedTokens ?? this.#inputTokens + tokensIn(this.#stage.peer.log.said),
      maxTokens,
    }
    const summary = this.#lastBlobId && { summary: this.#lastBlobId }
    const value = { tokenDetails, pendingToolCalls: [...this.#calls.pending], todos: [...this.#todoIds], ...summary }
    return frame({ case: "conversationCheckpointUpdate", value })
  }

  #endTurn({
    inputTokens,
    outputTokens,
    cacheReadTokens,
  }: Extract<Step, { type: "end-turn" }>): Effect.Effect<unknown> {
    const { peer, outlet, style } = this.#stage
    const { steering } = this.#props
    const value = {
      inputTokens: BigInt(inputTokens ?? this.#inputTokens),
      outputTokens: BigInt(outputTokens ?? tokensIn(peer.log.said)),
      ...(cacheReadTokens !== undefined && { cacheReadTokens: BigInt(cacheReadTokens) }),
    }
    const outcome = this.#reply.steering ?? "delivered"
    if (outcome !== "delivered") steering.takeAll(outcome)
    steering.end()
    const frames = style.isPlain ? [] : [...this.#calls.takeCompletions(), update({ case: "stepCompleted", value: {} })]
    frames.push(update({ case: "turnEnded", value }))
    return Effect.map(outlet.write(Buffer.concat(frames)), () => (peer.log.hasEndedTurn = true))
  }
}
