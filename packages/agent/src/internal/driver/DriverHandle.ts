import type * as Clock from "effect/Clock"
import type * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type { AgentError } from "../../AgentError.ts"
import type { Input, State } from "../machine/types.ts"
import type { News } from "../turn/Briefing.ts"
import type { TurnContext } from "../turn/TurnContext.ts"
import type { Children } from "./Children.ts"
import type { EventBuffer } from "./EventBuffer.ts"
import type { KnownSecrets } from "./KnownSecrets.ts"
import type { SeenFiles } from "./SeenFiles.ts"

/** The driver, as the code that carries out its commands sees it. */
export interface DriverHandle extends TurnContext {
  readonly state: State
  readonly buffer: EventBuffer
  readonly children: Children
  readonly secrets: KnownSecrets
  readonly seenFiles: SeenFiles
  readonly clock: Clock.Clock
  readonly context: Context.Context<never>
  dispatch(input: Input): void
  /** Gives the open Run the project's instructions for a file. The next request rebuilds them, so none is recorded. */
  tell(news: News): void
  /** Runs an effect that the end of the turn waits for. */
  fork(effect: Effect.Effect<unknown, AgentError>): Fiber.Fiber<unknown, AgentError>
}
