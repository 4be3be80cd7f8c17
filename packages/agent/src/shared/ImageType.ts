/** An image's type by its first bytes. Labels are often wrong, and a vendor refuses every request that holds such an image. */
import type { ImagePart } from "../Message.ts"

const SIGNATURES = Object.entries({
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "image/tiff": /^(II\*\0|MM\0\*)/,
  "image/bmp": /^BM.{4}\0{4}/s,
  "image/avif": /^.{4}ftypavi[fs]/s,
  "image/heic": /^.{4}ftyphei[cx]/s,
})

/** Nothing if the bytes have no known signature. */
export const bySignature = (bytes: Uint8Array): string | undefined => {
  const start = String.fromCharCode(...bytes.subarray(0, 12))
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0]
}

/** The type under which an image is sent. Bytes with no known signature keep their label. */
export const toSend = ({ mediaType, data }: Pick<ImagePart, "mediaType" | "data">): string =>
  bySignature(data) ?? mediaType

/** For a file that may be no image at all. A text may begin with any word, such as `GIF89a`. */
export const ofFile = (label: string, data: Uint8Array): string =>
  label.startsWith("text/") ? label : toSend({ mediaType: label, data })

/** Vendors refuse a whole request that holds an image of any other type. */
export const isViewable = (mediaType: string): boolean => /^image\/(png|jpeg|gif|webp)$/.test(mediaType)
