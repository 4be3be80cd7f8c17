/** From a caller's selection to the way in which a request names its model. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Result from "effect/Result"
import { DEFAULT_MODEL, guessVariant, isFastByDefault, needsMaxMode, wireId } from "./families.ts"
import { formatWindow, parseWindow, partsOf } from "./ids.ts"
import { effortsOf, find, listed, namedEffort, siblings } from "./siblings.ts"
import type { Catalog, Model, Selection, Variant } from "./types.ts"

/** The listed id goes in `model_details`; the base id and the parameters go in `requested_model`. */
export interface ModelChoice {
  readonly listedId: string
  readonly baseId: string
  readonly parameters: Readonly<Record<string, string>>
  /** If true, the request could also be sent with the listed id alone, which some accounts require. */
  readonly isDerived: boolean
  readonly isMaxMode: boolean
}

type Choosing<A> = Result.Result<A, string>

/**
 * What to send for a selection, or why the catalog has no such model. `mayDerive` is false once the service has refused
 * a family's name in place of the listed id.
 */
export const chooseModel = (catalog: Catalog, selection: Selection, mayDerive: boolean): Choosing<ModelChoice> =>
  Result.flatMap(chooseId(catalog, selection), (listedId) => {
    const model = listed(catalog, listedId)
    return Result.map(chooseMode(listedId, model, selection), ({ variant, isMaxMode, context }) => {
      const plain = { listedId, baseId: listedId, isDerived: false, isMaxMode }
      if (selection.modelParameters !== undefined) return { ...plain, parameters: selection.modelParameters }
      // These go with the listed id too, since the model would run at another price or size without them.
      const required = {
        ...(isFastByDefault(listedId) && { fast: String(selection.fast ?? false) }),
        ...(context !== undefined && { context }),
      }
      const derived = mayDerive ? (variant ?? guessVariant(listedId, model?.effort)) : undefined
      if (derived === undefined) return { ...plain, parameters: required }
      const [baseId, parameters] = [wireId(derived.family), { ...derived.parameters, ...required }]
      const isDerived = baseId !== listedId || Object.keys(parameters).length > Object.keys(required).length
      return { ...plain, baseId, parameters, isDerived }
    })
  })

/** The id with the effort and the speed that were asked for. An id that is not listed passes if it needs no change. */
const chooseId = (catalog: Catalog, selection: Selection): Choosing<string> => {
  const name = selection.model || DEFAULT_MODEL
  const model = selection.modelParameters === undefined ? find(catalog, name) : listed(catalog, wireId(name))
  const id = model?.id ?? wireId(name)
  const [ownEffort, isOwnFast] = [model?.effort ?? namedEffort(catalog, id), partsOf(id).isFast]
  const { effort = ownEffort, fast = isOwnFast } = selection
  if (effort === ownEffort && fast === isOwnFast) return Result.succeed(id)
  const candidates = siblings(catalog, id, fast)
  const sibling = candidates.find((other) => (other.effort ?? namedEffort(catalog, other.id)) === effort)
  if (sibling !== undefined) return Result.succeed(sibling.id)
  if (effort === ownEffort && isFastByDefault(id)) return Result.succeed(id)
  if (model === undefined && candidates.length === 0 && siblings(catalog, id, !fast).length === 0)
    return Result.fail(
      `The model ${name} is not listed, so its efforts and speeds are unknown. Give a whole id with no effort or fast option, or choose from \`caretwire models --refresh\`.`,
    )
  const [efforts, speed] = [effortsOf(candidates).join(", "), fast ? "fast" : "standard"]
  if (fast === isOwnFast)
    return Result.fail(
      `The model ${name} has no effort ${effort}. ${efforts ? `Choose from ${efforts}.` : "Leave the effort out."}`,
    )
  return Result.fail(
    efforts
      ? `The model ${name} has a ${speed} variant only with an effort of ${efforts}. Choose one of those.`
      : `The model ${name} has no ${speed} variant. Leave the fast option out.`,
  )
}

interface Mode {
  readonly variant: Variant | undefined
  readonly isMaxMode: boolean
  /** The value of the `context` parameter, if the caller's window needs one. */
  readonly context?: string | undefined
}

const chooseMode = (id: string, model: Model | undefined, { maxMode, context }: Selection): Choosing<Mode> => {
  const variants = model?.variants ?? []
  const inMode = (candidates: ReadonlyArray<Variant>): Variant | undefined =>
    candidates.find(({ isMaxMode }) => isMaxMode === maxMode) ?? candidates[0]
  if (maxMode && model?.supportsMaxMode === false) return Result.fail(`The model ${id} has no max mode. Leave it out.`)
  if (context === undefined)
    return Result.succeed({ variant: inMode(variants), isMaxMode: maxMode ?? model?.isMaxMode ?? false })

  const tokens = parseWindow(context)
  if (tokens === undefined) return Result.fail(`The context must be a size such as 1m or 300k, not "${context}".`)
  const windows = windowsOf(model)
  const offered = windows.filter((window) => window.tokens === tokens)
  if (windows.length > 0 && offered.length === 0) {
    const sizes = [...new Set(windows.map((window) => formatWindow(window.tokens)))].join(", ")
    return Result.fail(`The model ${id} has no context window of ${context}. Choose from ${sizes}.`)
  }
  const mode: Mode = offered.find(({ isMaxMode }) => isMaxMode === maxMode) ??
    offered[0] ?? {
      // The list gives no sizes, so the service has to judge.
      variant: inMode(variants),
      isMaxMode: maxMode ?? (model?.isMaxMode || needsMaxMode(tokens)),
      context: formatWindow(tokens),
    }
  return mode.isMaxMode && maxMode === false
    ? Result.fail(`The model ${id} has a context window of ${context} only in max mode. Leave maxMode out.`)
    : Result.succeed({ ...mode, isMaxMode: maxMode ?? mode.isMaxMode })
}

/** Each context window that the list gives for a model, and how to ask for it. */
const windowsOf = (model: Model | undefined): Array<Mode & { readonly tokens: number }> => {
  if (model === undefined) return []
  const { variants = [], contextLimit, maxModeContextLimit } = model
  const named = variants.map((variant) => {
    const context = variant.parameters["context"]
    return { variant, isMaxMode: variant.isMaxMode, context, tokens: parseWindow(context) }
  })
  // Without a `context` parameter, max mode alone sets the window.
  const implied = [
    { variant: variants[0], isMaxMode: model.isMaxMode, tokens: contextLimit },
    {
      variant: variants.find(({ isMaxMode }) => isMaxMode) ?? variants[0],
      isMaxMode: true,
      tokens: maxModeContextLimit,
    },
  ]
  return (named.some(({ tokens }) => tokens !== undefined) ? named : implied).flatMap(({ tokens, ...mode }) =>
    tokens === undefined ? [] : [{ ...mode, tokens }],
  )
}

/** The choice in words, for an error. */
export const describeChoice = ({ listedId, baseId, parameters }: ModelChoice): string => {
  const settings = Object.entries(parameters).map(([id, value]) => ` ${id}=${value}`)
  return baseId === listedId && settings.length === 0 ? listedId : `${listedId} (as ${baseId}${settings.join("")})`
}

/** The fields of a run request that name the model. */
export const modelFields = ({
  listedId: id,
  baseId,
  parameters,
  isMaxMode,
}: ModelChoice): Pick<MessageInitShape<typeof AgentV1.AgentRunRequestSchema>, "modelDetails" | "requestedModel"> => ({
  modelDetails: { modelId: id, displayModelId: id, displayName: id, ...(isMaxMode && { maxMode: true }) },
  requestedModel: {
    modelId: baseId,
    maxMode: isMaxMode,
    parameters: Object.entries(parameters).map(([id, value]) => ({ id, value })),
  },
})
