/** The catalog as pi lists it. Each wire id is a model, and a thinking level chooses its sibling with that effort. */
import * as Catalog from "@caretwire/agent/Catalog"
import type { ThinkingLevel } from "@earendil-works/pi-ai"
import type { ProviderModelConfig } from "@earendil-works/pi-coding-agent"
import { effortOf } from "@caretwire/agent/shared/HostStep"
import { NO_COST } from "./usage.ts"

/** pi needs both numbers and discovery gives neither, so these are pi's own defaults for a model that it does not know. */
const ASSUMED = { contextWindow: 128_000, maxTokens: 16_384 }

/** With thinking off, or at a level that the family lacks, the id is sent as it is. */
export const wireId = (catalog: Catalog.Catalog, id: string, level: ThinkingLevel | undefined): string => {
  const effort = effortOf(level)
  return (effort && Catalog.withEffort(catalog, id, effort)?.id) ?? id
}

/** `windows` holds the context windows that turns have reported, by the id that pi asked for. */
export const toModels = (catalog: Catalog.Catalog, windows: ReadonlyMap<string, number>): Array<ProviderModelConfig> =>
  catalog.models.map(({ id, name, effort }) => {
    const efforts = Catalog.efforts(catalog, id)
    const offered = (level: Catalog.Effort): string | null => (efforts.includes(level) ? level : null)
    return {
      id,
      name,
      input: ["text", "image"],
      cost: NO_COST,
      ...ASSUMED,
      contextWindow: windows.get(id) ?? ASSUMED.contextWindow,
      reasoning: efforts.length > 0,
      thinkingLevelMap: {
        minimal: null,
        low: offered("low"),
        // pi starts at medium and rounds up, which would turn a family's plain id into its dearer `high`.
        medium: effort === undefined ? "medium" : offered("medium"),
        high: offered("high"),
        xhigh: offered("xhigh"),
        max: offered("max"),
      },
    }
  })
