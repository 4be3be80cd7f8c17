/** What the routes of one gateway share: its checked settings, and the little that it remembers. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { Settings } from "../Settings.ts"
import { Budget } from "./Budget.ts"
import type { Refusal } from "./Refusal.ts"
import { ResponseMemory } from "./responses/ResponseMemory.ts"

export interface State extends Settings {
  readonly maxBodyBytes: number
  readonly budget: Budget
  readonly responses: ResponseMemory
  /** The context windows that steps have reported, by model id. */
  readonly windows: Map<string, number>
  /** Fails when running steps must end. */
  readonly closed: Deferred.Deferred<never, Refusal>
}

export const make = Effect.fnUntraced(function* (settings: Settings): Effect.fn.Return<State, AgentError> {
  const { maxBodyBytes = 32 << 20, maxBytesInProgress = 64 << 20 } = settings
  const { maxStoredResponses = 1000, maxStoredBytes = 64 << 20 } = settings
  if (!/^[!-~]+$/.test(Redacted.value(settings.apiKey))) {
    return yield* invalidInput("The server's API key must be one or more visible ASCII characters.")
  }
  if (!(maxBodyBytes > 0)) return yield* invalidInput("maxBodyBytes must be above zero.")
  if (!(maxBytesInProgress > 0)) return yield* invalidInput("maxBytesInProgress must be above zero.")
  if (!(maxStoredResponses >= 0 && maxStoredBytes >= 0)) {
    return yield* invalidInput("maxStoredResponses and maxStoredBytes must be zero or more.")
  }
  for (const [name, id] of Object.entries(settings.modelAliases ?? {})) {
    if (name === "" || id === "" || name.slice(0, -1).includes("*")) {
      return yield* invalidInput(
        `The model alias "${name}=${id}" needs a name and an id, and * only at the name's end.`,
      )
    }
  }
  return {
    ...settings,
    maxBodyBytes: Math.min(Math.floor(maxBodyBytes), Number.MAX_SAFE_INTEGER),
    budget: new Budget(Math.ceil(maxBytesInProgress)),
    responses: new ResponseMemory(maxStoredResponses, maxStoredBytes),
    windows: new Map(),
    closed: yield* Deferred.make<never, Refusal>(),
  }
})
