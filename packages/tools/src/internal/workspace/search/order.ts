/** Puts the files of a walk in the order that a search asks for. */
import type { Order } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import type { Folder } from "../Folder.ts"

const TIMES = { modified: "mtime", accessed: "atime", created: "birthtime" } as const
/** Small, so that a search whose page is full reads few files in vain. */
const BATCH_FILES = 256

/** A file that has vanished, or whose system does not keep that time, counts as the oldest. */
const timeOf = ({ fs, path, root }: Folder, file: string, sort: keyof typeof TIMES): Effect.Effect<number> =>
  Effect.match(fs.lstat(path.join(root, file)), {
    onSuccess: (info) => Option.getOrUndefined(info[TIMES[sort]])?.getTime() ?? 0,
    onFailure: () => 0,
  })

/**
 * Any order but the walk's own needs every file first. That may take half of the search's time, after which `onGap` is
 * told and the files so far are used.
 */
export const inOrder = <E>(
  folder: Folder,
  files: Stream.Stream<string, E>,
  { sort = "path", descending = false }: Order,
  onGap: () => void,
): Stream.Stream<string, E> => {
  if (sort === "path" && !descending) return files
  return Effect.gen(function* () {
    const found: Array<{ readonly file: string; readonly index: number; readonly key: number }> = []
    const add = (file: string, index: number): Effect.Effect<number> =>
      Effect.map(sort === "path" ? Effect.succeed(index) : timeOf(folder, file, sort), (key) =>
        found.push({ file, index, key }),
      )
    yield* files.pipe(
      Stream.mapEffect(add, { concurrency: 16, unordered: true }),
      Stream.runDrain,
      Effect.timeoutOrElse({ duration: folder.limits.searchTime / 2, orElse: () => Effect.sync(onGap) }),
    )
    // Files of one time stay in the order of their paths, so that pages do not overlap.
    found.sort((a, b) => (descending ? b.key - a.key : a.key - b.key) || a.index - b.index)
    return Stream.fromIterable(
      found.map(({ file }) => file),
      { chunkSize: BATCH_FILES },
    )
  }).pipe(Stream.unwrap)
}
