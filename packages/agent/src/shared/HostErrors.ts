/** What adapters and the gateway refuse, and what every host is told about a failure. */
import * as Effect from "effect/Effect"
import { AgentError } from "../AgentError.ts"
import { invalidInput } from "../internal/errors/own.ts"

export { invalidInput }

/** Runs a translation of a host's request, which throws at a request that makes no sense. */
export const translating = <A>(translate: () => A): Effect.Effect<A, AgentError> =>
  Effect.try({
    try: translate,
    catch: (cause) =>
      cause instanceof AgentError ? cause : invalidInput(`The request cannot be read: ${String(cause)}`, cause),
  })

/** An alias, because an interface would not count as JSON in the hosts' types. */
export type ErrorFacts = {
  readonly reason: AgentError["reason"]["_tag"]
  readonly code: AgentError["code"]
  readonly isRetryable: boolean
  readonly requestId: string | null
}

/** For hosts whose errors have no room for an `AgentError`. */
export const factsOf = ({ reason, code, isRetryable, requestId }: AgentError): ErrorFacts => ({
  reason: reason._tag,
  code,
  isRetryable,
  requestId: requestId ?? null,
})
