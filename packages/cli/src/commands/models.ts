import * as Catalog from "@caretwire/agent/Catalog"
import { Models } from "@caretwire/agent/Models"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { print, printJson, warn } from "../output/print.ts"
import { table } from "../output/table.ts"
import { withServices } from "../services.ts"

const origin = ({ source, fetchedAt }: Catalog.Catalog): string => {
  if (source === "bundled") return "This is the bundled list of November 2026, which may be out of date."
  return source === "live" ? "This list is live." : `This list was cached at ${new Date(fetchedAt ?? 0).toISOString()}.`
}

const HEADINGS = ["FAMILY", "ID", "VARIANT", "CONTEXT", "IMAGES", "MAX MODE", "NAME"]

const yesOrNo = (flag: boolean | undefined): string => (flag === undefined ? "" : flag ? "yes" : "no")
const size = (tokens: number | undefined): string => (tokens === undefined ? "" : Catalog.formatContext(tokens))

/** An empty cell is one about which the service said nothing. */
const cellsOf = (model: Catalog.Model): Array<string> => [
  model.id,
  [model.effort, model.isFast && "fast", model.isThinking && "thinking"].filter(Boolean).join(", "),
  size(model.contextLimit),
  yesOrNo(model.supportsImages),
  model.isMaxMode
    ? "on"
    : (model.supportsMaxMode !== false && size(model.maxModeContextLimit)) || yesOrNo(model.supportsMaxMode),
  model.name === model.id ? "" : model.name,
]

export const models: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const catalog = yield* Models.use((service) => service.list({ refresh: args.has("refresh") }))
    if (args.has("json")) return yield* printJson(catalog)
    const rows = Catalog.families(catalog).flatMap((family) =>
      family.models.map((model, index) => [index === 0 ? family.name : "", ...cellsOf(model)]),
    )
    const shown = [...HEADINGS.keys()].filter((column) => rows.some((row) => row[column] !== ""))
    yield* print(table([HEADINGS, ...rows].map((row) => row.filter((_, column) => shown.includes(column)))))
    return yield* warn([origin(catalog), catalog.problem, catalog.caveat].filter(Boolean).join(" "))
  }),
)
