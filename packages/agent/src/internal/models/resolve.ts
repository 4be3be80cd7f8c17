/** Finds the listed model that a caller's selection means, asking the service for its list only when it must. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { AgentError } from "../../AgentError.ts"
import * as Catalog from "../../Catalog.ts"
import type { Models } from "../../Models.ts"
import { invalidInput } from "../errors/own.ts"
import { chooseModel, type ModelChoice } from "./choice.ts"
import { DEFAULT_MODEL, isThirdParty } from "./families.ts"

const CALL_DEADLINE = "2 seconds"
/** A little longer, so that the call that did answer is kept when the other hangs. */
const DISCOVERY_WAIT = "2500 millis"
const discovered = new WeakSet<Models["Service"]>()

/** Only the account's own list has a model's variants and max-mode flag, so a client that has none asks for it, briefly and once. */
export const discoverOnce = (models: Models["Service"]): Effect.Effect<Catalog.Catalog> =>
  discovered.has(models)
    ? Effect.succeed(Catalog.bundled)
    : Effect.timeout(models.list({ deadline: CALL_DEADLINE }), DISCOVERY_WAIT).pipe(
        Effect.orElseSucceed(() => Catalog.bundled),
        Effect.tap(() => Effect.sync(() => discovered.add(models))),
      )

/** What earlier attempts of the turn have taught. */
export interface Lessons {
  /** If true, the list is fetched again. */
  readonly refreshes: boolean
  /** False once the service has refused the base id and parameters that we derived. */
  readonly mayDerive: boolean
}

export const resolveModel = Effect.fnUntraced(function* (
  models: Models["Service"],
  account: string,
  selection: Catalog.Selection,
  { refreshes, mayDerive }: Lessons,
): Effect.fn.Return<ModelChoice, AgentError> {
  const { model, fast, maxMode, context } = selection
  let catalog = refreshes ? yield* models.list({ refresh: true }) : yield* models.known(account)
  const needsList = isThirdParty(model || DEFAULT_MODEL) || fast || maxMode || context !== undefined
  if (!refreshes && catalog.source === "bundled" && needsList) catalog = yield* discoverOnce(models)
  let choice = chooseModel(catalog, selection, mayDerive)
  // The list at hand may be too old to have what was asked for.
  if (Result.isFailure(choice) && catalog.source !== "live" && !refreshes)
    choice = chooseModel(yield* models.list(), selection, mayDerive)
  return Result.isFailure(choice) ? yield* invalidInput(choice.failure) : choice.success
})
