/** Makes one step's events from those of its turn: it holds back calls, cuts at a stop sequence, and adds the `Finish`. */
import type { Notice, ToolCall } from "../../AgentEvent.ts"
import { jsonIn } from "../text/jsonAnswer.ts"
import type { Event as TurnEvent } from "../machine/types.ts"
import type { CallBatch } from "./CallBatch.ts"
import { forcedCall } from "./instructions.ts"
import { tokensOfPart } from "./size.ts"
import { StopSequences } from "./StopSequences.ts"
import type { TokenCount } from "./TokenCount.ts"
import type { Event, Finish, Request } from "./types.ts"

export const warning = (text: string): Notice => ({ type: "notice", kind: "warning", text })

export class StepOutput {
  /** All that has been taken. Deltas that were taken together are joined, since each costs many times its text. */
  readonly events: Array<Event> = []
  finish: Finish | undefined

  readonly #request: Request
  readonly #batch: CallBatch
  readonly #tokens: TokenCount
  readonly #stops: StopSequences
  readonly #isParallel: boolean
  #heldJson = ""
  #textTokens = 0
  #fresh: Array<Event>
  #routedModel: string | undefined

  constructor(request: Request, batch: CallBatch, tokens: TokenCount, notices: ReadonlyArray<Notice>) {
    this.#fresh = [...notices]
    this.#request = request
    this.#batch = batch
    this.#tokens = tokens
    this.#stops = new StopSequences(request.stop ?? [])
    this.#isParallel = request.parallelCalls ?? true
  }

  /** After this much quiet, call {@link end}. Undefined means that the step has no reason to end yet. */
  get quietMs(): number | undefined {
    return this.#batch.quietMs(this.#isParallel)
  }

  /** The events that are new since the last call. */
  take(): Array<Event> {
    const fresh = this.#fresh
    this.#fresh = []
    let texts: Array<string> = []
    for (const [index, event] of fresh.entries()) {
      if (event.type !== "text" && event.type !== "thinking") this.events.push(event)
      else {
        texts.push(event.text)
        if (fresh[index + 1]?.type === event.type) continue
        this.events.push({ type: event.type, text: texts.join("") })
        texts = []
      }
    }
    return fresh
  }

  feed(events: ReadonlyArray<TurnEvent>): void {
    for (const event of events) if (this.finish === undefined) this.#read(event)
  }

  #read(event: TurnEvent): void {
    switch (event.type) {
      case "text": {
        const tokens = tokensOfPart(event)
        this.#textTokens += tokens
        this.#tokens.noteOutput(tokens)
        this.#say(this.#stops.feed(event.text))
        return this.#stops.found === undefined ? undefined : this.end()
      }
      case "tool-call":
        this.#tokens.noteOutput(tokensOfPart(event))
        return this.#batch.add(event)
      case "batch":
        return void (this.#batch.status = event.status)
      case "tool-result":
        // A result for a call that is still held back means that the service no longer wants it.
        if (this.#batch.withdraw(event.id))
          this.#fresh.push(warning(`The service took back a call to ${event.name} before it was run.`))
        return this.#tokens.noteModelCall()
      case "model":
        return void (this.#routedModel = event.name)
      case "usage":
        return this.#tokens.noteUsage(event.usage)
      case "finish":
        this.#tokens.noteUsage(event.usage)
        return this.end()
      case "notice":
        if (event.kind === "refusal") this.#tokens.noteModelCall()
        return void this.#fresh.push(event)
      case "thinking":
      case "retry":
        return void this.#fresh.push(event)
    }
  }

  #say(text: string): void {
    if (this.#request.json !== undefined) this.#heldJson += text
    else if (text !== "") this.#fresh.push({ type: "text", text })
  }

  /** Passes on the text that was held back as the possible start of a stop sequence. */
  flush(): void {
    this.#say(this.#stops.flush())
  }

  end(): void {
    const calls: ReadonlyArray<ToolCall> = this.#batch.take(this.#isParallel)
    const stopSequence = this.#stops.found
    const forced = forcedCall(this.#request.toolChoice)
    this.flush()
    if (this.#heldJson !== "")
      this.#fresh.push({ type: "text", text: calls.length > 0 ? this.#heldJson : jsonIn(this.#heldJson) })
    if (forced !== undefined && calls.length === 0)
      this.#fresh.push(warning(`The model was told to call ${forced}, but it made no call.`))
    this.finish = {
      type: "finish",
      reason: calls.length > 0 ? "tool-calls" : "stop",
      ...this.#tokens.endStep(stopSequence === undefined ? 0 : Math.ceil(this.#textTokens)),
      ...(stopSequence !== undefined && { stopSequence }),
      ...(this.#routedModel !== undefined && { routedModel: this.#routedModel }),
    }
    this.#fresh.push(...calls, this.finish)
  }
}
