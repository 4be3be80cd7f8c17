/** How a failure reaches the editor: as a reason to stop, or as a JSON-RPC error. */
import { RequestError, type StopReason } from "@agentclientprotocol/sdk"
import type { AgentError } from "@caretwire/agent/AgentError"
import { factsOf } from "@caretwire/agent/shared/HostErrors"
import * as Cause from "effect/Cause"
import * as Option from "effect/Option"

export type Failure = AgentError | RequestError

type ByReason<A> = Partial<Record<AgentError["reason"]["_tag"], A>>

const STOP_REASONS: ByReason<StopReason> = {
  Cancelled: "cancelled",
  CallLimit: "max_turn_requests",
  ContextOverflow: "max_tokens",
  ContentBlocked: "refusal",
}

const ERRORS: ByReason<"authRequired" | "invalidParams"> = {
  Unauthenticated: "authRequired",
  InvalidInput: "invalidParams",
  UnknownModel: "invalidParams",
}

export const stopReasonOf = ({ reason }: AgentError): StopReason | undefined => STOP_REASONS[reason._tag]

export const toRequestError = (cause: Cause.Cause<Failure>): RequestError => {
  const error = Option.getOrUndefined(Cause.findErrorOption(cause))
  if (error instanceof RequestError) return error
  // The message goes without the protocol's prefix, since a spent quota is no "Internal error".
  if (error)
    return new RequestError(
      RequestError[ERRORS[error.reason._tag] ?? "internalError"]().code,
      error.message,
      factsOf(error),
    )
  return Cause.hasInterruptsOnly(cause)
    ? RequestError.requestCancelled()
    : RequestError.internalError(undefined, "see the agent's log")
}
