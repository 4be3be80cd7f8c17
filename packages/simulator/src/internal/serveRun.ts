import * as Code from "@caretwire/protocol/Code"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Reply } from "../Scenario.ts"
import { NOT_LOGGED_IN } from "./Accounts.ts"
import { improvise } from "./improvise.ts"
import { fetchContext, fetchHistory, logRequest } from "./opening.ts"
import { Outlet } from "./Outlet.ts"
import type { Peer } from "./Peer.ts"
import { end, Player } from "./Player.ts"
import { type Refusal, refuseRequest } from "./refusals.ts"
import type { Wire } from "./wire.ts"

export interface RunSetting {
  readonly models: ReadonlyArray<string> | undefined
  readonly isAuthorised: boolean
  readonly expireToken: () => void
  readonly takeReply: (prompt: string) => Reply | undefined
}

/** One Run, from its request to its end. As the real service may, it sends no headers before it has the request. */
export const serveRun = (peer: Peer, wire: Wire, setting: RunSetting): Effect.Effect<void> => {
  const { log } = peer
  const outlet = new Outlet(wire)
  return Effect.gen(function* (): Effect.fn.Return<void, Refusal> {
    const request = yield* Deferred.await(peer.opening)
    logRequest(log, request)
    if (!setting.isAuthorised) return yield* end(outlet, { type: "error", kind: "NOT_LOGGED_IN", ...NOT_LOGGED_IN })
    const refused = refuseRequest(request, log, setting.models)
    if (refused !== undefined) return yield* Effect.fail(refused)

    // A resume has its prompt in the history, so that must be fetched before a reply can be chosen.
    if (log.isResume) yield* fetchHistory(peer, outlet, request)
    const reply = setting.takeReply(log.prompt)
    if (reply?.http !== undefined) {
      if (log.isResume) return yield* end(outlet, { type: "error", code: Code.fromHttpStatus(reply.http.status) })
      log.played.push("http")
      wire.respond(reply.http.status, reply.http.headers ?? {})
      return wire.end(Buffer.from(reply.http.body ?? ""))
    }
    outlet.shape(reply ?? {})
    if (!reply?.isBare) {
      if (!log.isResume) yield* fetchHistory(peer, outlet, request)
      yield* fetchContext(peer, outlet)
    }
    const player = new Player({ peer, outlet, wire, expireToken: setting.expireToken })
    return yield* player.play(reply ?? { steps: improvise(log) })
  }).pipe(
    Effect.catch(({ why, error }) => {
      log.violations.push(why)
      return end(outlet, error)
    }),
    Effect.catchDefect((defect) =>
      end(outlet, { type: "error", code: "unknown", message: `The simulator failed: ${String(defect)}` }),
    ),
  )
}
