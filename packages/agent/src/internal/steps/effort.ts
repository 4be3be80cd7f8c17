/** The effort at which a step runs. One that the model lacks is a warning, because hosts send theirs to every model. */
import * as Effect from "effect/Effect"
import * as Catalog from "../../Catalog.ts"
import type { Models } from "../../Models.ts"
import { DEFAULT_MODEL } from "../models/families.ts"
import { discoverOnce } from "../models/resolve.ts"
import type { Request } from "./types.ts"

const decide = (catalog: Catalog.Catalog, request: Request): Catalog.Reconciled => {
  const model = request.model || DEFAULT_MODEL
  const has = (effort: Catalog.Effort): boolean => Catalog.withEffort(catalog, model, effort) !== undefined
  const asked = request.effort ?? request.defaultEffort
  const effort = asked === "minimal" && !has(asked) && has("low") ? "low" : asked
  if (request.effort !== undefined && effort !== undefined && has(effort)) return { effort, warning: undefined }
  return Catalog.reconcileEffort(catalog, model, effort)
}

export const chooseEffort = Effect.fnUntraced(function* (
  models: Models["Service"],
  account: string,
  request: Request,
): Effect.fn.Return<Catalog.Reconciled> {
  if ((request.effort ?? request.defaultEffort) === undefined) return { effort: undefined, warning: undefined }
  const catalog = yield* models.known(account)
  const chosen = decide(catalog, request)
  // The account's own list may have an effort that the bundled one lacks.
  return chosen.warning !== undefined && catalog.source === "bundled"
    ? decide(yield* discoverOnce(models), request)
    : chosen
})
