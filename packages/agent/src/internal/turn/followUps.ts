/** Puts a round's ending to the stop hooks and the schema. Either may send the model back to work, in the same turn. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Finish, Notice } from "../../AgentEvent.ts"
import type { Event } from "../../shared/TurnMachine.ts"
import type { Structure } from "../../shared/TurnOptions.ts"
import type { TurnHooks } from "../../Workspace.ts"
import { amend } from "../errors/own.ts"
import { statusAfter } from "../errors/turns.ts"
import type { Course } from "./Course.ts"
import { invalidOutput } from "./structured.ts"

type Events = Stream.Stream<Event, AgentError>

export interface Reviewers {
  readonly hooks: TurnHooks | undefined
  readonly structure: Structure | undefined
}

const notices = (texts: ReadonlyArray<string> = []): Events =>
  Stream.fromIterable(texts.map((text): Notice => ({ type: "notice", kind: "warning", text })))

export const withFollowUps = (
  events: Events,
  course: Course,
  { hooks, structure }: Reviewers,
  next: Events,
): Events => {
  /** An error from outside any round has yet to be stored, and to be given what the turn has produced. */
  const fail = (
    error: AgentError,
    { text, messages, usage, changedFiles }: Finish,
  ): Effect.Effect<never, AgentError> => {
    const partial = error.partial ?? { text, messages, usage, ...(changedFiles && { changedFiles }) }
    return Effect.andThen(Effect.ignore(course.end(error)), Effect.fail(amend(error, { partial })))
  }
  const goOn = (finish: Finish, prompt: string, counts: "followUps" | "repairs"): Events => {
    course.goOn(finish, prompt, counts)
    return Stream.catch(next, (error) => Stream.fromEffect(fail(error, finish)))
  }
  const review = Effect.fnUntraced(function* (finish: Finish): Effect.fn.Return<Events, AgentError> {
    const followUp = hooks && (yield* hooks.stop("completed"))
    if (followUp !== undefined)
      return Stream.concat(notices([`A stop hook goes on with: ${followUp}`]), goOn(finish, followUp, "followUps"))
    const problem = structure && (yield* structure.check(finish.answer))
    if (structure === undefined || problem === undefined) return yield* Effect.as(course.end(), Stream.succeed(finish))
    const { repairs, demand } = structure
    if ((course.earlier.repairs ?? 0) < repairs)
      return goOn(finish, `That answer is not valid:\n${problem}\n\n${demand}`, "repairs")
    return yield* invalidOutput(
      finish,
      `The model's answer does not match the schema, after ${repairs} requests to repair it. Simplify the schema, or allow more repairs. ${problem}`,
    )
  })
  const failed = Effect.fnUntraced(function* (error: AgentError): Effect.fn.Return<Events, AgentError> {
    yield* course.release()
    // After any other ending, the hooks hear that the turn was aborted.
    if (hooks && statusAfter(error) === "failed") yield* hooks.stop("error")
    return yield* error
  })
  const afterWarnings = (ending: Effect.Effect<Events, AgentError>): Events =>
    Stream.unwrap(
      Effect.map(
        Effect.match(ending, { onSuccess: (rest) => rest, onFailure: (error): Events => Stream.fail(error) }),
        (rest) => Stream.concat(notices(hooks?.takeWarnings()), rest),
      ),
    )
  return Stream.suspend(() => {
    let last: Finish | undefined
    const untilFinish = Stream.filter(events, (event) => event.type !== "finish" || ((last = event), false))
    return Stream.concat(
      Stream.catch(untilFinish, (error) => afterWarnings(failed(error))),
      Stream.suspend(() => {
        const finish = last
        return finish ? afterWarnings(Effect.catch(review(finish), (error) => fail(error, finish))) : Stream.empty
      }),
    )
  })
}
