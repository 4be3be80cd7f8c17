/** Reads the parts of model ids, which the service gives as bare strings. */
import type { Effort, Model, Row } from "./types.ts"

export const EFFORTS: ReadonlyArray<Effort> = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]

const EFFORT_WORDS = ["extra-high", ...EFFORTS].join("|")
const EFFORT_SUFFIX = new RegExp(`-(${EFFORT_WORDS})$`)
/** The order of the suffixes varies by family. */
const MODIFIER = new RegExp(`-(fast|thinking)(?=(-(fast|thinking|${EFFORT_WORDS}))*$)`, "g")

export const parseEffort = (word: string | undefined): Effort | undefined =>
  word === "extra-high" ? "xhigh" : EFFORTS.find((effort) => effort === word)

export interface IdParts {
  /** The id without `-fast` and `-thinking`. */
  readonly stem: string
  /** The stem without a suffix that looks like an effort. */
  readonly base: string
  /** That suffix, as the id spells it. */
  readonly suffix: string | undefined
  readonly effort: Effort | undefined
  readonly isFast: boolean
  readonly isThinking: boolean
}

export const partsOf = (id: string): IdParts => {
  const modifiers: ReadonlyArray<string> = id.match(MODIFIER) ?? []
  const stem = id.replace(MODIFIER, "")
  const suffix = EFFORT_SUFFIX.exec(stem)?.[1]
  return {
    stem,
    base: stem.replace(EFFORT_SUFFIX, ""),
    suffix,
    effort: parseEffort(suffix),
    isFast: modifiers.includes("-fast"),
    isThinking: modifiers.includes("-thinking"),
  }
}

/** A context window such as `300k` or `1m`, in tokens. */
export const parseWindow = (text: string | undefined): number | undefined => {
  const [, figure, unit] = /^(\d+(?:\.\d+)?)([km]?)$/.exec(text?.toLowerCase() ?? "") ?? []
  return Math.round(Number(figure) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1)) || undefined
}

/** The inverse of {@link parseWindow}. */
export const formatWindow = (tokens: number): string =>
  tokens % 1e6 === 0 ? `${tokens / 1e6}m` : tokens % 1e3 === 0 ? `${tokens / 1e3}k` : String(tokens)

/** A suffix counts as an effort only where a variant or a sibling shows it: a lone `x-max` is a model of its own. */
export const toModels = (rows: ReadonlyArray<Row>): Array<Model> => {
  const unique = [...new Map(rows.map((row) => [row.id, { row, parts: partsOf(row.id) }])).values()]
  const levels = new Map<string, Set<Effort | undefined>>()
  for (const { parts } of unique) levels.set(parts.base, (levels.get(parts.base) ?? new Set()).add(parts.effort))
  return unique.map(({ row: { id, name, hasThinking, ...rest }, parts }) => {
    const { base, stem, effort } = parts
    const parameters = rest.variants?.[0]?.parameters
    const declared = parseEffort(parameters?.["reasoning"] ?? parameters?.["effort"])
    // In `gpt-5.1-codex-max`, the siblings that put an effort after `max` show that it is part of the name.
    const isEffort =
      effort !== undefined && (effort === declared || ((levels.get(base)?.size ?? 0) > 1 && !levels.has(stem)))
    return {
      id,
      name,
      family: isEffort ? base : stem,
      effort: isEffort ? effort : declared,
      isFast: parts.isFast,
      isThinking: parts.isThinking || hasThinking,
      ...rest,
    }
  })
}
