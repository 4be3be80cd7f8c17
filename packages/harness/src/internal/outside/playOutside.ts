/** Plays a case against a client in another process, under any contract. */
import { randomUUID } from "node:crypto"
import type { Server } from "@caretwire/simulator/LoopbackServer"
import type { RunLog } from "@caretwire/simulator/RunLog"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Request } from "../../Glue.ts"
import type { HarnessError } from "../../HarnessError.ts"
import type { Trace, TurnPlan, TurnTrace } from "../../Trace.ts"
import { Approver } from "../Approver.ts"
import { find, isHeld, isStall, type MoveOf } from "../moves.ts"
import { BLANK_NOTES, NOTES } from "../notes.ts"
import { runsOf, secretsOf, stillOpen } from "../observe.ts"
import { hangMs, idleMs, OUTSIDE } from "../pace.ts"
import { API_KEY, type Plan, TOKEN } from "../plan.ts"
import { powersOf } from "../powers.ts"
import { steeringOf } from "../wording.ts"
import { ARGUMENTS, definition, Work } from "../work.ts"
import type { Contract, Ending } from "./Contract.ts"
import { Output } from "./Output.ts"
import { type Paperwork, serveTool } from "./toolEndpoint.ts"

const MODEL = "composer-2.5"
const OFFER = { ...definition, parameters: { ...definition.parameters, ...ARGUMENTS } }
const POLL_MS = 50
/** Polls are counted instead of time, so that a machine too busy to run the client does not blame it. */
const PATIENCE_POLLS = 60

/** A turn that lasts this long after its cancel has ignored it. The usual idle timeout is longer, so it cannot end the turn first. */
const CANCEL_POLLS = 80

const isStalled = (run: RunLog): boolean => run.isOpen && run.played.at(-1) === "stall"

const until = (isDone: () => boolean): Effect.Effect<void> => Effect.repeat(Effect.sleep(5), { until: isDone })

/** Time counts from `begun`, since a program that is still starting cannot be expected to react. */
const momentOf = (
  { after, count }: MoveOf<"cancel" | "steer">,
  output: Output,
  begun: Effect.Effect<void>,
): Effect.Effect<void> =>
  after === "ms"
    ? Effect.andThen(begun, Effect.sleep(count * OUTSIDE.scale))
    : Effect.callback((resume) => {
        const watcher = (): void => {
          if (output.events.length >= count && output.watchers.delete(watcher)) resume(Effect.void)
        }
        output.watchers.add(watcher)
      })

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
    .flatMap(({ plan, steering = [] }) => [
      { role: "user", text: plan.message } as const,
      ...steering.flatMap(({ text, status }) => (status === "delivered" ? [{ role: "user", text } as const] : [])),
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
  const project = { files: new Map([[NOTES, BLANK_NOTES]]), processes: undefined }

  const playTurn = Effect.fnUntraced(function* (
    turn: TurnPlan,
  ): Effect.fn.Return<TurnTrace, HarnessError, Scope.Scope> {
    const { moves, prompt } = turn
    const [output, work] = [new Output(), new Work()]
    const runs = (): ReadonlyArray<RunLog> => runsOf(simulator, prompt)
    const { policy } = new Approver(moves, work, OUTSIDE.scale)
    const paperwork: Paperwork = { asked: [], writes: [] }
    const endpoint = yield* serveTool(work, { ...powersOf(turn, work, project, OUTSIDE.scale), policy }, paperwork)
    const request: Request = {
      baseUrl: url,
      token: TOKEN,
      model: MODEL,
      prompt: turn.message,
      conversation: conversations.get(turn.conversation) ?? turn.conversation,
      history: historyBefore(turn, turns),
      tools: supports?.includes("tools") === false ? [] : [{ ...OFFER, url: endpoint }],
      idleTimeoutMs: idleMs(moves, OUTSIDE),
    }
    const running = yield* startTurn({ plan: turn, request, endpoint, variables, output })

    const begun = until(() => runs().length > 0)
    for (const [index, move] of moves.filter((other) => other.type === "steer").entries()) {
      const steer = (): void => running.steer?.(steeringOf(index, turn))
      yield* Effect.forkScoped(Effect.map(momentOf(move, output, begun), steer), { startImmediately: true })
    }
    const cancelling = Effect.gen(function* (): Effect.fn.Return<Ending> {
      const cancel = find(moves, "cancel")
      if (cancel === undefined) return yield* Effect.never
      yield* momentOf(cancel, output, isHeld(moves) ? until(() => runs().some(isStalled)) : begun)
      running.cancel()
      if (!isHeld(moves)) return yield* Effect.never
      yield* Effect.repeat(Effect.sleep(POLL_MS), { times: CANCEL_POLLS })
      return { ending: "hang", reason: "It went on after the cancel." }
    })

    const { ending, exit, reason }: Ending = yield* Effect.raceAllFirst([
      cancelling,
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
      offer: OFFER,
      toolRuns: work.started,
      toolArgs: work.args,
      ...paperwork,
      ledger: work.ledger,
      files: new Map(project.files),
      steering: [...output.steering.values()],
      runs: runs(),
      // The service itself ends every other stream.
      leaks:
        ending === "hang" ? [] : yield* stillOpen("streams", () => runs().filter(isStalled).length, OUTSIDE.graceMs),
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
