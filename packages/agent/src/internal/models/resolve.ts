/** Finds the listed model that a caller's selection means, asking the service for its list only when it must. */
import * as Effect from "effect/Effect"
import type { AgentError } from "../../AgentError.ts"
import * as Catalog from "../../Catalog.ts"
import type { Models } from "../../Models.ts"
import { invalidInput } from "../errors.ts"
import { chooseModel, type ModelChoice } from "./choice.ts"
import { DEFAULT_MODEL, isThirdParty } from "./families.ts"

const DISCOVERY_WAIT = "2 seconds"
const discovered = new WeakSet<Models["Service"]>()

/** Only the account's own list has a model's max-mode flag, so a client that has none asks for it, briefly and once. */
const discoverOnce = (models: Models["Service"]): Effect.Effect<Catalog.Catalog> =>
  discovered.has(models)
    ? Effect.succeed(Catalog.bundled)
    : Effect.timeout(models.list(), DISCOVERY_WAIT).pipe(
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
  const { effort, modelParameters } = selection
  const model = selection.model || DEFAULT_MODEL
  let catalog = yield* models.known(account)
  const lacksEffort = effort !== undefined && Catalog.withEffort(catalog, model, effort) === undefined
  if (refreshes || lacksEffort) catalog = yield* models.list({ refresh: !lacksEffort })
  else if (catalog.source === "bundled" && isThirdParty(model)) catalog = yield* discoverOnce(models)
  const id = effort === undefined ? model : Catalog.withEffort(catalog, model, effort)?.id
  if (id === undefined) {
    const efforts = Catalog.efforts(catalog, model).join(", ")
    return yield* invalidInput(
      `The model ${model} has no effort ${effort}. ${efforts ? `Choose from ${efforts}.` : "Leave the effort out."}`,
    )
  }
  return chooseModel(id, catalog, modelParameters, mayDerive)
})
