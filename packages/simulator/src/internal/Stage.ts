import type * as Clock from "effect/Clock"
import type { Shell } from "./builtins/outcomes.ts"
import type { Result, TurnSoFar } from "./history.ts"
import type { Outlet } from "./Outlet.ts"
import type { Peer } from "./Peer.ts"
import type { Style } from "./style.ts"

/** What the parts that play one reply share. */
export interface Stage {
  readonly peer: Peer
  readonly outlet: Outlet
  readonly clock: Clock.Clock
  readonly style: Style
  readonly turn: TurnSoFar
  /** The results that this Run has had, by the scenario's ids. */
  readonly results: Map<string, Result>
  /** The conversation's background commands, by the scenario's ids. */
  readonly shells: Map<string, Shell>
}

/** The timestamp for a text, thinking or call update. */
export const stampOf = ({ style, clock }: Stage): number | undefined =>
  style.isPlain ? undefined : clock.currentTimeMillisUnsafe()
