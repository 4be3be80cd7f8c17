/** What callers do to a turn. Each adds an event to its log, from any process, and then wakes a runner. */
import { randomUUID } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import { user } from "../../Message.ts"
import { Decision } from "../../Policy.ts"
import { translating } from "../../shared/HostErrors.ts"
import type { Names } from "../../shared/Nearest.ts"
import * as Table from "../../shared/OptionTable.ts"
import { turn as turnTable } from "../../shared/TurnOptions.ts"
import type * as Steering from "../../Steering.ts"
import type { Queued, TurnEvent } from "../../TurnEvent.ts"
import type * as Turns from "../../Turns.ts"
import { invalidInput } from "../errors/own.ts"
import { canResume } from "../errors/turns.ts"
import { promptDigestOf } from "../turn/Course.ts"
import { movedOn } from "./drain.ts"
import { named, unknownTurn } from "./EventLog.ts"
import { History, isAtRest, isEnding, phaseAfter } from "./History.ts"
import { type Client, firstAfter, isAbandoned } from "./reading.ts"
import { DEFAULT_AGENT, unknownAgent } from "./Runtime.ts"

type Handle = Turns.Handle

const { kind, row, text } = Table
const REQUEST = {
  conversation: row(text, ""),
  id: row(text),
  prompt: turnTable.prompt,
  images: turnTable.images,
  agent: row(text, DEFAULT_AGENT),
  input: row(kind(Schema.Json, "JSON data")),
} satisfies Names<Turns.Request>

/** A caller that leaves in the middle of the write must not leave the event with nobody to act on it. */
const post = (
  { log, wake }: Client,
  turn: Handle,
  after: number,
  event: TurnEvent,
): Effect.Effect<boolean, AgentError> =>
  Effect.onInterrupt(log.append(turn, after, [event]), () => Effect.ignore(wake(turn.conversation)))

/** After a temporary error the turn can be started again, so it has not ended for good. */
const canRestart = (last: TurnEvent): boolean =>
  last.type === "failed" && canResume({ status: "failed", error: last.error })

export const start = Effect.fnUntraced(function* (
  client: Client,
  request: Turns.Request,
  check: (turn: Handle) => Effect.Effect<Handle, AgentError>,
): Effect.fn.Return<Handle, AgentError> {
  const { conversation, id, prompt, images, agent, input } = yield* translating(() =>
    Table.resolve(REQUEST, Table.fallbacksOf(REQUEST), request),
  )
  const turn = yield* check({ conversation, id: id ?? randomUUID() })
  if (prompt.trim() === "" && images.length === 0) return yield* invalidInput("A turn needs a prompt or an image.")
  if (!client.agents.has(agent)) return yield* unknownAgent(client, agent)
  const queued: Queued = {
    type: "queued",
    prompt,
    ...(images.length > 0 && { images }),
    agent,
    ...(input !== undefined && { input }),
  }
  for (let after = 0; !(yield* post(client, turn, after, queued));) {
    const last = yield* client.log.last(turn)
    after = last?.sequence ?? 0
    if (last === undefined) continue
    if (!(yield* hasPrompt(client, turn, queued)))
      return yield* invalidInput(`The ${named(turn)} was started with another prompt. Give this one a new id.`)
    if (!isEnding(last.event)) break
    if (!canRestart(last.event)) return turn
  }
  yield* client.wake(conversation)
  return turn
})

const hasPrompt = Effect.fnUntraced(function* ({ log, store }: Client, turn: Handle, { prompt, images }: Queued) {
  const first = Option.getOrUndefined(yield* Stream.runHead(log.read(turn, 0)))?.event
  const bytesOf = (all: Queued["images"] = []): unknown => all.map(({ data }) => Buffer.from(data))
  if (first?.type === "queued")
    return first.prompt === prompt && isDeepStrictEqual(bytesOf(first.images), bytesOf(images))
  // Its events were pruned.
  const record = yield* store.turn(turn.conversation, turn.id)
  return record === undefined || record.promptDigest === promptDigestOf(user(prompt, images))
})

const areDecisions = Schema.is(Schema.Record(Schema.String, Decision))

/** What a decision for one call comes to. A call that is `early` has been reported, and the turn may yet be suspended for it. */
const judge = (
  history: History,
  last: TurnEvent,
  id: string,
  decision: Decision,
): "new" | "known" | "early" | AgentError => {
  const earlier = history.decisions.get(id)
  const call = `The call ${JSON.stringify(id)}`
  if (earlier?._tag === decision._tag) return "known"
  if (earlier) return invalidInput(`${call} was already ${earlier._tag === "Allow" ? "allowed" : "declined"}.`)
  if (isEnding(last) || history.isCancelling)
    return invalidInput(`${call} cannot be decided, because its turn has ended.`)
  if (history.asked.has(id)) return "new"
  if (phaseAfter(last) === "running" && history.calls.has(id) && !history.results.has(id)) return "early"
  const waiting = [...history.asked.keys()].filter((one) => !history.decisions.has(one))
  return invalidInput(`${call} does not wait for a decision. These do: ${waiting.join(", ") || "none"}.`)
}

export const decide = Effect.fnUntraced(function* (
  client: Client,
  turn: Handle,
  given: Readonly<Record<string, Decision>>,
): Effect.fn.Return<void, AgentError> {
  if (!areDecisions(given))
    return yield* invalidInput(
      "Decisions must be an object that has Policy.allow or Policy.decline() for each call id.",
    )
  for (const history = new History(); ;) {
    const { last, sequence } = yield* client.log.history(turn, history)
    if (last === undefined) return yield* unknownTurn(turn)
    if (last.type === "suspended" && (yield* movedOn(client, turn, last))) {
      // The log is behind, and would take a decision for a call that no longer waits.
      yield* firstAfter(client, turn, sequence, (event) => isAtRest(event) || event.type === "decided")
      continue
    }
    const verdicts = Object.entries(given).map(([id, decision]) => ({
      id,
      decision,
      verdict: judge(history, last, id, decision),
    }))
    for (const { verdict } of verdicts) if (typeof verdict !== "string") return yield* verdict
    if (verdicts.some(({ verdict }) => verdict === "early")) {
      yield* firstAfter(client, turn, sequence, (event) => isAtRest(event) || event.type === "tool-result")
      continue
    }
    if (isEnding(last)) return
    const news = verdicts.flatMap(({ id, decision, verdict }) => (verdict === "new" ? [[id, decision] as const] : []))
    // A known decision wakes a runner too, because its first sender may have died before it did.
    if (
      news.length === 0 ||
      (yield* post(client, turn, sequence, { type: "decided", decisions: Object.fromEntries(news) }))
    )
      return yield* client.wake(turn.conversation)
  }
})

export const steer = Effect.fnUntraced(function* (
  client: Client,
  turn: Handle,
  message: string,
): Effect.fn.Return<Steering.Status, AgentError> {
  if (typeof message !== "string") return yield* invalidInput("A steering message must be text.")
  const own = { type: "steer", text: message } as const
  for (;;) {
    const last = yield* client.log.last(turn)
    if (last === undefined) return yield* unknownTurn(turn)
    if (phaseAfter(last.event) !== "running" || (yield* isAbandoned(client, turn))) return "undelivered"
    if (!(yield* client.log.append(turn, last.sequence, [own]))) {
      // The write may only have seemed to fail, and the model must not get the message twice.
      const next = yield* Stream.runHead(client.log.read(turn, last.sequence))
      if (!isDeepStrictEqual(Option.getOrUndefined(next)?.event, own)) continue
    }
    const fate = yield* firstAfter(client, turn, last.sequence, (event) =>
      event.type === "steering" ? event.text === message : event.type === "started" || isAtRest(event),
    )
    return fate.type === "steering" ? fate.status : "undelivered"
  }
})

/** An earlier run may have left decisions that hold the conversation up. If it is busy, they do not. */
const cancelRecord = ({ agent }: Client, { conversation, id }: Handle): Effect.Effect<void, AgentError> =>
  Effect.catchIf(
    Effect.asVoid(agent.cancel({ conversation, turn: id })),
    ({ reason }) => reason._tag === "InvalidInput" || reason._tag === "ConversationBusy",
    () => Effect.void,
  )

export const cancel = Effect.fnUntraced(function* (client: Client, turn: Handle): Effect.fn.Return<void, AgentError> {
  // Not only the last event: if a runner cannot read them all, this must fail and not wait for it.
  for (const history = new History(); ;) {
    const { sequence, last: event } = yield* client.log.history(turn, history)
    if (event === undefined) return yield* unknownTurn(turn)
    if (isEnding(event) && !canRestart(event)) return
    // No runner has to stop a turn that is not running, and it may be long before one is free.
    const isIdle = event.type === "queued" || event.type === "failed"
    if (!(yield* post(client, turn, sequence, { type: isIdle ? "cancelled" : "cancelling" }))) continue
    if (isIdle) return sequence === 1 ? undefined : yield* cancelRecord(client, turn)
    yield* client.wake(turn.conversation)
    yield* firstAfter(client, turn, sequence, isEnding)
  }
})
