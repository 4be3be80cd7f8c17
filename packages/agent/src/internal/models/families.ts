/** Everything that depends on which family a model belongs to. */
import { partsOf } from "./ids.ts"
import type { Effort, Variant } from "./types.ts"

export const DEFAULT_MODEL = "composer-2.5"
const AUTO = "default"

/** The service knows Auto only as `default`. */
export const wireId = (name: string): string => (name.toLowerCase() === "auto" ? AUTO : name)

/** Whether the model is another vendor's. Those are reported to be stricter about the history. */
export const isThirdParty = (id: string): boolean => wireId(id) !== AUTO && !id.startsWith("composer")

/** Third-party models are reported to refuse a history with thinking steps. */
export const takesThinkingSteps = (id: string): boolean => !isThirdParty(id)

/** Claude Fable models are reported to refuse the whole run over one `anyOf` or `$ref` in a tool's schema. */
export const needsSimpleSchemas = (id: string): boolean => /^claude.*fable/.test(id)

/** If true, the model is reported to refuse a Run that resumes after a tool result with no new user message. */
export const mayRefuseResume = (id: string): boolean => isThirdParty(id) || id.startsWith("composer-2.5")

/** If true, the bare id runs, and is billed, as the fast variant unless the parameter `fast` says otherwise. */
export const isFastByDefault = (id: string): boolean => id === "composer-2.5"

/** Whether a context window of this many tokens is taken to need max mode, where the list does not say. */
export const needsMaxMode = (tokens: number): boolean => tokens >= 1e6

/**
 * The family and parameters of an id for which the service listed no variant. Only GPT ids have to be split.
 * `listedEffort` is what the catalog makes of the id.
 */
export const guessVariant = (
  id: string,
  listedEffort: Effort | undefined,
): Pick<Variant, "family" | "parameters"> | undefined => {
  const { base, suffix, effort, isFast, isThinking } = partsOf(id)
  if (!base.startsWith("gpt-") || suffix === undefined || isThinking) return undefined
  // In `gpt-5.1-codex-max`, "max" is part of the name. In `gpt-5.6-sol-max` it is the effort.
  if (effort === "max" && listedEffort !== "max" && !base.startsWith("gpt-5.6")) return undefined
  const reasoning = effort === "xhigh" && base === "gpt-5.5" ? "extra-high" : suffix
  return { family: isFast ? `${base}-fast` : base, parameters: effort === "none" ? {} : { reasoning } }
}
