/** Serves one turn's tool, approvals and files on loopback, so that a client in another process can use them. */
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Work } from "../work.ts"

interface Reply {
  readonly text: string
  readonly isError: boolean
}

const Call = Schema.Struct({ name: Schema.String, args: Schema.JsonObject })
const Read = Schema.Struct({ path: Schema.String })
const Write = Schema.Struct({
  ...Read.fields,
  text: Schema.String,
  basis: Schema.optional(Schema.NullOr(Schema.String)),
})

/** Answers with the JSON of what `serve` gives, or with the message of its error. */
const route =
  <A>(schema: Schema.Codec<A>, serve: (request: A) => Effect.Effect<Schema.Json, unknown>) =>
  (body: unknown): Effect.Effect<Reply> =>
    Effect.match(Effect.flatMap(Schema.decodeUnknownEffect(schema)(body), serve), {
      onSuccess: (value) => ({ text: JSON.stringify(value), isError: false }),
      onFailure: (error) => ({ text: error instanceof Error ? error.message : String(error), isError: true }),
    })

/** What the client asked the user about, and what it wrote. */
export interface Paperwork {
  readonly asked: Array<Schema.JsonObject>
  readonly writes: Array<{ readonly path: string; readonly text: string }>
}

const noFiles = Effect.fail("This turn has no files.")

const routesOf = (
  { policy, workspace }: Turn.Powers,
  { asked, writes }: Paperwork,
): Record<string, (body: unknown) => Effect.Effect<Reply>> => ({
  "/approve": route(Call, ({ name, args }) => {
    asked.push(args)
    return policy === undefined
      ? Effect.succeed(true)
      : Effect.map(
          policy({ id: "", name, args, access: "tool", needsApproval: true, needs: [] }),
          ({ _tag }) => _tag === "Allow",
        )
  }),
  "/read": route(Read, (request) =>
    !workspace
      ? noFiles
      : workspace.read(request).pipe(
          Effect.map(({ content }) => (content.type === "text" ? content.text : null)),
          Effect.catchReason("WorkspaceError", "NotFound", () => Effect.succeed(null)),
        ),
  ),
  "/write": route(Write, ({ path, text, basis }) => {
    writes.push({ path, text })
    return !workspace ? noFiles : Effect.as(workspace.write({ path, content: text, basis }), null)
  }),
})

/** Gives the tool's URL. The other routes are below it. */
export const serveTool = Effect.fnUntraced(function* (
  work: Work,
  powers: Turn.Powers,
  paperwork: Paperwork,
): Effect.fn.Return<string, never, Scope.Scope> {
  const run = yield* FiberSet.makeRuntime()
  const routes = routesOf(powers, paperwork)
  const server = createServer((request, response) =>
    run(
      Effect.tryPromise(() => json(request)).pipe(
        Effect.flatMap((body) => routes[request.url ?? ""]?.(body) ?? work.run(body)),
        Effect.orElseSucceed(() => ({ text: "POST the call's arguments as JSON.", isError: true })),
        Effect.map(({ text, isError }) => response.writeHead(isError ? 500 : 200, { connection: "close" }).end(text)),
      ),
    ),
  )
  yield* Effect.acquireRelease(
    Effect.callback<void>((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void))),
    () => Effect.sync(() => server.close().closeAllConnections()),
  )
  const address = server.address()
  return `http://127.0.0.1:${typeof address === "object" ? address?.port : undefined}/`
})
