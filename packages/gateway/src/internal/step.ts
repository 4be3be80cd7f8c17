/** Serves one request of any protocol as one step. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { parseEffort } from "@caretwire/agent/Catalog"
import { inputTokens } from "@caretwire/agent/shared/HostUsage"
import * as HostStep from "@caretwire/agent/shared/HostStep"
import type { Steps } from "@caretwire/agent/Steps"
import * as Arr from "effect/Array"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { eventStream } from "./eventStream.ts"
import type { Incoming } from "./Incoming.ts"
import { readJson, translate } from "./body.ts"
import { rememberWindow, resolveAlias } from "./models.ts"
import type { Protocol } from "./Protocol.ts"
import { fromAgent, hidingDefects, type Refusal } from "./Refusal.ts"

/** A header takes neither any character nor any length. */
const ignoredHeader = (names: ReadonlyArray<string>): Record<string, string> =>
  names.length === 0
    ? {}
    : {
        "x-caretwire-ignored": names
          .join(", ")
          .replace(/[^ -~]/g, "?")
          .slice(0, 1024),
      }

const MAX_WARNINGS = 32

/** The names come from the client, and go back to it and into the log. */
const warnable = (names: ReadonlyArray<string>): Array<string> =>
  [...new Set(names)].slice(0, MAX_WARNINGS).map((name) => name.slice(0, 100))

const droppedWarning = (kind: string): HostStep.End["notices"][number] => ({
  kind: "warning",
  text: `Only the API's own vendor can serve "${kind}", so it was dropped.`,
})

export const serveStep = Effect.fnUntraced(function* (
  protocol: Protocol,
  incoming: Incoming,
): Effect.fn.Return<HttpServerResponse.HttpServerResponse, Refusal, Steps | Scope.Scope> {
  const { state, note, share } = incoming
  const translation = yield* protocol(yield* readJson(incoming), state)
  // A small request can name a long history that the gateway remembers.
  yield* share.reserve(yield* translate(() => HostStep.bytesOf(translation.request)))
  const model = resolveAlias(state, translation.model)
  const { effort } = translation
  const [ignored, replaced] = [warnable(translation.ignored), warnable(translation.replaced)]
  const defaultEffort = parseEffort(effort ?? undefined)
  const call = {
    request: { ...translation.request, model, defaultEffort },
    ignored: effort && defaultEffort === undefined ? [...ignored, `effort=${effort}`] : ignored,
    replaced,
  }
  const dropped = warnable(translation.dropped)
  const headers = ignoredHeader([...call.ignored, ...dropped, ...replaced])
  note({ model })

  const finish = (end: HostStep.End): HostStep.End => {
    const notices = [...dropped.map(droppedWarning), ...end.notices]
    const warnings = notices.filter(({ kind }) => kind === "warning").map(({ text }) => text)
    note({ promptTokens: inputTokens(end).total, outputTokens: end.usage.outputTokens, warnings })
    rememberWindow(state, model, end.usage.contextLimit)
    return { ...end, notices }
  }
  const supervised = <A>(step: Effect.Effect<A, AgentError, Steps>): Effect.Effect<A, Refusal, Steps> =>
    step.pipe(
      Effect.mapError(fromAgent),
      hidingDefects,
      Effect.raceFirst(Deferred.await(state.closed)),
      Effect.tapError(({ code }) => Effect.sync(() => note({ error: code }))),
    )

  const output = Stream.mapArrayEffect(HostStep.stream(call), (parts) =>
    Effect.map(share.extend(HostStep.bytesOfOutput(parts)), () =>
      Arr.map(parts, (part) => (part.type === "finish" ? finish(part) : part)),
    ),
  )

  if (translation.events === undefined) {
    return HttpServerResponse.jsonUnsafe(translation.whole(yield* supervised(HostStep.collect(output))), { headers })
  }
  const body = yield* eventStream((send) => supervised(Stream.runForEachArray(output, send)), translation.events)
  return HttpServerResponse.stream(body, {
    contentType: "text/event-stream",
    // The second header keeps nginx from holding events back.
    headers: { ...headers, "cache-control": "no-cache", "x-accel-buffering": "no" },
  })
})
