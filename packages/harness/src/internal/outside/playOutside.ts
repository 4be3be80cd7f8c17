/** Plays a case against a client in another process, under any contract. */
import { randomUUID } from "node:crypto"
import type { Server } from "@caretwire/simulator/LoopbackServer"
import type { RunLog } from "@caretwire/simulator/RunLog"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Request } from "../../Glue.ts"
import type { HarnessError } from "../../HarnessError.ts"
import type { Trace, TurnPlan, TurnTrace } from "../../Trace.ts"
import { find, isStall } from "../moves.ts"
import { runsOf, secretsOf } from "../observe.ts"
import { hangMs, idleMs, OUTSIDE } from "../pace.ts"
import { API_KEY, type Plan, TOKEN } from "../plan.ts"
import { definition, Work } from "../work.ts"
import type { Contract, Ending } from "./Contract.ts"
import { Output } from "./Output.ts"
import { serveTool } from "./toolEndpoint.ts"

const MODEL = "composer-2.5"
const POLL_MS = 50
/** Polls are counted instead of time, so that a machine too busy to run the client does not blame it. */
const PATIENCE_POLLS = 60

/** Succeeds once the service has long waited for the same answer. Waiting for the client's own deadline shows no more. */
const leftWaiting = Effect.fnUntraced(function* (runs: () => ReadonlyArray<RunLog>, work: Work) {
  let [awaited, polls] = ["", 0]
  while (polls < PATIENCE_POLLS) {
    yield* Effect.sleep(POLL_MS)
    const run = runs().at(-1)
    const now = run?.isOpen && work.running === 0 ? run.unanswered.join(", ") : ""
    polls = now !== "" && now === awaited ? polls + 1 : 0
    awaited = now
  }
  return { ending: "stopped", reason: `The service was left waiting for ${awaited}.` } satisfies Ending
})

const historyBefore = (turn: TurnPlan, earlier: ReadonlyArray<TurnTrace>): Request["history"] =>
  earlier
    .filter(({ plan, ending }) => plan.conversation === turn.conversation && ending === "finish")
    .flatMap(({ plan }) => [
      { role: "user", text: plan.message } as const,
      { role: "assistant", text: plan.text } as const,
    ])
    .filter(({ text }) => text !== "")

export const playOutside = Effect.fnUntraced(function* (
  { open, supports }: Contract,
  plan: Plan,
  { url, simulator }: Server,
): Effect.fn.Return<Trace, HarnessError, Scope.Scope> {
  const startTurn = yield* open
  const credentials = plan.usesApiKey ? { CURSOR_API_KEY: API_KEY } : { CURSOR_ACCESS_TOKEN: TOKEN }
  const variables = { CURSOR_BASE_URL: url, ...credentials }
  const conversations = new Map(plan.turns.map(({ conversation }) => [conversation, randomUUID()]))
  const turns: Array<TurnTrace> = []

  const playTurn = Effect.fnUntraced(function* (
    turn: TurnPlan,
  ): Effect.fn.Return<TurnTrace, HarnessError, Scope.Scope> {
    const { moves, prompt } = turn
    const [output, work] = [new Output(), new Work()]
    const runs = (): ReadonlyArray<RunLog> => runsOf(simulator, prompt)
    const request: Request = {
      baseUrl: url,
      token: TOKEN,
      model: MODEL,
      prompt: turn.message,
      conversation: conversations.get(turn.conversation) ?? turn.conversation,
      history: historyBefore(turn, turns),
      tools: supports?.includes("tools") === false ? [] : [{ ...definition, url: yield* serveTool(work) }],
      idleTimeoutMs: idleMs(moves, OUTSIDE),
    }
    const running = yield* startTurn({ plan: turn, request, variables, output })

    const cancel = find(moves, "cancel")
    if (cancel?.after === "events") output.onEvent = () => output.events.length >= cancel.count && running.cancel()
    if (cancel?.after === "ms") {
      // Counted from the first Run, since a program that is still starting cannot be expected to tidy up.
      const begun = Effect.repeat(Effect.sleep(5), { until: () => runs().length > 0 })
      yield* Effect.forkScoped(
        Effect.andThen(begun, Effect.delay(Effect.sync(running.cancel), cancel.count * OUTSIDE.scale)),
      )
    }

    const { ending, exit, reason }: Ending = yield* Effect.raceAllFirst([
      running.ended,
      Effect.delay(Effect.succeed<Ending>({ ending: "hang" }), hangMs(moves, OUTSIDE)),
      moves.some(isStall) ? Effect.never : leftWaiting(runs, work),
    ])
    return {
      plan: turn,
      events: [...output.events],
      ending,
      exit,
      detail: `${reason ?? ""}\n${output.printed}`,
      stderr: output.stderrTail,
      toolRuns: work.started,
      toolArgs: work.args,
      runs: runs(),
      leaks: [],
      unstableSteps: [],
    }
  }, Effect.scoped)

  for (const turn of plan.turns) {
    const played = yield* playTurn(turn)
    turns.push(played)
    if (played.ending === "hang" || played.ending === "stopped") break
  }
  return {
    turns,
    supports,
    isStepwise: false,
    isDeterministic: false,
    secrets: secretsOf(plan),
    transitions: new Set(),
  }
})
