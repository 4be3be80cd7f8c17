/** A request that the guard has admitted, as a route's handler gets it. */
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import type { RequestLog } from "../RequestLog.ts"
import type { Reserve } from "./Budget.ts"
import type { State } from "./State.ts"

export interface Incoming {
  readonly request: HttpServerRequest
  readonly state: State
  readonly reserve: Reserve
  /** Adds to the request's log entry. */
  readonly note: (facts: Partial<RequestLog>) => void
}
