/** Reads the replies of the two discovery calls, and joins them. */
import { fromBinary } from "@bufbuild/protobuf"
import { GetUsableModelsResponseSchema } from "@caretwire/protocol/AgentV1"
import { type AvailableModel, AvailableModelsResponseSchema } from "@caretwire/protocol/shared/AiServerV1"
import { wireId } from "./families.ts"
import { parseWindow } from "./ids.ts"
import type { Details, Row, Variant } from "./types.ts"

/** The ids that the account may use. Throws if the bytes are no such reply. */
export const readUsable = (bytes: Uint8Array): Array<Row> =>
  fromBinary(GetUsableModelsResponseSchema, bytes)
    .models.filter((model) => model.modelId !== "")
    .map((model) => ({
      id: model.modelId,
      name: model.displayName || model.displayNameShort || model.displayModelId || model.aliases[0] || model.modelId,
      hasThinking: model.thinkingDetails !== undefined,
      isMaxMode: model.maxMode ?? false,
    }))

/** The ids of every family, with their details. The account may lack some. Throws if the bytes are no such reply. */
export const readAvailable = (bytes: Uint8Array): Array<Row> =>
  fromBinary(AvailableModelsResponseSchema, bytes)
    .models.filter((family) => family.name !== "" && family.supportsAgent !== false)
    .flatMap(rowsOf)

const rowsOf = (family: AvailableModel): Array<Row> => {
  const byId = new Map<string, Array<Variant>>()
  for (const { legacySlug, parameterValues, isMaxMode, isDefaultMaxConfig, isDefaultNonMaxConfig } of family.variants) {
    if (!legacySlug) continue
    const variants = byId.get(legacySlug) ?? []
    variants.push({
      family: family.name,
      parameters: Object.fromEntries(parameterValues.map(({ id, value }) => [id, value])),
      isMaxMode,
      isDefault: (family.supportsNonMaxMode === false ? isDefaultMaxConfig : isDefaultNonMaxConfig) ?? false,
    })
    byId.set(legacySlug, variants)
  }
  if (byId.size === 0) byId.set(family.name, [])
  return [...byId].map(([id, variants]) => rowOf(family, wireId(id), variants))
}

const rowOf = (family: AvailableModel, id: string, unsorted: ReadonlyArray<Variant>): Row => {
  // Max mode costs more, so it is the usual variant only where there is no other.
  const variants = unsorted.toSorted(
    (a, b) => Number(a.isMaxMode) - Number(b.isMaxMode) || Number(b.isDefault) - Number(a.isDefault),
  )
  const [usual, inMaxMode] = [variants[0], variants.find(({ isMaxMode }) => isMaxMode)]
  const isMaxMode = family.supportsNonMaxMode === false || (usual?.isMaxMode ?? false)
  const maxModeContextLimit = windowOf(inMaxMode) ?? (family.contextTokenLimitForMaxMode || undefined)
  return {
    id,
    name: family.clientDisplayName || id,
    hasThinking: usual?.parameters["thinking"] === "true",
    isMaxMode,
    contextLimit:
      windowOf(usual) ?? (isMaxMode ? maxModeContextLimit : undefined) ?? (family.contextTokenLimit || undefined),
    maxModeContextLimit,
    supportsImages: family.supportsImages,
    supportsMaxMode: isMaxMode || inMaxMode !== undefined || family.supportsMaxMode,
    variants: usual && variants,
  }
}

const windowOf = (variant: Variant | undefined): number | undefined => parseWindow(variant?.parameters["context"])

/** The account's ids, each with what `described` says of it. A variant knows better than the id's row about max mode. */
export const withDetails = (
  usable: ReadonlyArray<Row>,
  described: ReadonlyArray<Details & Pick<Row, "id" | "isMaxMode">>,
): Array<Row> => {
  const byId = new Map(described.map((details) => [details.id, details]))
  return usable.map((row) => {
    const details = byId.get(row.id)
    if (details === undefined) return row
    const { contextLimit, maxModeContextLimit, supportsImages, supportsMaxMode, variants } = details
    const isMaxMode = variants === undefined ? row.isMaxMode : details.isMaxMode
    return { ...row, isMaxMode, contextLimit, maxModeContextLimit, supportsImages, supportsMaxMode, variants }
  })
}
