/** One Run, from its request to its end. As the real service may, it sends no headers before it has the request. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Code from "@caretwire/protocol/Code"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { RunLog } from "../RunLog.ts"
import type { Reply, Scenario } from "../Scenario.ts"
import { NOT_LOGGED_IN } from "./Accounts.ts"
import type { Shell } from "./builtins/outcomes.ts"
import { Questions } from "./builtins/Questions.ts"
import { lastTurn, newTurn } from "./history.ts"
import { improvise } from "./improvise.ts"
import { update } from "./messages.ts"
import { namesOfModel, refuseModel } from "./models.ts"
import { fetchContext, fetchHistory, logRequest } from "./opening.ts"
import { Outlet } from "./Outlet.ts"
import type { Peer } from "./Peer.ts"
import { Player } from "./Player.ts"
import { type Refusal, refusal, refuseRequest } from "./refusals.ts"
import type { Replies } from "./Replies.ts"
import { Steering } from "./Steering.ts"
import { styleOf } from "./style.ts"
import type { Head, Wire } from "./wire.ts"

const QUOTED_LENGTH = 100

/** What the service keeps of a conversation between its Runs. */
export interface Memory {
  /** By their ids in hex. It stays empty unless the scenario has `remembersBlobs`. */
  readonly blobs: Map<string, Uint8Array>
  /** The texts of the latest turn's delivered steering messages. */
  readonly injected: Set<string>
  readonly shells: Map<string, Shell>
  latestRun: RunLog | undefined
}

export interface RunContext {
  readonly head: Head
  readonly wire: Wire
  readonly scenario: Scenario
  readonly replies: Replies
  readonly isAuthorised: boolean
  readonly expireToken: () => void
  readonly memoryOf: (conversationId: string) => Memory
}

const gaveNothing = ({ hasEndedTurn, said, results, builtins }: RunLog): boolean =>
  hasEndedTurn && said === "" && results.length + builtins.length === 0

const noReplyFits = (prompt: string, { model, isResume, tools }: RunLog): Refusal => {
  const offered = tools.map(({ name }) => name).join(", ") || "none"
  const run = `${isResume ? "the resume of " : ""}${JSON.stringify(prompt.slice(0, QUOTED_LENGTH))}`
  const why = `no reply of the strict scenario fits ${run} (model: ${model}; tools: ${offered})`
  return refusal(why, "failed_precondition", `In the simulator, ${why}.`)
}

const answer = Effect.fnUntraced(function* (
  peer: Peer,
  outlet: Outlet,
  request: AgentV1.AgentRunRequest,
  { head, wire, scenario, replies, expireToken, memoryOf }: RunContext,
): Effect.fn.Return<void, Refusal> {
  const { log } = peer
  const memory = memoryOf(log.conversationId)
  const before = memory.latestRun
  memory.latestRun = log
  const followsEmptyResume = !log.isResume && before?.isResume === true && gaveNothing(before)
  // When a broken turn's history ends in a steering message, a client sends that message as the prompt.
  const steeredBy = before?.hasEndedTurn === false && memory.injected.has(log.prompt) ? [log.prompt] : []
  const continuesTurn = log.isResume || steeredBy.length > 0 || (followsEmptyResume && scenario.emptyResumes === true)
  if (!continuesTurn) memory.injected.clear()

  const runIds = [request.runId, log.requestId, head.headers["x-original-request-id"]]
  const [steering, questions] = [new Steering(log, outlet, runIds, memory.injected), new Questions(peer)]
  peer.listen((action) => {
    if (action.case === "injectContextAction") steering.receive(action.value)
    if (action.case === "asyncAskQuestionCompletionAction") questions.complete(action.value)
  })

  const history = yield* Effect.cached(
    fetchHistory(peer, outlet, request, scenario.remembersBlobs ? memory.blobs : undefined),
  )
  const opening = yield* Effect.cached(Effect.andThen(history, fetchContext(peer, outlet)))
  // A resume has its prompt in the history, so that must be fetched before a reply can be chosen.
  const resumed = continuesTurn ? yield* Effect.map(history, () => lastTurn(log.history, memory.injected)) : undefined
  const prompt = resumed?.prompt ?? log.prompt
  if (log.isResume) log.prompt = prompt
  const asked = { prompt, models: namesOfModel(request, log, scenario), isResume: log.isResume }
  if (replies.needOpening(asked)) yield* opening

  const found = log.isResume && scenario.emptyResumes ? { steps: [] } : replies.take(asked, log)
  if (found?.http !== undefined) {
    if (outlet.hasResponded) return yield* outlet.end({ type: "error", code: Code.fromHttpStatus(found.http.status) })
    log.played.push("http")
    wire.respond(found.http.status, found.http.headers ?? {})
    return wire.end(Buffer.from(found.http.body ?? ""))
  }
  outlet.shape(found ?? {})
  const providers = found?.isBare ? new Map<string, string>() : yield* opening
  if (found === undefined && scenario.isStrict) return yield* Effect.fail(noReplyFits(prompt, log))

  const turn = resumed ? { ...resumed, steering: [...resumed.steering, ...steeredBy] } : newTurn(log.history, prompt)
  // A scenario whose resume gives nothing should not get an improvised answer because the client asks once more.
  const isAskingAgain = followsEmptyResume && /^continue\b/i.test(prompt)
  const reply: Reply = found ?? {
    steps: isAskingAgain ? [] : improvise(log, turn),
    hasLongIds: scenario.hasLongIds ?? !scenario.isPlain,
  }
  const style = styleOf(scenario, reply)
  const routedModel = scenario.routedModel ?? (style.isPlain ? undefined : "Composer 2.5")
  if (log.model === "default" && request.clientSupportsRoutedModelUpdate && routedModel !== undefined)
    outlet.post(update({ case: "routedModel", value: { displayName: routedModel } }))
  yield* Effect.forkChild(outlet.pump)
  const stage = { peer, outlet, clock: yield* Clock.Clock, style, turn, results: new Map(), shells: memory.shells }
  const todoIds = request.conversationState?.todos ?? []
  const props = { wire, steering, questions, providers, expireToken, todoIds, isStrict: scenario.isStrict === true }
  return yield* new Player(stage, props, reply).play()
})

export const serveRun = (peer: Peer, context: RunContext): Effect.Effect<void> => {
  const { log } = peer
  const outlet = new Outlet(context.wire)
  return Effect.gen(function* (): Effect.fn.Return<void, Refusal> {
    const request = yield* Deferred.await(peer.opening)
    logRequest(log, request)
    if (!context.isAuthorised) {
      log.refusal = "the token is missing, unknown or expired"
      return yield* outlet.end({ type: "error", kind: "NOT_LOGGED_IN", ...NOT_LOGGED_IN })
    }
    const refused = refuseRequest(request, log) ?? refuseModel(log, context.scenario)
    return yield* refused === undefined ? answer(peer, outlet, request, context) : Effect.fail(refused)
  }).pipe(
    Effect.catch(({ why, error }) => {
      log.violations.push((log.refusal = why))
      return outlet.end(error)
    }),
    Effect.catchDefect((defect) =>
      outlet.end({ type: "error", code: "unknown", message: `The simulator failed: ${String(defect)}` }),
    ),
  )
}
