/** A change of process in mid-turn: where the client would try again, a new one resumes the turn from the store. */
import type * as Agent from "@caretwire/agent/Agent"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { SeenEvent } from "../Trace.ts"
import type { MoveOf } from "./moves.ts"

/** The process in which the client runs. */
export interface Process {
  readonly agent: Effect.Effect<Agent.Service>
  /** From now on, nothing that this process saves reaches the store. */
  readonly kill: Effect.Effect<void>
  /** Ends this process, and starts another on the same store. */
  readonly replace: Effect.Effect<void>
  readonly hasStoredPrompt: Effect.Effect<boolean>
}

/** As many as the client's own retries. */
const MAX_HANDOVERS = 4

/** A result is saved just after it is sent, so a kill in that instant leaves it as interrupted. This is past it, and before a retry. */
const KILL_AFTER_MS = 33

/** A new process gets a new token. */
const mayPass = ({ isRetryable, reason }: AgentError): boolean =>
  reason._tag === "Timeout" ? reason.deadline !== "turn" : isRetryable || reason._tag === "Unauthenticated"

export const withHandovers = Effect.fnUntraced(function* (
  { how }: MoveOf<"handover">,
  process: Process,
  options: Turn.Options,
  see: (event: SeenEvent) => Effect.Effect<void>,
): Effect.fn.Return<void, AgentError> {
  let isMidText = false
  for (let count = 0; ; count++) {
    const isLast = count === MAX_HANDOVERS
    let isBroken = false
    const read = (event: AgentEvent): Effect.Effect<void> => {
      const { type } = event
      if (type === "text" || type === "tool-call") isMidText = type === "text"
      isBroken = type === "retry" && event.remedy === undefined && how !== "failed" && !isLast
      return isBroken && how === "killed" ? Effect.delay(process.kill, KILL_AFTER_MS) : Effect.void
    }
    const prompt = (yield* process.hasStoredPrompt) ? undefined : options.prompt
    yield* (yield* process.agent).stream({ ...options, prompt, ...(how === "failed" && { retries: 0 }) }).pipe(
      Stream.runForEachWhile((event) => Effect.map(Effect.andThen(read(event), see(event)), () => !isBroken)),
      Effect.catchIf(
        (error) => how === "failed" && mayPass(error) && !isMidText && !isLast,
        () => {
          isBroken = true
          return see({ type: "retry" })
        },
      ),
    )
    if (!isBroken) return
    yield* process.replace
  }
})
