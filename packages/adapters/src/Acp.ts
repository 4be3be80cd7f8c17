/**
 * Serves the agent to an editor, through the Agent Client Protocol (ACP). `caretwire acp` is this module on standard input
 * and output, with the settings of `caretwire chat`. An ACP session is a stored conversation.
 */
import * as Protocol from "@agentclientprotocol/sdk"
import * as Effect from "effect/Effect"
import { makeApp } from "./internal/acp/app.ts"
import type { Options, Services } from "./internal/acp/Options.ts"

export type { Choices, Listing, Opening, Options, Services, Setup } from "./internal/acp/Options.ts"

/**
 * Serves one editor until it goes away. Running turns are then stopped and saved, and every session is closed.
 *
 * ```ts
 * import { Readable, Writable } from "node:stream"
 * import { NodeAgent, NodeWorkspace } from "caretwire"
 * import * as Acp from "caretwire/acp"
 * import { Effect } from "effect"
 *
 * export const program = Acp.serve(Readable.toWeb(process.stdin), Writable.toWeb(process.stdout), {
 *   open: Effect.fn(function* ({ cwd, editor }) {
 *     const opening = Effect.orDie(NodeWorkspace.make({ root: cwd, editor }))
 *     const workspace = yield* Effect.acquireRelease(opening, ({ close }) => close ?? Effect.void)
 *     return { turn: { workspace, compaction: true } }
 *   }),
 * }).pipe(Effect.provide(NodeAgent.layer()))
 * ```
 */
export const serve = (
  input: ReadableStream<Uint8Array>,
  output: WritableStream<Uint8Array>,
  options: Options,
): Effect.Effect<void, never, Services> =>
  Effect.scoped(
    Effect.gen(function* () {
      const app = yield* makeApp(options)
      const connection = yield* Effect.acquireRelease(
        Effect.sync(() => app.connect(Protocol.ndJsonStream(output, input))),
        (open) => Effect.sync(() => open.close()),
      )
      yield* Effect.promise(() => connection.closed)
    }),
  )
