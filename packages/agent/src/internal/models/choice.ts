/** How a request names its model. */
import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Catalog } from "../../Catalog.ts"

/** The listed id goes in `model_details`; the base id and the parameters go in `requested_model`. */
export interface ModelChoice {
  readonly listedId: string
  readonly baseId: string
  readonly parameters: Readonly<Record<string, string>>
  /** Whether the base id is our own reading of the listed one, which some accounts refuse. */
  readonly isDerived: boolean
  readonly isMaxMode: boolean
}

/** `max` is left out: in `gpt-5.1-codex-max` it is part of the name. */
const GPT_EFFORT = /^(gpt-.+)-(none|low|medium|high|xhigh)(-fast)?$/

/** `parameters` are the caller's own; `mayDerive` is false once the derived form was refused. */
export const chooseModel = (
  listedId: string,
  catalog: Catalog,
  parameters: Readonly<Record<string, string>> | undefined,
  mayDerive: boolean,
): ModelChoice => {
  const row = catalog.models.find((model) => model.id === listedId)
  const plain = { listedId, baseId: listedId, parameters: {}, isDerived: false, isMaxMode: row?.isMaxMode ?? false }
  if (parameters !== undefined) return { ...plain, parameters }
  // Without this, the standard model runs, and is billed, as the fast one.
  if (listedId === "composer-2.5") return { ...plain, parameters: { fast: "false" } }
  const [, base, effort, fast = ""] = GPT_EFFORT.exec(listedId) ?? []
  if (!mayDerive || base === undefined || effort === undefined) return plain
  return { ...plain, baseId: base + fast, parameters: effort === "none" ? {} : { reasoning: effort }, isDerived: true }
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
