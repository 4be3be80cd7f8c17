/** What every `ConversationStore` promises, as tests for a store of your own. They need no particular test runner. */
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { contents } from "./internal/storeContract/contents.ts"
import { leases } from "./internal/storeContract/leases.ts"
import { turns } from "./internal/storeContract/turns.ts"

/** One promise of the contract. */
export interface Test {
  readonly name: string
  /** Rejects if the store breaks the promise. It runs in real time. `signal` stops it. */
  readonly run: (signal?: AbortSignal) => Promise<void>
}

/**
 * The tests. Each runs `storage`, which makes an empty storage and gives the Layer of a store on it. That Layer is built
 * twice, and the two stores stand for two processes, so they should share no cache. The scope closes when the test ends.
 *
 * ```ts
 * import { test } from "node:test"
 * import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
 * import { FileConversationStore } from "caretwire"
 * import { StoreContract } from "caretwire/harness"
 * import { Effect, FileSystem, Layer } from "effect"
 *
 * const storage = FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped()).pipe(
 *   Effect.map((directory) => Layer.suspend(() => FileConversationStore.layer({ directory }))),
 *   Effect.provide(NodeFileSystem.layer),
 * )
 * for (const { name, run } of StoreContract.tests(storage)) void test(name, ({ signal }) => run(signal))
 * ```
 */
export const tests = (
  storage: Effect.Effect<Layer.Layer<ConversationStore, unknown>, unknown, Scope.Scope>,
): ReadonlyArray<Test> => {
  const clients = Effect.flatMap(storage, (layer) => {
    const client = Effect.map(Layer.build(Layer.fresh(layer)), Context.get(ConversationStore))
    return Effect.all([client, client])
  })
  return Object.entries({ ...contents, ...leases, ...turns }).map(([name, clause]) => {
    const test = Effect.flatMap(clients, ([store, other]) => Effect.gen(() => clause(store, other)))
    return { name, run: (signal) => Effect.runPromise(Effect.scoped(test), { signal }) }
  })
}
