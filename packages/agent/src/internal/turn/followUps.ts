/** Tells a workspace's hooks how a turn ended. A follow-up is a turn of its own, and the consumer gets one ending for all. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Finish, Notice } from "../../AgentEvent.ts"
import type { Event } from "../../shared/TurnMachine.ts"
import { type Continued, spentBefore } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import type { TurnHooks } from "../../Workspace.ts"
import { amend } from "../errors/own.ts"
import { join } from "./structured.ts"

type Events = Stream.Stream<Event, AgentError>

const notices = (texts: ReadonlyArray<string>): Events =>
  Stream.fromIterable(texts.map((text): Notice => ({ type: "notice", kind: "warning", text })))

const joined = (earlier: Finish, later: Finish): Finish => ({
  ...earlier,
  ...later,
  ...join(earlier, later),
})

const after = (earlier: Finish, events: Events): Events =>
  events.pipe(
    Stream.map((event) => (event.type === "finish" ? joined(earlier, event) : event)),
    Stream.mapError((error) => amend(error, { partial: error.partial ? join(earlier, error.partial) : earlier })),
  )

export const withFollowUps = (
  events: Events,
  hooks: TurnHooks,
  options: Turn.Options,
  run: (options: Continued) => Events,
): Events => {
  const ended = (finish: Finish): Effect.Effect<Events> =>
    Effect.map(hooks.stop("completed"), (prompt) => {
      const warnings = hooks.takeWarnings()
      if (prompt === undefined) return Stream.concat(notices(warnings), Stream.succeed(finish))
      const history = options.conversation === undefined ? [...(options.history ?? []), ...finish.messages] : undefined
      const carried = { ...(finish.mode && { mode: finish.mode }), history, [spentBefore]: finish.usage }
      const next = { ...options, ...carried, images: undefined, prompt }
      return Stream.concat(notices([...warnings, `A stop hook goes on with: ${prompt}`]), after(finish, run(next)))
    })
  const failed = (error: AgentError): Effect.Effect<Events> =>
    Effect.map(hooks.stop("error"), () => Stream.concat(notices(hooks.takeWarnings()), Stream.fail(error)))
  return Stream.suspend(() => {
    let finish: Finish | undefined
    const untilFinish = Stream.filter(events, (event) => event.type !== "finish" || ((finish = event), false))
    return Stream.concat(
      Stream.catch(untilFinish, (error) => Stream.unwrap(failed(error))),
      Stream.suspend(() => (finish ? Stream.unwrap(ended(finish)) : Stream.empty)),
    )
  })
}
