/** The two searches: for files by name, and for lines by pattern. Out of time, each gives what it has. */
import type { GlobRequest, GlobResult, GrepRequest, GrepResult, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { fromPlatform, notAFile, notFound, notText } from "../errors.ts"
import { Findings } from "../search/Findings.ts"
import { type Folder, locate, locateFolder, type Place } from "../Folder.ts"
import { compileGlob, hasType } from "../search/globs.ts"
import { inOrder } from "../search/order.ts"
import { compilePattern } from "../search/Pattern.ts"
import { makeScanner } from "../search/scan.ts"
import { walk } from "../search/walk.ts"

/** A glob with a slash may start at the workspace or at the searched folder, because models write both. */
const filesBelow = Effect.fnUntraced(function* (
  folder: Folder,
  start: Place,
  request: Pick<GrepRequest, "glob" | "type" | "sort" | "descending">,
  onGap: () => void,
): Effect.fn.Return<Stream.Stream<string, WorkspaceError>, WorkspaceError> {
  const { glob, type } = request
  const isNegated = glob?.startsWith("!") ?? false
  const written = glob?.slice(isNegated ? 1 : 0)
  const matches = written
    ? yield* compileGlob(written.startsWith(`${folder.root}/`) ? written.slice(folder.root.length) : written)
    : undefined
  const isOfType = type ? hasType(type) : () => true
  const files = walk(folder, start, (path) => {
    const isFolder = path.endsWith("/")
    if (!isFolder && !isOfType(path)) return false
    if (matches === undefined || (isFolder && !isNegated)) return true
    const isMatch = matches(path) || (start.relative !== "" && matches(path.slice(start.relative.length + 1)))
    return isMatch !== isNegated
  })
  return inOrder(folder, files, request, onGap)
})

const endsInTime = <E>(folder: Folder, search: Effect.Effect<unknown, E>): Effect.Effect<boolean, E> =>
  Effect.timeoutOrElse(Effect.as(search, true), {
    duration: folder.limits.searchTime,
    orElse: () => Effect.succeed(false),
  })

export const glob = Effect.fnUntraced(function* (
  folder: Folder,
  request: GlobRequest,
): Effect.fn.Return<GlobResult, WorkspaceError> {
  const limit = Math.min(request.limit ?? Infinity, folder.limits.results)
  const files: Array<string> = []
  let hasGaps = false
  const start = yield* locateFolder(folder, request.path ?? ".")
  const search = (yield* filesBelow(folder, start, request, () => (hasGaps = true))).pipe(
    Stream.drop(request.offset ?? 0),
    Stream.take(limit + 1),
    Stream.runForEach((path) => Effect.sync(() => files.push(path))),
  )
  const isComplete = yield* endsInTime(folder, search)
  return { files: files.slice(0, limit), isTruncated: !isComplete || hasGaps || files.length > limit }
})

export const grep = Effect.fnUntraced(function* (
  folder: Folder,
  request: GrepRequest,
): Effect.fn.Return<GrepResult, WorkspaceError> {
  const given = request.path ?? "."
  const start = yield* locate(folder, given)
  const type = start.info?.type
  if (type === undefined) return yield* notFound(given)
  if (type !== "File" && type !== "Directory") return yield* notAFile(given, type)
  const pattern = yield* compilePattern(request)
  const findings = new Findings(request, pattern, folder.limits)
  const scanner = makeScanner(folder, pattern, findings)

  const searchFile = Effect.gen(function* () {
    const kind = yield* Effect.mapError(scanner.search(start.relative), fromPlatform(given))
    if (kind === "binary") return yield* notText(given)
  })
  const searchFolder = Stream.unwrap(filesBelow(folder, start, request, () => (findings.hasGaps = true))).pipe(
    Stream.chunks,
    Stream.mapEffect(scanner.candidates),
    Stream.flattenIterable,
    // One file that vanished or cannot be read does not fail the search of a folder.
    Stream.runForEachWhile((path) => Effect.map(Effect.ignore(scanner.search(path)), () => !findings.isFull)),
  )
  if (!(yield* endsInTime(folder, type === "File" ? searchFile : searchFolder))) findings.hasGaps = true
  return findings.result
})
