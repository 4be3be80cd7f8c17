/** What the server answers to a request that it has admitted. */
import type { IncomingMessage, ServerResponse } from "node:http"
import type { AgentError } from "@caretwire/agent/AgentError"
import { Models } from "@caretwire/agent/Models"
import type { Steps } from "@caretwire/agent/Steps"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as HostStep from "@caretwire/agent/shared/HostStep"
import { endEvents, readJson, sendEvents, sendJson } from "./http.ts"
import { fromAgent, type Refusal, refusal } from "./Refusal.ts"
import { readChatRequest } from "./request.ts"
import { toChunks, toCompletion } from "./response.ts"

const complete = Effect.fnUntraced(function* (
  body: unknown,
  response: ServerResponse,
): Effect.fn.Return<void, AgentError, Steps> {
  const request = yield* readChatRequest(body)
  const { call } = request
  if (call.ignored.length > 0) response.setHeader("x-caretwire-ignored", call.ignored.join(", "))
  if (!request.isStreamed) return sendJson(response, 200, toCompletion(request, yield* HostStep.run(call)))
  yield* HostStep.stream(call).pipe(
    Stream.map(toChunks(request)),
    Stream.flattenIterable,
    Stream.runForEachArray((chunks) => sendEvents(response, chunks)),
  )
  endEvents(response)
})

const describeModels = Effect.fnUntraced(function* (
  id: string | undefined,
  response: ServerResponse,
): Effect.fn.Return<void, Refusal, Models> {
  const { models, source, problem } = yield* Models.use((service) => Effect.mapError(service.list(), fromAgent))
  // The service gives no dates, and clients require the field.
  const data = models.map((model) => ({ id: model.id, object: "model", created: 0, owned_by: "cursor" }))
  if (id === undefined) return sendJson(response, 200, { object: "list", data, cursor: { source, problem } })
  const model = data.find((candidate) => encodeURIComponent(candidate.id) === id)
  if (model === undefined) return yield* Effect.fail(refusal(404, "model_not_found", "No listed model has this id."))
  sendJson(response, 200, model)
})

interface Call {
  readonly request: IncomingMessage
  readonly response: ServerResponse
  readonly maxBodyBytes: number
  /** What stood for `{id}` in the path. */
  readonly id: string | undefined
}

interface Route {
  readonly method: string
  readonly path: string
  readonly handle: (call: Call) => Effect.Effect<void, Refusal, Steps | Models>
}

export const routes: ReadonlyArray<Route> = [
  {
    method: "POST",
    path: "/v1/chat/completions",
    handle: ({ request, response, maxBodyBytes }) =>
      Effect.flatMap(readJson(request, maxBodyBytes), (body) => Effect.mapError(complete(body, response), fromAgent)),
  },
  { method: "GET", path: "/v1/models", handle: ({ response }) => describeModels(undefined, response) },
  { method: "GET", path: "/v1/models/{id}", handle: ({ id, response }) => describeModels(id, response) },
]

export const route = (
  request: IncomingMessage,
  response: ServerResponse,
  maxBodyBytes: number,
): Effect.Effect<void, Refusal, Steps | Models> => {
  const [wanted = ""] = (request.url ?? "").split("?")
  for (const { method, path, handle } of routes) {
    const match = new RegExp(`^${path.replace("{id}", "([^/]+)")}$`).exec(wanted)
    if (match === null) continue
    return request.method === method
      ? handle({ request, response, maxBodyBytes, id: match[1] })
      : Effect.fail(refusal(405, "method_not_allowed", `Use ${method} for this route.`, { allow: method }))
  }
  return Effect.fail(refusal(404, "unknown_url", "This server has only /v1/chat/completions and /v1/models."))
}
