/** The turns of the cluster check: what the model does in each, how a user follows it, and what must hold afterwards. */
import { isDeepStrictEqual } from "node:util"
import type { AgentError } from "caretwire/agent/AgentError"
import { type Message, textOf } from "caretwire/agent/Message"
import * as Policy from "caretwire/agent/Policy"
import type { Stored } from "caretwire/agent/TurnEvent"
import * as Turns from "caretwire/agent/Turns"
import type { Reply, Step } from "caretwire/simulator/Scenario"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import { chance } from "./killsKit.ts"

export const PROMPT = "Confidential review"
export const FILE = "end\n"
const REFUSAL = "Not this week."

export interface Job extends Turns.Handle {
  readonly prompt: string
  /** What the user says when the turn asks to publish, if it does. */
  readonly decision: Policy.Decision | undefined
  /** Whether the service asks again for finished calls after a resume. */
  readonly repeatsCalls: boolean
}

export const makeJob = (number: number, conversation: string): Job => ({
  conversation,
  id: `t${number}`,
  prompt: `${PROMPT} ${number}.`,
  decision: [Policy.allow, undefined, Policy.allow, Policy.decline(REFUSAL), undefined][number % 5],
  repeatsCalls: number % 2 === 0,
})

export const replyTo = ({ id, prompt, decision, repeatsCalls }: Job): Reply => {
  const publishing: Array<Step> = [{ type: "await" }, { type: "call", id: `publish-${id}`, name: "publish" }]
  return {
    when: prompt,
    times: "always",
    repeatsCalls,
    steps: [
      { type: "text", text: "Looking. " },
      // So the turns of a round are at different points when its fault comes.
      { type: "delay", ms: Math.floor(600 * chance(id)) },
      { type: "call", id: `work-${id}`, name: "work" },
      { type: "await" },
      // Made twice, this edit would add two lines.
      { type: "edit", id: `edit-${id}`, path: `${id}.txt`, oldText: "end", newText: "edited\nend" },
      ...(decision === undefined ? [] : publishing),
      { type: "text", text: "Nearly. " },
      { type: "delay", ms: 150 },
      { type: "text", text: `Finished ${id}.` },
    ],
  }
}

/** As a user's service would, while the database is away. */
export const patiently = <A, R>(effect: Effect.Effect<A, AgentError, R>): Effect.Effect<A, AgentError, R> =>
  Effect.retry(effect, { schedule: Schedule.spaced(200), while: ({ isRetryable }) => isRetryable })

const isEnding = (stored: Stored | undefined): boolean =>
  ["finish", "failed", "cancelled"].includes(stored?.event.type ?? "")

/** Reads the turn into `seen`, leaving and coming back every few events, and sends each decision twice. */
export const follow = Effect.fnUntraced(function* (job: Job, seen: Array<Stored>) {
  const turn = { conversation: job.conversation, id: job.id }
  const see = (stored: Stored) => {
    const { event } = stored
    const decide = Effect.forEach(event.type === "suspended" ? event.calls : [], ({ id }) =>
      patiently(Turns.decide(turn, { [id]: job.decision ?? Policy.allow })),
    )
    seen.push(stored)
    return Effect.andThen(decide, decide)
  }
  const visit = Effect.suspend(() =>
    Turns.events(turn, { after: seen.at(-1)?.sequence }).pipe(
      Stream.take(1 + Math.floor(chance(job.id, seen.length) * 12)),
      Stream.runForEach(see),
    ),
  )
  while (!isEnding(seen.at(-1))) yield* patiently(visit)
})

export interface Outcome {
  /** What the reader got, and what is stored at the end. */
  readonly seen: ReadonlyArray<Stored>
  readonly stored: ReadonlyArray<Stored>
  readonly transcript: ReadonlyArray<Message>
  /** How often each call's effect was made. */
  readonly effects: Readonly<Record<"work" | "edit" | "publish", number>>
}

const shownText = (events: ReadonlyArray<Stored>): string =>
  events.reduce(
    (text, { event }) => (event.type === "reset" ? event.text : event.type === "text" ? text + event.text : text),
    "",
  )

export function* problemsOf(job: Job, { seen, stored, transcript, effects }: Outcome): Generator<string> {
  const ending = seen.at(-1)?.event
  if (ending?.type !== "finish") return yield `did not finish: ${JSON.stringify(seen.slice(-3))}`
  if (!ending.text.endsWith(`Finished ${job.id}.`)) yield `finished with ${JSON.stringify(ending.text)}`
  if (seen.some(({ sequence }, index) => sequence !== index + 1)) yield "its reader saw a gap or a repeat"
  if (!isDeepStrictEqual(seen, stored)) yield "its reader saw other events than are stored"
  if (shownText(seen) !== ending.text) yield `its reader shows ${JSON.stringify([shownText(seen), ending.text])}`

  const prompts = transcript.filter((message) => message.role === "user" && textOf(message) === job.prompt)
  if (prompts.length !== 1) yield `its prompt is stored ${prompts.length} times`
  const questions = seen.filter(({ event }) => event.type === "suspended").length
  if (questions !== Number(job.decision !== undefined)) yield `asked for a decision ${questions} times`

  const idsOf = (type: "tool-call" | "tool-result") =>
    seen.reduce<Array<string>>((ids, { event }) => {
      if (event.type === "reset") return ids.filter((id) => !event.calls?.includes(id))
      return event.type === type ? [...ids, event.id] : ids
    }, [])
  const answered = ending.messages.flatMap((message) => (message.role === "tool" ? [message.id] : []))
  if (!isDeepStrictEqual(idsOf("tool-result"), answered)) yield "its reader has other results than the history"
  if (!isDeepStrictEqual(idsOf("tool-call"), idsOf("tool-result")))
    yield "its reader did not get one result for each call"

  for (const [call, count] of Object.entries(effects)) {
    const results = transcript
      .filter((message) => message.role === "tool")
      .filter(({ id }) => id === `${call}-${job.id}`)
    const told = results.map(textOf).join()
    const wanted = call !== "publish" || job.decision?._tag === "Allow" ? 1 : 0
    // Only a call that a fault cut off may have had no effect, and then the model must know.
    const isExcused = count < wanted && results.some(({ isInterrupted }) => isInterrupted)
    if (count !== wanted && !isExcused) yield `${call} took effect ${count} times, and the model was told: ${told}`
    if (call === "publish" && job.decision?._tag === "Decline" && !told.includes(REFUSAL)) yield "its refusal was lost"
  }
}
