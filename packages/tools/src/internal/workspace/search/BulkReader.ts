/** How a search reads its thousands of small files. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import type * as Scope from "effect/Scope"

export interface Reader {
  readonly open: (real: string) => Effect.Effect<Pick<FileSystem.File, "read">, PlatformError, Scope.Scope>
  /** How many files to read at once. */
  readonly concurrency: number
}

/** By default a search reads through the `FileSystem`. `NodeWorkspace` has a quicker way. */
export const BulkReader = Context.Reference<Reader | undefined>("caretwire/tools/BulkReader", {
  defaultValue: () => undefined,
})
