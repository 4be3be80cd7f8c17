import { create, toBinary } from "@bufbuild/protobuf"
import { AvailableModelsResponseSchema as Response } from "@caretwire/protocol/shared/AiServerV1"

/** A reply to AvailableModels. */
export const available = (...models) => toBinary(Response, create(Response, { models }))

export const variant = (legacySlug, parameters, more = {}) => ({
  legacySlug,
  parameterValues: Object.entries(parameters).map(([id, value]) => ({ id, value })),
  ...more,
})

export const sage = {
  name: "sage",
  supportsImages: true,
  contextTokenLimit: 200_000,
  variants: [
    variant("sage-high", { effort: "high", context: "1m" }, { isMaxMode: true }),
    variant("sage-high", { effort: "high", context: "300k" }, { isDefaultNonMaxConfig: true }),
    variant("sage-low", { effort: "low", context: "300k" }),
    variant("sage-low-fast", { effort: "low", context: "300k", fast: "true" }),
  ],
}
