/** Writes, edits and deletions. Each is planned first, so that a preview shows just what would be done. */
import type { Change, WorkspaceError, WriteRequest, WriteResult } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import { merge, unified } from "./diff.ts"
import { failure, fromPlatform, notAFile, notFound, notText } from "./errors.ts"
import { type Folder, locate, type Place } from "./Folder.ts"
import { replace } from "./replace.ts"
import { exclusively, save } from "./save.ts"
import { countLines, decode } from "./text.ts"

/** A file's text, `null` if there is no file, and `undefined` if it is binary, too large or a link. */
type Text = string | null | undefined

interface Plan {
  readonly place: Place
  /** The new content, or `null` to remove the file. */
  readonly content: string | Uint8Array | null
  readonly diff: string
}

/** Deleting a link removes the link, but one that leads outside is refused like any other path that does. */
const placeOf = (folder: Folder, change: Change): Effect.Effect<Place, WorkspaceError> =>
  change._tag === "Delete"
    ? Effect.andThen(locate(folder, change.path), locate(folder, change.path, "keep"))
    : locate(folder, change.path)

const textAt = ({ fs, limits }: Folder, { real, info }: Place, path: string): Effect.Effect<Text, WorkspaceError> => {
  if (info === undefined) return Effect.succeed(null)
  if (info.type === "SymbolicLink" || (info.type === "File" && info.size > limits.readBytes)) return Effect.undefined
  if (info.type !== "File") return Effect.fail(notAFile(path, info.type))
  return Effect.mapBoth(fs.readFile(real), { onSuccess: decode, onFailure: fromPlatform(path) })
}

/** What to write so that no change since the model's read is lost, if that can be done. */
const reconcile = ({ content, basis }: WriteRequest, current: Text): string | Uint8Array | undefined => {
  if (basis === undefined || basis === current || content === current) return content
  if (basis === null || typeof current !== "string" || typeof content !== "string") return undefined
  return merge(basis, content, current)
}

const contentAfter = Effect.fnUntraced(function* (
  { limits }: Folder,
  change: Change,
  { info }: Place,
  current: Text,
): Effect.fn.Return<Plan["content"], WorkspaceError> {
  const { path } = change
  if (change._tag === "Write") {
    if (path.endsWith("/")) return yield* notAFile(path, "Directory")
    const conflict = `${path} changed after it was read, and this change conflicts with that. Read it again and repeat the edit.`
    return reconcile(change, current) ?? (yield* failure("Conflict", conflict))
  }
  if (info === undefined) return yield* notFound(path)
  if (change._tag === "Delete") return null
  if (info.size > limits.readBytes)
    return yield* failure("TooLarge", `${path} is too large to edit: the limit is ${limits.readBytes} bytes.`)
  return typeof current === "string" ? yield* Effect.fromResult(replace(current, change)) : yield* notText(path)
})

const textOf = ({ limits }: Folder, content: Plan["content"]): Text => {
  if (content === null) return null
  if (content.length > limits.readBytes) return undefined
  return typeof content === "string" ? content : decode(content)
}

const plan = Effect.fnUntraced(function* (folder: Folder, change: Change): Effect.fn.Return<Plan, WorkspaceError> {
  const place = yield* placeOf(folder, change)
  const before = yield* textAt(folder, place, change.path)
  const content = yield* contentAfter(folder, change, place, before)
  const after = textOf(folder, content)
  const verb = before === null ? "created" : after === null ? "deleted" : "replaced"
  const isText = before !== undefined && after !== undefined
  const diff =
    (isText ? unified(place.relative, before, after, folder.limits.outputChars) : undefined) ??
    `${JSON.stringify(place.relative)} is ${verb}. There is no diff for a link or for a binary or very large file.\n`
  return { place, content, diff }
})

export const preview = (folder: Folder, change: Change): Effect.Effect<string, WorkspaceError> =>
  Effect.map(plan(folder, change), ({ diff }) => diff)

const carryOut = Effect.fnUntraced(function* (
  folder: Folder,
  change: Change,
  { place, content, diff }: Plan,
): Effect.fn.Return<WriteResult, WorkspaceError> {
  if (content === null) {
    yield* Effect.mapError(folder.fs.remove(place.real), fromPlatform(change.path))
    return { diff, totalLines: 0, bytes: Number(place.info?.size ?? 0) }
  }
  const data = typeof content === "string" ? Buffer.from(content) : content
  if (diff !== "") yield* Effect.mapError(save(folder, place, data), fromPlatform(change.path))
  const isAsGiven = typeof content !== "string" || (change._tag === "Write" && content === change.content)
  return { diff, totalLines: countLines(data), bytes: data.length, text: isAsGiven ? undefined : content }
}, Effect.uninterruptible)

/** The plan is made under the file's lock, so that it starts from what the last writer left. */
export const apply = (folder: Folder, change: Change): Effect.Effect<WriteResult, WorkspaceError> =>
  Effect.flatMap(placeOf(folder, change), ({ real }) =>
    exclusively(
      real,
      Effect.flatMap(plan(folder, change), (planned) => carryOut(folder, change, planned)),
    ),
  )
