/** The routes, and what is done for each of them: the guard, the shape of a failure, and the log entry. */
import { randomUUID } from "node:crypto"
import { IncomingMessage } from "node:http"
import { Models } from "@caretwire/agent/Models"
import { Steps } from "@caretwire/agent/Steps"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as HttpRouter from "effect/http/HttpRouter"
import { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import type * as Scope from "effect/Scope"
import type { RequestLog } from "../RequestLog.ts"
import { readJson } from "./body.ts"
import { readChat } from "./chat/request.ts"
import type { Dialect } from "./Dialect.ts"
import { admit } from "./guard.ts"
import type { Incoming } from "./Incoming.ts"
import { CurrentConnection } from "./listener.ts"
import { anthropic } from "./messages/dialect.ts"
import { countTokens, readMessages } from "./messages/request.ts"
import { findModel, listModels } from "./models.ts"
import { openAi } from "./openai/dialect.ts"
import { fromAgent, hidingDefects, type Refusal, refusal } from "./Refusal.ts"
import { readResponses } from "./responses/request.ts"
import type { State } from "./State.ts"
import { serveStep } from "./step.ts"

type Handler<R> = (
  incoming: Incoming,
  dialect: Dialect,
) => Effect.Effect<HttpServerResponse.HttpServerResponse, Refusal, R>

interface Route {
  readonly method: string
  readonly path: `/${string}`
  /** Without one, the request's headers decide. */
  readonly dialect?: Dialect
  readonly handle: Handler<Steps | Models | HttpRouter.RouteContext | Scope.Scope>
}

const json = (body: object): HttpServerResponse.HttpServerResponse => HttpServerResponse.jsonUnsafe(body)

const catalog = Models.use((models) => Effect.mapError(models.list(), fromAgent))

export const routes: ReadonlyArray<Route> = [
  { method: "POST", path: "/v1/chat/completions", dialect: openAi, handle: (given) => serveStep(readChat, given) },
  {
    method: "GET",
    path: "/v1/models",
    handle: ({ state }, dialect) =>
      Effect.map(catalog, (found) =>
        json({
          ...dialect.modelList(listModels(state, found)),
          cursor: { source: found.source, problem: found.problem },
        }),
      ),
  },
  {
    method: "GET",
    path: "/v1/models/{id}",
    handle: ({ state }, dialect) =>
      Effect.flatMap(Effect.all([catalog, HttpRouter.params]), ([found, { id = "" }]) => {
        const model = findModel(state, found, id)
        return model === undefined
          ? Effect.fail(refusal(404, "model_not_found", "No listed model has this id."))
          : Effect.succeed(json(dialect.model(model)))
      }),
  },
  { method: "POST", path: "/v1/responses", dialect: openAi, handle: (given) => serveStep(readResponses, given) },
  { method: "POST", path: "/v1/messages", dialect: anthropic, handle: (given) => serveStep(readMessages, given) },
  {
    method: "POST",
    path: "/v1/messages/count_tokens",
    dialect: anthropic,
    handle: (incoming) => readJson(incoming).pipe(Effect.flatMap(countTokens), Effect.map(json)),
  },
]

export const unknownRoute: Handler<never> = () =>
  Effect.fail(refusal(404, "unknown_url", `This server has only ${routes.map(({ path }) => path).join(", ")}.`))

/** Closing the connection cancels the step and frees what it holds. The client sees a broken response, never a whole one. */
const cutIfStalled = Effect.fnUntraced(function* ({ request: { source }, state, note }: Incoming) {
  const connection = source instanceof IncomingMessage ? source.socket : yield* CurrentConnection
  if (connection === undefined) return
  yield* Effect.forkScoped(
    Effect.map(state.budget.untilStalled(connection), () => {
      note({ error: "client_stalled" })
      connection.destroy()
    }),
  )
})

/** nginx's status for a client that left before it got one. */
const CLIENT_CLOSED = 499

export const answer = Effect.fnUntraced(function* <R>(
  state: State,
  handle: Handler<R>,
  routeDialect?: Dialect,
): Effect.fn.Return<HttpServerResponse.HttpServerResponse, never, R | HttpServerRequest | Scope.Scope> {
  const request = yield* HttpServerRequest
  const dialect = routeDialect ?? ("anthropic-version" in request.headers ? anthropic : openAi)
  const startedAt = yield* Clock.currentTimeMillis
  const [path = ""] = request.url.split("?")
  let entry: RequestLog = {
    requestId: `req_${randomUUID().replaceAll("-", "")}`,
    method: request.method,
    path,
    status: CLIENT_CLOSED,
    durationMs: 0,
  }
  const note: Incoming["note"] = (facts) => void (entry = { ...entry, ...facts })

  const { onRequest } = state
  // A request's scope closes once its response has been written.
  if (onRequest !== undefined) {
    yield* Effect.addFinalizer((exit) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) =>
        onRequest({ ...(Exit.isFailure(exit) && { error: "client_closed" }), ...entry, durationMs: now - startedAt }),
      ),
    )
  }
  const incoming = { request, state, note, share: state.budget.share(yield* Effect.scope) }
  const response = yield* admit(request.headers, state).pipe(
    Effect.flatMap(() => handle(incoming, dialect)),
    Effect.tap(() => cutIfStalled(incoming)),
    hidingDefects,
    Effect.catch((failure) => {
      note({ error: failure.code, requestId: failure.cause?.requestId ?? entry.requestId })
      return Effect.succeed(
        HttpServerResponse.jsonUnsafe(dialect.error(failure), { status: failure.status, headers: failure.headers }),
      )
    }),
    Effect.interruptible,
  )
  note({ status: response.status })
  // Anthropic's clients read the first, and OpenAI's the second.
  return HttpServerResponse.setHeaders(response, { "request-id": entry.requestId, "x-request-id": entry.requestId })
})

export const mount = Effect.fnUntraced(function* (
  state: State,
): Effect.fn.Return<void, never, HttpRouter.HttpRouter | Steps | Models> {
  const router = yield* HttpRouter.HttpRouter
  const services = Context.pick(Steps, Models)(yield* Effect.context<Steps | Models>())
  for (const { method, path, dialect, handle } of routes) {
    const wrongMethod = refusal(405, "method_not_allowed", `Use ${method} for this route.`, { allow: method })
    const checked: Route["handle"] = (incoming, spoken) =>
      incoming.request.method === method ? handle(incoming, spoken) : Effect.fail(wrongMethod)
    const pattern = `/${path.slice(1).replace("{id}", ":id")}` as const
    yield* router.add("*", pattern, Effect.provideContext(answer(state, checked, dialect), services))
  }
})
