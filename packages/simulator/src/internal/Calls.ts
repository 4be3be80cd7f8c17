/** Sends a reply's calls as the service does: announced, spaced apart, counted, and reported as complete. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Mutable } from "effect/Types"
import type { AskedCall, Moment } from "../RunLog.ts"
import { announcementOf, type CallStep, type Exchange, exchangeOf, toolOf } from "./builtins/exchanges.ts"
import { failed, type Outcome } from "./builtins/outcomes.ts"
import { propose } from "./builtins/planning.ts"
import type { Questions } from "./builtins/Questions.ts"
import type { Result } from "./history.ts"
import { exec, frame, update } from "./messages.ts"
import type { Answer } from "./Peer.ts"
import { type Call, isPi, type Line, type Place, placesOf } from "./script.ts"
import { type Stage, stampOf } from "./Stage.ts"
import { advertisedName, checkLookup, toCallResult } from "./tools.ts"

/** The captured gaps are 85 and 56 ms. Only a Run's first few are real, so that a long scenario stays quick. */
const CAPTURED_GAP_MS = 60
const REAL_GAPS = 4

type ToolCall = MessageInitShape<typeof AgentV1.ToolCallSchema>
type McpArgs = Pick<
  AgentV1.McpArgs,
  "name" | "toolName" | "toolCallId" | "providerIdentifier" | "serverIdentifier" | "args"
>

export class Calls {
  /** The wire ids of the calls that have no result. */
  readonly pending = new Set<string>()

  readonly #stage: Stage
  readonly #questions: Questions
  readonly #providers: ReadonlyMap<string, string>
  readonly #places: ReadonlyMap<Call, Place>
  /** The latest exec of each call, by the scenario's id. */
  readonly #execIds = new Map<string, number>()
  /** The id of each task's subagent, by the scenario's id. */
  readonly #agentIds = new Map<string, string>()
  readonly #asked = new Map<Call, Mutable<AskedCall>>()
  readonly #completions: Array<Buffer> = []
  #announced: Call | undefined
  #hasLookedUp = false
  #gaps = 0

  /** `providers` has each advertised tool's `provider_identifier`. */
  constructor(stage: Stage, lines: ReadonlyArray<Line>, questions: Questions, providers: ReadonlyMap<string, string>) {
    this.#stage = stage
    this.#questions = questions
    this.#providers = providers
    this.#places = placesOf(
      lines,
      ({ step }) => ("isForced" in step && step.isForced === true) || stage.peer.allows(toolOf(step)),
    )
  }

  send(call: Call): Effect.Effect<void> {
    const { outlet, style } = this.#stage
    const place = this.#places.get(call)
    if (place === undefined)
      return Effect.sync(() => this.#record(call, failed("hidden", "the client does not allow this tool")))
    const count = (when: string): Array<Buffer> =>
      style.callCount === when ? [update({ case: "toolRequestsListed", value: { callCount: place.batch.size } })] : []
    const frames = [
      ...this.#lookUp(call),
      ...(place.isFirst ? count("early") : []),
      // In the captures, a sibling is announced before the previous call's exec.
      ...(call.step.isResent
        ? []
        : [...this.#announce(call), this.#update("toolCallStarted", call), ...this.#announce(place.next)]),
      this.#request(call),
      ...(place.batch.last === call ? count("late") : []),
    ]
    return Effect.andThen(outlet.write(Buffer.concat(frames)), place.next ? this.#gap() : Effect.void)
  }

  withdraw(name: string): Effect.Effect<void> {
    const id = this.#execIds.get(name)
    if (id === undefined) return Effect.void
    this.#stage.peer.withdraw(id)
    return this.#stage.outlet.write(
      frame({ case: "execServerControlMessage", value: { message: { case: "abort", value: { id } } } }),
    )
  }

  /** The updates for the client's own tools, which the service sends only when all results are in. */
  takeCompletions(): Array<Buffer> {
    return this.#completions.splice(0)
  }

  #gap(): Effect.Effect<void> {
    const { style, clock } = this.#stage
    if (style.callGap !== "captured") return style.callGap > 0 ? Effect.sleep(style.callGap) : Effect.void
    // A test's clock may never move, so a wait that the scenario did not ask for could hang it.
    const isReal = clock === Clock.Clock.defaultValue() && this.#gaps++ < REAL_GAPS
    return isReal ? Effect.sleep(CAPTURED_GAP_MS) : Effect.void
  }

  /** Models look the client's tools up before their first call. Like the captured one, this exec has no exec_id. */
  #lookUp({ step }: Call): Array<Buffer> {
    const { peer, style } = this.#stage
    if (style.isPlain || this.#hasLookedUp || step.type !== "call") return []
    this.#hasLookedUp = true
    const id = peer.expectAside("exec", (answer) => checkLookup(peer.log, answer, false))
    return [frame({ case: "execServerMessage", value: { id, message: { case: "mcpStateExecArgs", value: {} } } })]
  }

  #announce(call: Call | undefined): Array<Buffer> {
    if (this.#stage.style.isPlain || call === undefined || call.step.isResent || call === this.#announced) return []
    this.#announced = call
    return [this.#update("partialToolCall", call)]
  }

  #update(kind: "partialToolCall" | "toolCallStarted" | "toolCallCompleted", call: Call): Buffer {
    const { step, wireId, longId } = call
    const toolCall: ToolCall =
      step.type === "call"
        ? { tool: { case: "mcpToolCall", value: { args: this.#mcpArgs(step, wireId, kind === "toolCallStarted") } } }
        : { tool: announcementOf(step), toolCallId: wireId }
    const callId = this.#stage.style.isPlain || step.type !== "call" ? wireId : longId
    return update({ case: kind, value: { callId, toolCall } }, stampOf(this.#stage))
  }

  #mcpArgs(step: Extract<CallStep, { type: "call" }>, toolCallId: string, hasArgs: boolean): McpArgs {
    const name = advertisedName(this.#stage.peer.log, step.name) ?? step.name
    const entries = Object.entries(hasArgs ? (step.args ?? {}) : {})
    const args = Object.fromEntries(entries.map(([key, json]) => [key, Value.encode(json, Infinity)]))
    const provider = this.#providers.get(name) ?? ""
    return { name, toolName: name, toolCallId, providerIdentifier: provider, serverIdentifier: provider, args }
  }

  get #now(): Moment {
    return { place: this.#stage.peer.log.played.length - 1, at: this.#stage.clock.currentTimeMillisUnsafe() }
  }

  #keep(call: Call, result: Result): void {
    const asked = this.#asked.get(call)
    if (asked !== undefined) asked.answer = { text: result.text, isError: result.isError, ...this.#now }
    this.#stage.results.set(call.id, result)
  }

  #request(call: Call): Buffer {
    const { peer, style, results, turn } = this.#stage
    const { step, id: name, wireId } = call
    const asked = { id: name, wireId: isPi(step) ? "" : wireId, step, answer: undefined, ...this.#now }
    this.#asked.set(call, asked)
    peer.log.calls.push(asked)
    if (wireId !== "" && !results.has(name) && !turn.results.has(wireId)) this.pending.add(wireId)
    if (step.type === "question") return this.#questions.ask(step, call, (outcome) => this.#conclude(call, outcome))
    if (step.type === "plan" || step.type === "switch-mode")
      return propose(peer, step, wireId, (outcome) => this.#conclude(call, outcome))
    const terminals = { folder: peer.log.terminalsFolder, shells: this.#stage.shells }
    if (step.type === "task" && step.resume !== undefined)
      return this.#exchange(
        call,
        exchangeOf({ ...step, resume: this.#agentIds.get(step.resume) ?? step.resume }, wireId, terminals),
      )
    if (step.type !== "call") return this.#exchange(call, exchangeOf(step, wireId, terminals))
    const id = peer.expect("exec", (answer) => {
      const result = toCallResult(name, answer)
      peer.log.results.push(result)
      this.#keep(call, result)
      this.pending.delete(wireId)
      if (!style.isPlain) this.#completions.push(this.#update("toolCallCompleted", call))
    })
    this.#execIds.set(name, id)
    return exec(id, { case: "mcpArgs", value: this.#mcpArgs(step, wireId, true) }, !style.isPlain)
  }

  #exchange(call: Call, { args, isStream, read, follow }: Exchange): Buffer {
    const { peer, outlet, style } = this.#stage
    const messages: Array<AgentV1.ExecClientMessage["message"]> = []
    const onAnswer = (answer: Answer): void => {
      if (answer.case === "execClientMessage") {
        messages.push(answer.value.message)
        if (isStream) return
      }
      const control = answer.case === "execClientControlMessage" ? answer.value.message : undefined
      const outcome = control?.case === "throw" ? failed("thrown", control.value.error) : read(messages)
      const next = follow?.(outcome) ?? outcome
      if (next !== outcome) this.#complain(call, outcome)
      if (!("args" in next)) return this.#conclude(call, next)
      const request = this.#exchange(call, next)
      if (next.delayMs === undefined) return outlet.post(request)
      Effect.runFork(Effect.map(this.#stage.clock.sleep(Duration.millis(next.delayMs)), () => outlet.post(request)))
    }
    const id = isStream ? peer.expectStream(onAnswer) : peer.expect("exec", onAnswer)
    this.#execIds.set(call.id, id)
    return exec(id, args, !style.isPlain)
  }

  /** The completion goes out at once, because a client may hold other calls back until an edit has ended. */
  #conclude(call: Call, outcome: Outcome): void {
    this.#complain(call, outcome)
    this.#record(call, outcome)
    if (outcome.shell !== undefined) this.#stage.shells.set(call.id, outcome.shell)
    if (outcome.agentId) this.#agentIds.set(call.id, outcome.agentId)
    this.pending.delete(call.wireId)
    this.#stage.outlet.post(this.#update("toolCallCompleted", call))
  }

  #complain({ step }: Call, { faults }: Outcome): void {
    const what = "path" in step ? `${step.type} of ${step.path}` : step.type
    this.#stage.peer.log.violations.push(...faults.map((fault) => `the answer to the ${what} is wrong: ${fault}`))
  }

  #record(call: Call, { outcome, text, isError, exitCode }: Outcome): void {
    const result = { outcome, text, isError, ...(exitCode !== undefined && { exitCode }) }
    this.#stage.peer.log.builtins.push({ id: call.id, tool: call.step.type, ...result })
    this.#keep(call, result)
  }
}
