/** The two searches: for files by name, and for lines by pattern. Out of time, each gives what it has. */
import type { GlobRequest, GlobResult, GrepRequest, GrepResult, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { fromPlatform, notAFile, notFound, notText } from "../errors.ts"
import { type Folder, locate, locateFolder, type Place } from "../Folder.ts"
import { Findings } from "../search/Findings.ts"
import { Gaps } from "../search/Gaps.ts"
import { select } from "../search/globs.ts"
import { inOrder } from "../search/order.ts"
import { compilePattern, type Pattern } from "../search/Pattern.ts"
import { makeScanner } from "../search/scan.ts"
import { walk } from "../search/walk.ts"

const filesBelow = (
  folder: Folder,
  start: Place,
  request: Pick<GrepRequest, "glob" | "type" | "sort" | "descending">,
  pattern: Pattern | undefined,
  gaps: Gaps,
): Stream.Stream<string, WorkspaceError> =>
  select(folder.root, start, request).pipe(
    // Looking into the files first would change when they were last read.
    Effect.flatMap((chosen) => walk(folder, start, chosen, request.sort === "accessed" ? undefined : pattern, gaps)),
    Effect.map((files) => inOrder(folder, files, request, () => gaps.outOfTime())),
    Stream.unwrap,
  )

const inTime = <E>(folder: Folder, gaps: Gaps, search: Effect.Effect<unknown, E>): Effect.Effect<unknown, E> =>
  Effect.timeoutOrElse(search, {
    duration: folder.limits.searchTime,
    orElse: () => Effect.sync(() => gaps.outOfTime()),
  })

export const glob = Effect.fnUntraced(function* (
  folder: Folder,
  request: GlobRequest,
): Effect.fn.Return<GlobResult, WorkspaceError> {
  const limit = Math.min(request.limit ?? Infinity, folder.limits.results)
  const files: Array<string> = []
  const gaps = new Gaps()
  const start = yield* locateFolder(folder, request.path ?? ".")
  const canBeNamed = (path: string): Effect.Effect<boolean> =>
    path.includes("\uFFFD")
      ? Effect.match(folder.fs.lstat(folder.path.join(folder.root, path)), {
          onSuccess: () => true,
          onFailure: (error) => (gaps.unreadable(path, error), false),
        })
      : Effect.succeed(true)
  const search = filesBelow(folder, start, request, undefined, gaps).pipe(
    Stream.filterEffect(canBeNamed),
    Stream.drop(request.offset ?? 0),
    Stream.take(limit + 1),
    Stream.runForEach((path) => Effect.sync(() => files.push(path))),
  )
  yield* inTime(folder, gaps, search)
  return { files: files.slice(0, limit), ...gaps.ending(files.length > limit) }
})

export const grep = Effect.fnUntraced(function* (
  folder: Folder,
  request: GrepRequest,
): Effect.fn.Return<GrepResult, WorkspaceError, Scope.Scope> {
  const given = request.path ?? "."
  const start = yield* locate(folder, given)
  const type = start.info?.type
  if (type === undefined) return yield* notFound(given)
  if (type !== "File" && type !== "Directory") return yield* notAFile(given, type)
  const pattern = yield* compilePattern(request)
  const gaps = new Gaps()
  const findings = new Findings(request, pattern, folder.limits)
  const scan = makeScanner(folder, pattern, findings, gaps)

  const searchFile = Effect.gen(function* () {
    const kind = yield* Effect.mapError(scan(start.relative), fromPlatform(given))
    if (kind === "binary") return yield* notText(given)
  })
  const searchFolder = Stream.runForEachWhile(filesBelow(folder, start, request, pattern, gaps), (path) =>
    Effect.match(scan(path), {
      onSuccess: (kind) => {
        if (kind === "binary" && findings.files.at(-1)?.path === path)
          gaps.add(`The rest of ${path} was passed over, because it is binary.`)
        return !findings.isFull
      },
      onFailure: (error) => (gaps.unreadable(path, error), true),
    }),
  )
  yield* inTime(folder, gaps, type === "File" ? searchFile : searchFolder)
  return { files: findings.files, ...gaps.ending(findings.isFull) }
}, Effect.scoped)
