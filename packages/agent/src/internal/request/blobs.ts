/** The service holds only the ids of a request's blobs, and asks for the bytes of those that it lacks. */
import { digest } from "../text/digest.ts"

/** Bytes, or a way to make them again where keeping them would cost too much memory. */
export type Blob = Uint8Array | (() => Uint8Array)

/** Blobs by their id in hex. */
export type Blobs = Map<string, Blob>

/** Stores a blob and gives its id. */
export const put = (blobs: Blobs, bytes: Uint8Array, kept: Blob = bytes): Uint8Array => {
  const key = digest(bytes)
  blobs.set(key, kept)
  return Buffer.from(key, "hex")
}

/** Finds a blob in any of `parts`. They are indexed from the newest back, and only as far as the service asks. */
export const finder = (parts: ReadonlyArray<Blobs>): ((key: string) => Blob | undefined) => {
  let index: Blobs | undefined
  let unread = parts.length
  return (key) => {
    index ??= new Map()
    while (!index.has(key) && unread > 0) for (const [id, blob] of parts[--unread] ?? []) index.set(id, blob)
    return index.get(key)
  }
}
