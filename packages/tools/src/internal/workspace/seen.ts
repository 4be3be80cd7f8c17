/** Tells the turn what a read has shown the model. */
import { hash } from "node:crypto"
import * as Seen from "@caretwire/agent/shared/Seen"
import type { ReadRequest, ReadResult, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import { type Folder, locate, type Place } from "./Folder.ts"
import { read } from "./read.ts"
import { countLines, decode } from "./text.ts"

/** What is at a place. `data` is absent unless that is a file within the limit of a read. */
export interface Found {
  readonly info: Place["info"]
  readonly data: Uint8Array | undefined
}

export const find = ({ fs, limits }: Folder, { real, info }: Place): Effect.Effect<Found, PlatformError> =>
  info?.type === "File" && info.size <= limits.readBytes
    ? Effect.map(fs.readFile(real), (data) => ({ info, data }))
    : Effect.succeed({ info, data: undefined })

/** Changes whenever the file does, as far as that shows without reading it. */
export const stampOf = (info: Place["info"]): string =>
  info === undefined
    ? ""
    : [info.type, info.size, Option.getOrNull(info.mtime)?.getTime(), Option.getOrNull(info.ino)].join()

export const viewOfData = (data: Uint8Array): Seen.View =>
  Seen.viewOf(decode(data) ?? { identity: hash("sha256", data) })

export const viewOf = ({ info, data }: Found): Seen.View =>
  data ? viewOfData(data) : Seen.viewOf(info ? { identity: stampOf(info) } : null)

const rangeOf = ({ offset, limit }: ReadRequest, { content, totalLines }: ReadResult): Seen.Range | undefined => {
  if (content.type !== "text" || (offset === undefined && limit === undefined)) return undefined
  const start = Math.max(0, offset !== undefined && offset < 0 ? totalLines + offset : (offset ?? 1) - 1)
  return { start, end: start + countLines(Buffer.from(content.text)) }
}

/** A read that finds no file, or none that it can show, has shown all there is to see. */
const SHOWN: ReadonlyArray<WorkspaceError["reason"]["_tag"]> = ["NotFound", "NotText", "TooLarge"]

/** The file is looked at before it is read, so a save between the two counts as unseen. */
export const readAndNote = Effect.fnUntraced(function* (
  folder: Folder,
  request: ReadRequest,
): Effect.fn.Return<ReadResult, WorkspaceError> {
  const { seen } = request
  if (seen === undefined) return yield* read(folder, request)
  const place = yield* locate(folder, request.path)
  const found = yield* Effect.option(find(folder, place))
  const note = (range?: Seen.Range): Effect.Effect<void> =>
    Effect.sync(() => {
      if (Option.isSome(found))
        seen.set(place.relative, Seen.afterRead(seen.get(place.relative), viewOf(found.value), range))
    })
  return yield* read(folder, request).pipe(
    Effect.tap((result) => note(rangeOf(request, result))),
    Effect.tapError(({ reason }) => (SHOWN.includes(reason._tag) ? note() : Effect.void)),
  )
})
