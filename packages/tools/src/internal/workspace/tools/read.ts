/** Reading a file: all of it exactly, or a range of its lines. The turn is told what the model has then seen. */
import { hash } from "node:crypto"
import * as ImageType from "@caretwire/agent/shared/ImageType"
import * as Seen from "@caretwire/agent/shared/Seen"
import type { ReadRequest, ReadResult, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"
import { failure, fromPlatform, notText } from "../errors.ts"
import { type Folder, locate, locateFile, type Place } from "../Folder.ts"
import { isWholeImage } from "../images.ts"
import { respelt } from "../spelling.ts"
import { countLines, decode, NEWLINE } from "../text.ts"

/** A range comes with the whole file's number of lines, so all of the file is read to count them. */
const MAX_SCANNED_BYTES = 1024 ** 3
const CHUNK_BYTES = 1024 ** 2

const tooLarge = (path: string, bytes: number, limit: number, advice: string): WorkspaceError =>
  failure("TooLarge", `${path} is too large: it has ${bytes} bytes, and the limit is ${limit}. ${advice}`)

const contentOf = Effect.fnUntraced(function* (
  folder: Folder,
  { path, offset, limit }: ReadRequest,
  unsaved: Uint8Array | undefined,
): Effect.fn.Return<ReadResult, WorkspaceError> {
  const { real, info } = yield* locateFile(folder, path)
  const { readBytes } = folder.limits
  const bytes = unsaved?.length ?? Number(info.size)

  if (offset === undefined && limit === undefined) {
    if (bytes > readBytes) return yield* tooLarge(path, bytes, readBytes, "Read a range of its lines, or search it.")
    const data = unsaved ?? (yield* Effect.mapError(folder.fs.readFile(real), fromPlatform(path)))
    const text = decode(data)
    if (text !== undefined) return { content: { type: "text", text }, totalLines: countLines(data), bytes: data.length }
    const mediaType = ImageType.bySignature(data)
    if (mediaType === undefined || !ImageType.isViewable(mediaType)) return yield* notText(path)
    if (!isWholeImage(mediaType, data))
      return yield* failure("NotText", `${path} begins like an image (${mediaType}), but is cut short or damaged.`)
    return { content: { type: "image", mediaType, data }, totalLines: 0, bytes: data.length }
  }

  if (bytes > MAX_SCANNED_BYTES) return yield* tooLarge(path, bytes, MAX_SCANNED_BYTES, "Search it instead.")
  const chunks = unsaved ? Stream.make(unsaved) : folder.fs.stream(real, { bytesToRead: bytes, chunkSize: CHUNK_BYTES })
  const scan = (first: number, count: number): Effect.Effect<Range, WorkspaceError> =>
    Effect.mapError(scanLines(folder, chunks, first, first + count), fromPlatform(path))
  const first = offset !== undefined && offset < 0 ? (yield* scan(0, 0)).totalLines + offset : (offset ?? 1) - 1
  const { data, totalLines } = yield* scan(Math.max(first, 0), limit ?? Infinity)
  if (data === undefined)
    return yield* failure("TooLarge", `These lines of ${path} have more than ${readBytes} bytes. Read fewer.`)
  const text = decode(data)
  if (text === undefined) return yield* notText(path)
  return { content: { type: "text", text }, totalLines, bytes }
})

interface Range {
  /** Absent if the lines are past the limit of a read. */
  readonly data: Uint8Array | undefined
  readonly totalLines: number
}

/** Keeps the lines from `from` up to but not including `to`, counted from 0. */
const scanLines = Effect.fnUntraced(function* (
  { limits }: Folder,
  chunks: Stream.Stream<Uint8Array, PlatformError>,
  from: number,
  to: number,
): Effect.fn.Return<Range, PlatformError> {
  const kept: Array<Uint8Array> = []
  let keptBytes = 0
  let line = 0
  let lastByte: number | undefined = NEWLINE
  const take = (chunk: Uint8Array): void => {
    let start = line >= from ? 0 : chunk.length
    let end = line >= to ? 0 : chunk.length
    for (let at = 0; at < chunk.length; at++) {
      if (chunk[at] !== NEWLINE) continue
      if (++line === from) start = at + 1
      if (line === to) end = at + 1
    }
    if (start < end && (keptBytes += end - start) <= limits.readBytes) kept.push(chunk.subarray(start, end))
    lastByte = chunk.at(-1)
  }
  yield* Stream.runForEach(chunks, (chunk) => Effect.sync(() => take(chunk)))
  return {
    data: keptBytes > limits.readBytes ? undefined : Buffer.concat(kept),
    totalLines: lastByte === NEWLINE ? line : line + 1,
  }
})

/** What is at a place. `data` is absent unless that is a file within the limit of a read. */
export interface Found {
  readonly info: Place["info"]
  readonly data: Uint8Array | undefined
}

/** `unsaved` is an editor's text, which stands for the file's. */
export const find = (
  { fs, limits }: Folder,
  { real, info }: Place,
  unsaved?: Uint8Array,
): Effect.Effect<Found, PlatformError> =>
  unsaved === undefined && info?.type === "File" && info.size <= limits.readBytes
    ? Effect.map(fs.readFile(real), (data) => ({ info, data }))
    : Effect.succeed({ info, data: unsaved })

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
export const read = Effect.fnUntraced(function* (
  folder: Folder,
  asked: ReadRequest,
  unsaved?: Uint8Array,
): Effect.fn.Return<ReadResult, WorkspaceError> {
  const request = { ...asked, path: yield* respelt(folder, asked.path) }
  const { seen } = request
  if (seen === undefined) return yield* contentOf(folder, request, unsaved)
  const place = yield* locate(folder, request.path)
  const found = yield* Effect.option(find(folder, place, unsaved))
  const note = (range?: Seen.Range): Effect.Effect<void> =>
    Effect.sync(() => {
      if (Option.isSome(found))
        seen.set(place.relative, Seen.afterRead(seen.get(place.relative), viewOf(found.value), range))
    })
  return yield* contentOf(folder, request, unsaved).pipe(
    Effect.tap((result) => note(rangeOf(request, result))),
    Effect.tapError(({ reason }) => (SHOWN.includes(reason._tag) ? note() : Effect.void)),
  )
})
