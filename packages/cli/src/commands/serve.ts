import * as OpenAiServer from "@caretwire/adapters/OpenAiServer"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { Command } from "../Command.ts"
import { print } from "../output/print.ts"
import { withServices } from "../services.ts"

export const serve: Command = withServices(
  Effect.fnUntraced(function* (args) {
    const given = args.text("api-key")
    const { url, apiKey } = yield* OpenAiServer.make({
      port: args.number("port"),
      apiKey: given === undefined ? undefined : Redacted.make(given),
    })
    yield* print(`OPENAI_BASE_URL=${url}${given === undefined ? `\nOPENAI_API_KEY=${Redacted.value(apiKey)}` : ""}`)
    return yield* Effect.never
  }),
)
