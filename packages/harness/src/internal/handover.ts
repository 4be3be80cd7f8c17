/**
 * A turn that goes from process to process under one id. It is handed over where the client would try again, when its
 * process is killed at a save, and when it is suspended.
 */
import type * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Stream from "effect/Stream"
import type { KillTrace, RerunTrace, SeenEvent } from "../Trace.ts"
import type { Approver } from "./Approver.ts"
import { handoverIn, killsIn, type Move } from "./moves.ts"
import type { Work } from "./work.ts"

/** The process in which the client runs. */
export interface Process {
  readonly agent: Effect.Effect<Agent.Service>
  /** Ends this process, and starts another on the same store. */
  readonly replace: Effect.Effect<void>
  /** How many Runs of the turn have reached the service. */
  readonly runs: () => number
}

/** The caller's side, which outlives every process. */
export interface Host {
  readonly work: Work
  readonly approver: Approver
  readonly see: (event: SeenEvent) => Effect.Effect<void>
}

/** As many as the client's own retries. */
const MAX_HANDOVERS = 4

/** A suspension takes no time, so no deadline would end a client that suspends for ever. */
const MAX_SUSPENSIONS_PER_MOVE = 40

/** A result is saved just after it is sent, so a kill in that instant leaves it as interrupted. This is past it, and before a retry. */
const KILL_AFTER_MS = 33

/** A dead process is swept away after the instant in which it died. */
const SWEEP_AFTER_MS = 1

/** A new process gets a new token. */
const mayPass = ({ isRetryable, reason }: AgentError): boolean =>
  reason._tag === "Timeout" ? reason.deadline !== "turn" : isRetryable || reason._tag === "Unauthenticated"

export class Relay {
  readonly kills: Array<KillTrace> = []
  rerun: RerunTrace | undefined

  readonly #moves: ReadonlyArray<Move>
  readonly #host: Host
  #handovers = 0
  #isMidText = false

  constructor(moves: ReadonlyArray<Move>, host: Host) {
    this.#moves = moves
    this.#host = host
  }

  /** `options` name the turn. */
  run(process: Process, options: Turn.Options): Effect.Effect<void, AgentError> {
    return Effect.gen({ self: this }, function* () {
      const [{ work, approver, see }, fates] = [this.#host, killsIn(this.#moves)]
      let decisions: Turn.Options["decisions"]
      for (let count = 0; count <= this.#moves.length * MAX_SUSPENSIONS_PER_MOVE; count++) {
        work.pulse.revive(fates[this.kills.length])
        const outcome = yield* Effect.raceFirst(
          Effect.result(this.#inOneProcess(process, { ...options, decisions })),
          Effect.as(Effect.andThen(work.pulse.death, Effect.sleep(SWEEP_AFTER_MS)), Result.succeed("broken")),
        )
        const { diedAt } = work.pulse
        if (diedAt !== undefined) {
          this.kills.push({ at: diedAt, runs: process.runs(), ...work.cutOffAt(diedAt) })
          yield* see({ type: "retry" })
        } else if (Result.isFailure(outcome)) {
          const { reason } = outcome.failure
          if (reason._tag !== "Suspended") return yield* outcome.failure
          decisions = approver.decisionsOn(reason.calls)
        } else if (outcome.success === "finished") return yield* this.#runAgain(process, { ...options, decisions })
        yield* process.replace
      }
      return yield* Effect.die(new Error("The turn was suspended without end."))
    })
  }

  #inOneProcess(process: Process, options: Turn.Options): Effect.Effect<"finished" | "broken", AgentError> {
    const { work, see } = this.#host
    const { how } = handoverIn(this.#moves) ?? {}
    const mayHandOver = how !== undefined && this.#handovers < MAX_HANDOVERS
    let isBroken = false
    const read = (event: AgentEvent): Effect.Effect<void> => {
      const { type } = event
      if (type === "text" || type === "tool-call") this.#isMidText = type === "text"
      isBroken = mayHandOver && how !== "failed" && type === "retry" && event.remedy === undefined
      return isBroken && how === "killed" ? Effect.delay(work.pulse.kill, KILL_AFTER_MS) : see(event)
    }
    return Effect.flatMap(process.agent, (agent) =>
      agent.stream({ ...options, ...(how === "failed" && { retries: 0 }) }).pipe(
        Stream.runForEachWhile((event) =>
          Effect.map(work.pulse.unlessDead(Effect.suspend(() => read(event))), () => !isBroken),
        ),
        Effect.catchIf(
          (error) => mayHandOver && how === "failed" && mayPass(error) && !this.#isMidText && !work.pulse.isDead,
          () => {
            isBroken = true
            return see({ type: "retry" })
          },
        ),
        Effect.map(() => {
          if (!isBroken) return "finished"
          this.#handovers++
          return "broken"
        }),
      ),
    )
  }

  /** As a queue does when the job's acknowledgement is lost. */
  #runAgain(process: Process, options: Turn.Options): Effect.Effect<void> {
    return Effect.gen({ self: this }, function* () {
      const before = process.runs()
      const result = yield* Effect.result(Stream.runCollect((yield* process.agent).stream(options)))
      const last = Result.isSuccess(result) ? result.success.at(-1) : undefined
      this.rerun = { text: last?.type === "finish" ? last.text : undefined, runs: process.runs() - before }
    })
  }
}
