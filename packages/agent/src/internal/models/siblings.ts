/** Finds a model in a catalog, and the ids that differ from it in effort or speed alone. */
import { wireId } from "./families.ts"
import { EFFORTS, partsOf } from "./ids.ts"
import type { Catalog, Effort, Model } from "./types.ts"

export const listed = ({ models }: Catalog, id: string): Model | undefined => models.find((model) => model.id === id)

/** The model with this id, or else the default of the family with this name. */
export const find = (catalog: Catalog, name: string): Model | undefined => {
  const id = wireId(name)
  return (
    listed(catalog, id) ??
    catalog.models.find(({ variants }) => variants?.some(({ family, isDefault }) => isDefault && family === id))
  )
}

/** The effort that an id spells out. A final `-max` may be part of a name, so the catalog has to confirm it. */
export const namedEffort = (catalog: Catalog, id: string): Effort | undefined => {
  const { effort } = partsOf(id)
  return effort !== "max" || listed(catalog, id)?.effort === "max" ? effort : undefined
}

/**
 * The models that differ from `id` in effort alone, at the given speed. An id that is not listed may be a family's name.
 * The service may mark some efforts of a family as reasoning and not others, so only the ids decide.
 */
export const siblings = (catalog: Catalog, id: string, isFast?: boolean): Array<Model> => {
  const own = partsOf(id)
  const family = listed(catalog, id)?.family ?? (namedEffort(catalog, id) === undefined ? own.stem : own.base)
  return catalog.models.filter((model) => {
    if (model.family !== family) return false
    return model.isFast === (isFast ?? own.isFast) && partsOf(model.id).isThinking === own.isThinking
  })
}

/** Least first. */
export const effortsOf = (models: ReadonlyArray<Model>): Array<Effort> =>
  EFFORTS.filter((effort) => models.some((model) => model.effort === effort))
