/** The simulated account's models: the two lists that a client can ask for, and the requests that are refused. */
import { create, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"
import type { RunLog } from "../RunLog.ts"
import type { Family, Scenario } from "../Scenario.ts"
import { type Refusal, refusal } from "./refusals.ts"

const KNOWN_VENDOR = /^(default$|composer|claude|gpt|gemini|grok|kimi|cursor-grok-|glm-|muse-spark-)/

/** Their figures are examples, and not the service's. */
const DEFAULT_FAMILIES: ReadonlyArray<Family> = [
  {
    name: "composer-2.5",
    contextTokens: 200_000,
    supportsImages: true,
    variants: [
      { id: "composer-2.5", parameters: { fast: "false" } },
      { id: "composer-2.5-fast", parameters: { fast: "true" } },
    ],
  },
  {
    name: "gpt-5.6-sol",
    contextTokens: 300_000,
    maxModeContextTokens: 1_000_000,
    supportsImages: true,
    variants: ["medium", "low", "high", "max"].flatMap((reasoning) => [
      { id: `gpt-5.6-sol-${reasoning}`, parameters: { reasoning, context: "300k" } },
      { id: `gpt-5.6-sol-${reasoning}`, parameters: { reasoning, context: "1m" }, isMaxMode: true },
    ]),
  },
]

/** Listed with no family, so that clients also meet ids that they must take apart themselves. */
const DEFAULT_LONE_IDS = [
  "composer-2",
  "composer-2-fast",
  "claude-4.5-sonnet",
  "claude-4.5-sonnet-thinking",
  "gpt-5.4-low",
  "gpt-5.4-medium",
  "gpt-5.4-high",
  "gpt-5.4-high-fast",
]

const idsIn = (families: ReadonlyArray<Family>): Array<string> => [
  ...new Set(families.flatMap(({ variants }) => variants.map(({ id }) => id))),
]

const familiesOf = ({ families, models }: Scenario): ReadonlyArray<Family> =>
  families ?? (models ? [] : DEFAULT_FAMILIES)

/** Undefined where the scenario leaves the account's models open. */
const statedIds = ({ families, models }: Scenario): ReadonlyArray<string> | undefined =>
  models ?? (families && idsIn(families))

export const usableModels = (scenario: Scenario): Uint8Array => {
  const ids = statedIds(scenario) ?? ["default", ...idsIn(DEFAULT_FAMILIES), ...DEFAULT_LONE_IDS]
  const schema = AgentV1.GetUsableModelsResponseSchema
  return toBinary(schema, create(schema, { models: ids.map((modelId) => ({ modelId, displayName: modelId })) }))
}

/** The variants come only if the request asks for parameters. */
export const availableModels = (scenario: Scenario, request: AiServerV1.AvailableModelsRequest): Uint8Array => {
  const models = familiesOf(scenario).map(({ name, contextTokens, maxModeContextTokens, supportsImages, variants }) => {
    const [usual, max] = [variants.find((one) => !one.isMaxMode), variants.find((one) => one.isMaxMode)]
    return {
      name,
      supportsAgent: true,
      supportsMaxMode: max !== undefined,
      supportsNonMaxMode: usual !== undefined,
      ...(supportsImages !== undefined && { supportsImages }),
      ...(contextTokens !== undefined && { contextTokenLimit: contextTokens }),
      ...(maxModeContextTokens !== undefined && { contextTokenLimitForMaxMode: maxModeContextTokens }),
      variants: (request.useModelParameters ? variants : []).map((variant) => ({
        legacySlug: variant.id,
        displayName: variant.id,
        isMaxMode: variant.isMaxMode ?? false,
        isDefaultNonMaxConfig: variant === usual,
        isDefaultMaxConfig: variant === max,
        parameterValues: Object.entries(variant.parameters).map(([id, value]) => ({ id, value })),
      })),
    }
  })
  const schema = AiServerV1.AvailableModelsResponseSchema
  return toBinary(schema, create(schema, { models }))
}

/** The listed ids that a request's model and parameters may stand for. */
const idsAskedFor = ({ model, parameters }: RunLog, scenario: Scenario): Array<string> => {
  const effort = parameters["reasoning"] ?? parameters["effort"]
  const variants = familiesOf(scenario)
    .flatMap((family) => (family.name === model ? family.variants : []))
    .filter((variant) => Object.entries(variant.parameters).every(([id, value]) => parameters[id] === value))
  return [model, model.replace(/(-fast)?$/, `-${effort}$1`), ...variants.map(({ id }) => id)]
}

/** A variant is sent as its family with parameters, but a scenario may name it as its user did. */
export const namesOfModel = (request: AgentV1.AgentRunRequest, log: RunLog, scenario: Scenario): Array<string> => [
  ...idsAskedFor(log, scenario),
  ...(request.modelDetails ? [request.modelDetails.modelId] : []),
  ...(log.model === "default" ? ["auto"] : []),
]

export const refuseModel = (log: RunLog, scenario: Scenario): Refusal | undefined => {
  const { model } = log
  const asked = idsAskedFor(log, scenario)
  const [, suggestedModel] = Object.entries(scenario.retiredModels ?? {}).find(([id]) => asked.includes(id)) ?? []
  if (suggestedModel !== undefined) {
    const { why, error } = refusal(`the model ${model} is retired`, "invalid_argument")
    const texts = { title: `${model} is retired`, detail: `Its successor is ${suggestedModel}.` }
    return { why, error: { ...error, ...texts, kind: "MODEL_NO_LONGER_SUPPORTED", isRetryable: false, suggestedModel } }
  }
  const stated = statedIds(scenario)
  const isKnown = stated === undefined ? KNOWN_VENDOR.test(model) : asked.some((id) => stated.includes(id))
  return isKnown ? undefined : refusal(`the model ${model} is not listed`, "not_found")
}
