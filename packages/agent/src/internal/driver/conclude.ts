/** Carries out the `Conclude` command. Whatever goes wrong is reported to the machine, which decides what it means. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import type { AgentError } from "../../AgentError.ts"
import type { OpenTurn } from "../../Workspace.ts"
import { merge } from "../history/repair.ts"
import type { Conclude, Conclusion } from "../machine/types.ts"
import { inTime } from "../store/inTime.ts"
import type { Attempt } from "./Attempt.ts"
import type { DriverHandle } from "./DriverHandle.ts"

const STILL_HELD = "The store did not release the conversation in time. The turn has ended without waiting for it."
const STILL_RUNNING = "A tool was still running long after it was interrupted. The turn has ended without it."

/** What a turn holds until it ends. */
export interface Held {
  /** Holds the conversation and `openTurn`. */
  readonly leaseScope: Scope.Closeable | undefined
  readonly openTurn: OpenTurn | undefined
}

export const conclude = (
  driver: DriverHandle,
  { hasWorked, waitMs, renewalMs }: Conclude,
  attempt: Attempt | undefined,
  fibers: ReadonlySet<Fiber.Fiber<unknown, AgentError>>,
  { leaseScope, openTurn }: Held,
): Effect.Effect<void> => {
  const { journal, services } = driver
  const token = attempt?.token
  let saveError: AgentError | undefined
  let hasRenewedToken = false
  let changes: Conclusion["changes"]
  if (hasWorked) journal.markWorked()
  const save = Effect.catch(journal.save(), (error) => Effect.sync(() => (saveError = error)))
  const stop = Effect.suspend(() =>
    fibers.size === 0
      ? Effect.void
      : Effect.timeoutOrElse(Fiber.awaitAll([...fibers]), {
          duration: waitMs,
          orElse: () => Effect.logWarning(STILL_RUNNING),
        }),
  )
  const renew = Effect.suspend(() =>
    renewalMs === undefined || token === undefined
      ? Effect.void
      : Effect.map(
          Effect.isSuccess(Effect.timeout(services.credentials.renew(token), renewalMs)),
          (is) => (hasRenewedToken = is),
        ),
  )
  const collect = openTurn
    ? Effect.map(Effect.all({ files: openTurn.changedFiles, warnings: openTurn.warnings }), (all) => (changes = all))
    : Effect.void
  const release = leaseScope
    ? inTime(
        Effect.suspend(() => Scope.close(leaseScope, Exit.void)),
        driver.plan.options.deadlines.store,
        () => Effect.logWarning(STILL_HELD),
      )
    : Effect.void
  return Effect.map(
    Effect.exit(
      save.pipe(Effect.ensuring(stop), Effect.andThen(collect), Effect.andThen(renew), Effect.ensuring(release)),
    ),
    (exit) => {
      if (Exit.isFailure(exit)) driver.dispatch({ _tag: "Defect", cause: exit.cause })
      const messages = journal.hasOutput ? merge(journal.added) : []
      driver.dispatch({
        _tag: "Concluded",
        messages,
        requestId: attempt?.requestId ?? "",
        saveError,
        hasRenewedToken,
        changes,
      })
    },
  )
}
