import * as Catalog from "@caretwire/agent/Catalog"
import { Models } from "@caretwire/agent/Models"
import * as Effect from "effect/Effect"
import type { Command } from "../Command.ts"
import { print, printJson, warn } from "../output/print.ts"
import { table } from "../output/table.ts"
import { withServices } from "../services.ts"

const origin = ({ source, fetchedAt }: Catalog.Catalog): string => {
  if (source === "bundled") return "This is the bundled list, which may be out of date."
  return source === "live" ? "This list is live." : `This list was cached at ${new Date(fetchedAt ?? 0).toISOString()}.`
}

export const models: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const catalog = yield* Models.use((service) => service.list({ refresh: args.has("refresh") }))
    if (args.has("json")) return yield* printJson(catalog)
    const rows = Catalog.families(catalog).flatMap((family) =>
      family.models.map(({ id, name, effort, isFast, isThinking }, index) => [
        index === 0 ? family.name : "",
        id,
        [effort, isFast && "fast", isThinking && "thinking"].filter(Boolean).join(", "),
        name === id ? "" : name,
      ]),
    )
    yield* print(table([["FAMILY", "ID", "VARIANT", "NAME"], ...rows]))
    return yield* warn([origin(catalog), catalog.problem].filter(Boolean).join(" "))
  }),
)
