import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import { monotonicMillis } from "../driver/Alarm.ts"
import { turnTimeout } from "../errors/own.ts"

type InTime = <A, E>(wait: Effect.Effect<A, E>) => Effect.Effect<A, E | AgentError>

/** Starts a step's deadline. It bounds the step's waits and not its stream, so it cannot pass after the `finish`. */
export const deadline = (millis: number): Effect.Effect<InTime> =>
  Effect.map(Clock.Clock, (clock): InTime => {
    const endsAt = monotonicMillis(clock) + millis
    const expire = Effect.suspend(() => Effect.fail(turnTimeout(millis)))
    return (wait) =>
      Effect.suspend(() => {
        const duration = endsAt - monotonicMillis(clock)
        return duration > 0 ? Effect.timeoutOrElse(wait, { duration, orElse: () => expire }) : expire
      })
  })
