/** A list of models as data, and how its ids group into families. */
import { bundledIds } from "./internal/bundledIds.ts"
import { EFFORTS, toModels, variantsOf, withoutVariants } from "./internal/modelIds.ts"

/** How hard a model reasons, from least to most. */
export type Effort = "none" | "low" | "medium" | "high" | "xhigh" | "max"

/** Which model a turn runs on. */
export interface Selection {
  /** A wire id. Default: `composer-2`. */
  readonly model?: string | undefined
  /** Chooses the listed sibling of `model` with this effort, or fails if there is none. */
  readonly effort?: Effort | undefined
  /** Sends exactly these parameters with `model`, instead of deriving them from its id. */
  readonly modelParameters?: Readonly<Record<string, string>> | undefined
}

/** One wire id. */
export interface Model {
  readonly id: string
  readonly name: string
  /** The id without its effort, `-fast` and `-thinking`. */
  readonly family: string
  /** Set only where siblings in the list show that the suffix is an effort and not part of the name. */
  readonly effort: Effort | undefined
  readonly isFast: boolean
  readonly isThinking: boolean
  /** The service's `max_mode` flag, which is unrelated to the `max` effort. */
  readonly isMaxMode: boolean
}

/** The models of one account, and where the list came from. */
export interface Catalog {
  readonly source: "live" | "cache" | "bundled"
  /** When the service gave this list, in epoch milliseconds. A bundled list has no such time. */
  readonly fetchedAt: number | undefined
  /** Why discovery failed, if this list stands in for a live one. */
  readonly problem: string | undefined
  readonly models: ReadonlyArray<Model>
}

/** The list of last resort. */
export const bundled: Catalog = {
  source: "bundled",
  fetchedAt: undefined,
  problem: undefined,
  models: toModels(bundledIds.map((id) => ({ id, name: id, hasThinking: false, isMaxMode: false }))),
}

/** The ids that differ only in effort, fast and thinking. */
export interface Family {
  readonly name: string
  readonly models: ReadonlyArray<Model>
}

/** The catalog's families, in the order of its list. */
export const families = ({ models }: Catalog): ReadonlyArray<Family> => {
  const byName = new Map<string, Array<Model>>()
  for (const model of models) byName.set(model.family, [...(byName.get(model.family) ?? []), model])
  return [...byName].map(([name, members]) => ({ name, models: members }))
}

/**
 * The models that differ from `id` in effort alone. An id that is not listed may be a family's name. The service may mark
 * some efforts of a family as reasoning and not others, so only the ids decide.
 */
const siblings = ({ models }: Catalog, id: string): Array<Model> => {
  const family = models.find((model) => model.id === id)?.family ?? withoutVariants(id)
  return models.filter((model) => model.family === family && variantsOf(model.id).join() === variantsOf(id).join())
}

/** The listed sibling with this effort. It never crosses into or out of a fast or thinking variant. */
export const withEffort = (catalog: Catalog, id: string, effort: Effort): Model | undefined =>
  siblings(catalog, id).find((model) => model.effort === effort)

/** The efforts that {@link withEffort} can give, least first. */
export const efforts = (catalog: Catalog, id: string): ReadonlyArray<Effort> =>
  EFFORTS.filter((effort) => withEffort(catalog, id, effort) !== undefined)
