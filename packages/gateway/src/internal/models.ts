/** The models that clients may name: the account's own and their aliases, with the context sizes that are known. */
import { type Catalog, find } from "@caretwire/agent/Catalog"
import type { State } from "./State.ts"

const MAX_WINDOWS = 1000

/** An exact name wins, then the longest pattern. */
export const resolveAlias = ({ modelAliases = {} }: Pick<State, "modelAliases">, name: string): string => {
  const aliases = Object.entries(modelAliases)
  const patterns = aliases
    .filter(([pattern]) => pattern.endsWith("*") && name.startsWith(pattern.slice(0, -1)))
    .sort(([a], [b]) => b.length - a.length)
  return (aliases.find(([alias]) => alias === name) ?? patterns[0])?.[1] ?? name
}

export const rememberWindow = ({ windows }: State, id: string, size: number | undefined): void => {
  if (size && (windows.has(id) || windows.size < MAX_WINDOWS)) windows.set(id, size)
}

export interface ListedModel {
  readonly id: string
  readonly name: string
  readonly contextWindow: number | undefined
}

/** Undefined unless the name, or what it is an alias of, is in the catalog. */
export const findModel = (state: State, catalog: Catalog, name: string): ListedModel | undefined => {
  const id = resolveAlias(state, name)
  const model = find(catalog, id)
  return model && { id: name, name: model.name, contextWindow: state.windows.get(id) ?? model.contextLimit }
}

export const listModels = (state: State, catalog: Catalog): Array<ListedModel> => {
  const aliases = Object.keys(state.modelAliases ?? {}).filter((name) => !name.endsWith("*"))
  const names = new Set([...catalog.models.map(({ id }) => id), ...aliases])
  return [...names].flatMap((name) => findModel(state, catalog, name) ?? [])
}
