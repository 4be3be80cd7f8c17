/** Asks the service for its two lists of models at once. Either is enough. */
import { create, toBinary } from "@bufbuild/protobuf"
import { AvailableModelsRequestSchema } from "@caretwire/protocol/shared/AiServerV1"
import * as Route from "@caretwire/protocol/shared/Route"
import type { Transport } from "@caretwire/transport/Transport"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import type { AgentError } from "../../AgentError.ts"
import { ownError } from "../errors/own.ts"
import { fromTransport } from "../errors/classify.ts"
import { readAvailable, readUsable, withDetails } from "./rows.ts"
import type { Catalog, Row } from "./types.ts"

export interface Discovery {
  readonly rows: ReadonlyArray<Row>
  readonly caveat: string | undefined
}

const badList = (message: string, cause?: unknown): AgentError => ownError({ _tag: "Protocol" }, message, { cause })

/** `earlier` supplies the details if the service does not give them this time. */
export const discover = Effect.fnUntraced(function* (
  transport: Transport["Service"],
  token: Redacted.Redacted<string>,
  deadline: Duration.Input,
  earlier: Catalog,
): Effect.fn.Return<Discovery, AgentError> {
  const ask = Effect.fnUntraced(function* (path: string, message: Uint8Array, read: typeof readUsable) {
    const reply = transport.unary({ path, message, token, deadlines: { call: deadline } })
    const bytes = yield* Effect.mapError(reply, (error) => fromTransport(error, transport.endpoint))
    const rows = yield* Effect.try({
      try: () => read(bytes),
      catch: (cause) => badList("The reply to model discovery is not a list of models.", cause),
    })
    return rows.length > 0 ? rows : yield* badList("The service listed no models.")
  }, Effect.result)

  const request = { useModelParameters: true, includeLongContextModels: true, doNotUseMarkdown: true }
  const [usable, available] = yield* Effect.all(
    [
      ask(Route.usableModels, new Uint8Array(), readUsable),
      ask(
        Route.availableModels,
        toBinary(AvailableModelsRequestSchema, create(AvailableModelsRequestSchema, request)),
        readAvailable,
      ),
    ],
    { concurrency: "unbounded" },
  )
  if (Result.isSuccess(usable)) {
    return Result.isSuccess(available)
      ? { rows: withDetails(usable.success, available.success), caveat: undefined }
      : {
          rows: withDetails(usable.success, earlier.models),
          caveat: `Context sizes and variants may be missing or old, since AvailableModels failed. ${available.failure.message}`,
        }
  }
  if (Result.isSuccess(available)) {
    const caveat = `The account may lack some of these models, since GetUsableModels failed. ${usable.failure.message}`
    return { rows: available.success, caveat }
  }
  // A refused token can be renewed, and must not be hidden behind an outage.
  return yield* available.failure.reason._tag === "Unauthenticated" ? available.failure : usable.failure
})
