/**
 * A list of models as plain data, and pure functions that find a model, group ids into families and change the effort.
 * It asks the service nothing: `Models` fetches a catalog.
 */
import { bundledIds } from "./internal/models/bundledIds.ts"
import { DEFAULT_MODEL } from "./internal/models/families.ts"
import * as Ids from "./internal/models/ids.ts"
import * as Siblings from "./internal/models/siblings.ts"
import type { Catalog, Effort, Model } from "./internal/models/types.ts"

export type { Catalog, Details, Effort, Model, Selection, Variant } from "./internal/models/types.ts"

/** The model of a turn that names none. */
export const defaultModel: string = DEFAULT_MODEL

/** The list of last resort, as of November 2026. It has no context sizes. */
export const bundled: Catalog = {
  source: "bundled",
  fetchedAt: undefined,
  problem: undefined,
  models: Ids.toModels(bundledIds.map((id) => ({ id, name: id, hasThinking: false, isMaxMode: false }))),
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
 * The model that a name stands for: a listed id, `auto`, or a family for which the service names a default.
 *
 * ```ts
 * import { Catalog } from "caretwire"
 *
 * console.log(Catalog.find(Catalog.bundled, "auto")?.id) // default
 * ```
 */
export const find: (catalog: Catalog, name: string) => Model | undefined = Siblings.find

/** The effort that a word names. `extra-high` is another spelling of `xhigh`. */
export const parseEffort: (word: string | undefined) => Effort | undefined = Ids.parseEffort

/** A number of tokens as the `context` option takes it, such as `300k` or `1m`. */
export const formatContext: (tokens: number) => string = Ids.formatWindow

const siblingsOf = (catalog: Catalog, name: string): Array<Model> =>
  Siblings.siblings(catalog, find(catalog, name)?.id ?? name)

/**
 * The listed sibling with this effort. It never crosses into or out of a fast or thinking variant.
 *
 * ```ts
 * import { Catalog } from "caretwire"
 *
 * console.log(Catalog.withEffort(Catalog.bundled, "gpt-5.5-medium", "xhigh")?.id) // gpt-5.5-extra-high
 * ```
 */
export const withEffort = (catalog: Catalog, id: string, effort: Effort): Model | undefined =>
  siblingsOf(catalog, id).find((model) => model.effort === effort)

/** The efforts that {@link withEffort} can give, least first. */
export const efforts = (catalog: Catalog, id: string): ReadonlyArray<Effort> =>
  Siblings.effortsOf(siblingsOf(catalog, id))

/** The effort to ask for, and why it differs from the one that was suggested, if it does. */
export interface Reconciled {
  readonly effort: Effort | undefined
  readonly warning: string | undefined
}

/**
 * For an effort that is only a suggestion, such as the default that a host sends with every request. An effort in the
 * id wins over it, and one that the model lacks is dropped. Both give a warning in place of an error.
 */
export const reconcileEffort = (catalog: Catalog, id: string, effort: Effort | undefined): Reconciled => {
  const named = Siblings.namedEffort(catalog, id)
  if (effort === undefined || effort === named) return { effort: undefined, warning: undefined }
  if (named === undefined && withEffort(catalog, id, effort) !== undefined) return { effort, warning: undefined }
  const why = named === undefined ? "does not have it" : `names the effort ${named}`
  return { effort: undefined, warning: `The effort ${effort} was ignored, since the model ${id} ${why}.` }
}
