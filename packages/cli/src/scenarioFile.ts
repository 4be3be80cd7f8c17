/** Reads the scenario file that `--scenario` names. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as UserJson from "@caretwire/agent/shared/UserJson"
import { Scenario } from "@caretwire/simulator/Scenario"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { MAX_DOCUMENT_MIB, readText } from "./files.ts"
import { warn } from "./output/print.ts"

/** A key that means nothing is most likely mistyped. It gets a warning, since a file may also keep notes in one. */
export const readScenario = Effect.fnUntraced(function* (file: string): Effect.fn.Return<Scenario, AgentError> {
  const text = yield* readText(file, MAX_DOCUMENT_MIB)
  const scenario = yield* UserJson.decode(Scenario, file, text)
  const json = yield* UserJson.decode(Schema.Unknown, file, text)
  yield* Effect.catch(Schema.decodeUnknownEffect(Scenario)(json, { onExcessProperty: "error" }), ({ message }) =>
    warn(`${file} has a key that the simulator ignores. ${message.replace(/\s+/g, " ")}`),
  )
  return scenario
})
