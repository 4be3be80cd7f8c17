/** A runner's address, which is also its name in the cluster. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { type Names, unknownOption } from "@caretwire/agent/shared/Nearest"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"

export interface Address {
  readonly host: string
  readonly port: number
  readonly listenHost: string
}

type Given = { readonly [Name in keyof Address]?: Address[Name] | undefined }

const OPTIONS: Names<Address> = { host: true, port: true, listenHost: true }

/** The cluster writes a host into its SQL as it is. Node takes an empty one to mean every interface. */
const isHost = (host: unknown): boolean => typeof host === "string" && /^[\w.:%-]{1,240}$/.test(host)

const problemWith = ({ host, port, listenHost }: Address): string | undefined => {
  if (!isHost(host)) return "runner.host must be a host name or an IP address."
  if (!isHost(listenHost)) return "runner.listenHost must be a host name or an IP address."
  // Runners on several machines would all have this name, and each would take the others' locks for its own.
  if (/^[0.:]+$/.test(host))
    return `runner.host must be an address at which the other runners reach this one. To bind ${host}, set runner.listenHost.`
  return Number.isInteger(port) && port >= 0 && port <= 65535
    ? undefined
    : "runner.port must be a whole number from 0 to 65535."
}

export const addressOf = (given: Given): Effect.Effect<Address, AgentError> => {
  if (!Predicate.isObject(given)) return Effect.fail(invalidInput("runner must be an object, or false."))
  const { host = "127.0.0.1", port = 0, listenHost = host }: Given = given
  const address = { host, port, listenHost }
  const problem = unknownOption(given, OPTIONS, "runner.") ?? problemWith(address)
  return problem === undefined ? Effect.succeed(address) : Effect.fail(invalidInput(problem))
}
