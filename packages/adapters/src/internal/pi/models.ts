/** The catalog as pi lists it. Each wire id is a model, and a thinking level chooses its sibling with that effort. */
import * as Catalog from "@caretwire/agent/Catalog"
import type { ThinkingLevel } from "@earendil-works/pi-ai"
import type { ProviderModelConfig } from "@earendil-works/pi-coding-agent"
import { NO_COST } from "./usage.ts"

/** pi needs both numbers. These are its own defaults for a model that it does not know. */
const ASSUMED = { contextWindow: 128_000, maxTokens: 16_384 }

/** With thinking off, or at a level that the family lacks, the id is sent as it is. */
export const wireId = (catalog: Catalog.Catalog, id: string, level: ThinkingLevel | undefined): string =>
  (level && Catalog.withEffort(catalog, id, level)?.id) ?? id

/** `windows` holds the context windows that turns have reported, by the id that pi asked for. */
export const toModels = (
  catalog: Catalog.Catalog,
  windows: ReadonlyMap<string, number>,
  defaults: Catalog.Selection = {},
): Array<ProviderModelConfig> =>
  catalog.models.map((model) => {
    const { id, name, effort } = model
    const efforts = Catalog.efforts(catalog, id)
    const offered = (level: Catalog.Effort): string | null => (efforts.includes(level) ? level : null)
    const isMaxMode =
      defaults.maxMode === undefined ? model.isMaxMode : defaults.maxMode && model.supportsMaxMode !== false
    const listedWindow = (isMaxMode && !model.isMaxMode ? model.maxModeContextLimit : undefined) ?? model.contextLimit
    return {
      id,
      // pi has no field for it, and it costs more.
      name: isMaxMode ? `${name} (max mode)` : name,
      input: model.supportsImages === false ? ["text"] : ["text", "image"],
      cost: NO_COST,
      ...ASSUMED,
      contextWindow: windows.get(id) ?? listedWindow ?? ASSUMED.contextWindow,
      reasoning: efforts.length > 0,
      thinkingLevelMap: {
        minimal: offered("minimal"),
        low: offered("low"),
        // pi starts at medium and rounds up, which would turn a family's plain id into its dearer `high`.
        medium: effort === undefined ? "medium" : offered("medium"),
        high: offered("high"),
        xhigh: offered("xhigh"),
        max: offered("max"),
      },
    }
  })
