/** Plays the steps of one reply. */
import { hash } from "node:crypto"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as Value from "@caretwire/protocol/Value"
import * as Effect from "effect/Effect"
import type { Reply, Step } from "../Scenario.ts"
import { lastTurn, resultFor } from "./history.ts"
import { byNumbers, endStream, EXEC_FIELD, frame, QUERY_FIELD, update } from "./messages.ts"
import { fetchBlobs } from "./opening.ts"
import type { Outlet } from "./Outlet.ts"
import { type Peer, toCallResult } from "./Peer.ts"
import type { ErrorStep, Refusal } from "./refusals.ts"
import type { Wire } from "./wire.ts"

const HEARTBEAT_EVERY = "1 second"
const UNKNOWN_FIELD = 900
const CHARACTERS_PER_TOKEN = 4

export interface Stage {
  readonly peer: Peer
  readonly outlet: Outlet
  readonly wire: Wire
  readonly expireToken: () => void
}

const heartbeat = update({ case: "heartbeat", value: {} })

const tokensIn = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN)

/** Sends the end-stream frame, and ends the body. */
export const end = (outlet: Outlet, error?: ErrorStep): Effect.Effect<never> =>
  Effect.andThen(outlet.write(endStream(error)), outlet.finish("truncate"))

export class Player {
  readonly #stage: Stage
  readonly #results: Map<string, string>
  readonly #execIds = new Map<string, number>()
  #lastBlobId: Uint8Array | undefined

  constructor(stage: Stage) {
    const { isResume, history } = stage.peer.log
    this.#stage = stage
    this.#results = isResume ? lastTurn(history).results : new Map()
  }

  play({ steps, repeatsCalls }: Reply): Effect.Effect<never, Refusal> {
    const firstCalls = new Map(
      steps.flatMap((step) => (step.type === "call" ? [[step.id, step] as const] : [])).reverse(),
    )
    const isDone = (step: Step): boolean =>
      step.type === "call" && firstCalls.get(step.id) === step && resultFor(this.#results, step.id) !== undefined
    const start = steps.findLastIndex(isDone) + 1
    const rest = [...(repeatsCalls ? steps.slice(0, start).filter(isDone) : []), ...steps.slice(start)]
    const { peer, outlet } = this.#stage
    return Effect.gen({ self: this }, function* () {
      for (const step of rest) yield* this.#step(step)
      if (!peer.log.hasEndedTurn) {
        yield* this.#step({ type: "end-turn" })
        yield* this.#step({ type: "checkpoint" })
      }
      return yield* end(outlet)
    })
  }

  #step(step: Step): Effect.Effect<unknown, Refusal> {
    const { peer, outlet, wire, expireToken } = this.#stage
    const { log } = peer
    log.played.push(step.type)
    switch (step.type) {
      case "text":
        return Effect.flatMap(peer.settled, () => {
          const text = step.text.replace(
            /\{\{([^{}]*)\}\}/g,
            (whole, id: string) => resultFor(this.#results, id) ?? whole,
          )
          return Effect.map(outlet.write(update({ case: "textDelta", value: { text } })), () => (log.said += text))
        })
      case "thinking":
        return Effect.andThen(peer.settled, outlet.write(update({ case: "thinkingDelta", value: { text: step.text } })))
      case "notice":
        return outlet.write(update({ case: "textDelta", value: { text: step.text, isServerNotice: true } }))
      case "call":
        return outlet.write(this.#call(step))
      case "withdraw": {
        const id = this.#execIds.get(step.id)
        if (id === undefined) return Effect.void
        peer.withdraw(id)
        return outlet.write(
          frame({ case: "execServerControlMessage", value: { message: { case: "abort", value: { id } } } }),
        )
      }
      case "exec":
        return outlet.write(byNumbers(EXEC_FIELD, peer.expect("exec"), step.field))
      case "query":
        return outlet.write(byNumbers(QUERY_FIELD, peer.expect("query"), step.field))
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
        return peer.settled
      case "expire-token":
        return Effect.sync(expireToken)
      case "goaway":
        wire.goAway(step.code ?? 0)
        return step.code ? outlet.finish("silence") : Effect.void
      case "end-turn":
        return Effect.flatMap(step.isImpatient ? Effect.void : peer.settled, () =>
          Effect.map(outlet.write(this.#turnEnded(step)), () => (log.hasEndedTurn = true)),
        )
      case "close":
        return end(outlet)
      case "error":
        return end(outlet, step)
      case "reset":
        return outlet.finish("reset", step.code)
      case "truncate":
      case "drop":
        return outlet.finish(step.type)
      case "stall":
        return Effect.forever(Effect.andThen(outlet.write(heartbeat), Effect.sleep(HEARTBEAT_EVERY)))
    }
  }

  /** The update that announces a call, and then the exec that is the call. */
  #call({ id: toolCallId, name, args = {} }: Extract<Step, { type: "call" }>): Buffer {
    const { peer } = this.#stage
    const id = peer.expect("exec", (answer) => {
      const result = toCallResult(toolCallId, answer)
      peer.log.results.push(result)
      this.#results.set(toolCallId, result.text)
    })
    this.#execIds.set(toolCallId, id)
    const encoded = Object.fromEntries(Object.entries(args).map(([key, json]) => [key, Value.encode(json, Infinity)]))
    const value = { name, toolName: name, toolCallId, args: encoded }
    const toolCall = { tool: { case: "mcpToolCall", value: { args: value } } } as const
    return Buffer.concat([
      update({ case: "toolCallStarted", value: { callId: toolCallId, toolCall } }),
      frame({ case: "execServerMessage", value: { id, execId: `exec-${id}`, message: { case: "mcpArgs", value } } }),
    ])
  }

  #blob(bytes: number): Effect.Effect<unknown, Refusal> {
    const { peer, outlet } = this.#stage
    const blobData = Buffer.alloc(bytes, `blob ${peer.log.played.length} `)
    const blobId = hash("sha256", blobData, "buffer")
    const message = { case: "setBlobArgs", value: { blobId, blobData } } as const
    this.#lastBlobId = blobId
    return outlet.write(frame({ case: "kvServerMessage", value: { id: peer.expect("blob"), message } })).pipe(
      Effect.andThen(fetchBlobs(peer, outlet, [blobId])),
      Effect.map(
        ([fetched = new Uint8Array()]) =>
          blobData.equals(fetched) || peer.log.violations.push("a blob came back changed"),
      ),
    )
  }

  #checkpoint({ usedTokens, maxTokens = 200_000 }: Extract<Step, { type: "checkpoint" }>): Buffer {
    const { log } = this.#stage.peer
    const tokenDetails = { usedTokens: usedTokens ?? this.#inputTokens() + tokensIn(log.said), maxTokens }
    const pendingToolCalls = [...this.#execIds.keys()].filter((id) => !this.#results.has(id))
    const summary = this.#lastBlobId && { summary: this.#lastBlobId }
    return frame({ case: "conversationCheckpointUpdate", value: { tokenDetails, pendingToolCalls, ...summary } })
  }

  #turnEnded({ inputTokens, outputTokens, cacheReadTokens }: Extract<Step, { type: "end-turn" }>): Buffer {
    const value = {
      inputTokens: BigInt(inputTokens ?? this.#inputTokens()),
      outputTokens: BigInt(outputTokens ?? tokensIn(this.#stage.peer.log.said)),
      ...(cacheReadTokens !== undefined && { cacheReadTokens: BigInt(cacheReadTokens) }),
    }
    return update({ case: "turnEnded", value })
  }

  #inputTokens(): number {
    const { history, prompt } = this.#stage.peer.log
    return tokensIn(JSON.stringify(history) + prompt)
  }
}
