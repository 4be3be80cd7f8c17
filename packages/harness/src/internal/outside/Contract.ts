/** How the checker talks to a client in another process. */
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Feature, Request } from "../../Glue.ts"
import type { HarnessError } from "../../HarnessError.ts"
import type { TurnPlan, TurnTrace } from "../../Trace.ts"
import type { Output } from "./Output.ts"

export interface Assignment {
  readonly plan: TurnPlan
  readonly request: Request
  /** The URL below which approvals and files are served. */
  readonly endpoint: string
  /** The variables that name the simulator and the credentials. */
  readonly variables: Readonly<Record<string, string>>
  /** Takes what the client reports. */
  readonly output: Output
}

export type Ending = Pick<TurnTrace, "ending" | "exit"> & {
  /** What went wrong, in one line. */
  readonly reason?: string | undefined
}

export interface RunningTurn {
  readonly ended: Effect.Effect<Ending, HarnessError>
  readonly cancel: () => void
  readonly steer?: (text: string) => void
}

/** Closing the scope kills a client whose turn has not ended. */
export type StartTurn = (assignment: Assignment) => Effect.Effect<RunningTurn, HarnessError, Scope.Scope>

export interface Contract {
  /** Undefined under the full contract. */
  readonly supports: ReadonlyArray<Feature> | undefined
  /** Sets up what the turns of one case share. */
  readonly open: Effect.Effect<StartTurn, HarnessError, Scope.Scope>
}

/** Under the small contract, only the way in which the client ends says how the turn went. */
export const plainEnding = (output: Output, isCancelled: boolean, isSuccess: boolean): Ending["ending"] => {
  if (isCancelled) return "cancelled"
  if (isSuccess) output.see({ type: "finish" })
  return isSuccess ? "finish" : "error"
}
