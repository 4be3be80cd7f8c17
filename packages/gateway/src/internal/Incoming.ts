/** A request that the guard has admitted, as a route's handler gets it. */
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import type { RequestLog } from "../RequestLog.ts"
import type { Share } from "./Budget.ts"
import type { State } from "./State.ts"

export interface Incoming {
  readonly request: HttpServerRequest
  readonly state: State
  readonly share: Share
  /** Adds to the request's log entry. */
  readonly note: (facts: Partial<RequestLog>) => void
}
