/** Reads the parts of model ids, which the service gives as bare strings. */
import type { Effort, Model } from "../Catalog.ts"

export const EFFORTS: ReadonlyArray<Effort> = ["none", "low", "medium", "high", "xhigh", "max"]

/** What discovery says of one id. */
export interface Row {
  readonly id: string
  readonly name: string
  readonly hasThinking: boolean
  readonly isMaxMode: boolean
}

/** The order of the suffixes varies by family. */
const VARIANT = /-(fast|thinking)(?=(-(fast|thinking|none|low|medium|high|xhigh|max))*$)/g

/** Which of `-fast` and `-thinking` the id has, in that order. */
export const variantsOf = (id: string): Array<string> => [...(id.match(VARIANT) ?? [])].sort()

export const withoutVariants = (id: string): string => id.replace(VARIANT, "")

/** `stem` keeps the effort and `base` does not. */
const split = (id: string): { base: string; stem: string; effort: Effort | undefined } => {
  const stem = withoutVariants(id)
  const effort = EFFORTS.find((level) => stem.endsWith(`-${level}`))
  return { stem, effort, base: effort === undefined ? stem : stem.slice(0, -effort.length - 1) }
}

/** A suffix counts as an effort only where a sibling shows it: a lone `x-max` is a model of its own. */
export const toModels = (rows: ReadonlyArray<Row>): Array<Model> => {
  const unique = [...new Map(rows.map((row) => [row.id, { ...row, ...split(row.id) }])).values()]
  const levels = new Map<string, Set<Effort | undefined>>()
  for (const { base, effort } of unique) levels.set(base, (levels.get(base) ?? new Set()).add(effort))
  return unique.map(({ id, name, hasThinking, isMaxMode, base, stem, effort }) => {
    // In `gpt-5.1-codex-max`, the siblings that put an effort after `max` show that it is part of the name.
    const isEffort = (levels.get(base)?.size ?? 0) > 1 && !(effort !== undefined && levels.has(stem))
    const variants = variantsOf(id)
    return {
      id,
      name,
      family: isEffort ? base : stem,
      effort: isEffort ? effort : undefined,
      isFast: variants.includes("-fast"),
      isThinking: variants.includes("-thinking") || hasThinking,
      isMaxMode,
    }
  })
}
