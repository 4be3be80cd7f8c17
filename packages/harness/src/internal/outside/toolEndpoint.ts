/** Serves one turn's tool on loopback, so that a client in any language can run it. */
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import type { Work } from "../work.ts"

/** Gives the tool's URL. */
export const serveTool = Effect.fnUntraced(function* (work: Work): Effect.fn.Return<string, never, Scope.Scope> {
  const run = yield* FiberSet.makeRuntime()
  const server = createServer((request, response) =>
    run(
      Effect.tryPromise(() => json(request)).pipe(
        Effect.flatMap((args) => work.run(args)),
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
